"""Seeing what is wrong with a project: evaluation, conflicts among its examples, and review of queries."""
