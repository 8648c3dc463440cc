"""Answering queries: who may ask, which index is current, and the way to the inference threads."""
