"""Answering a query. Read in this order: classifier, pipeline, shortlist, decision."""
