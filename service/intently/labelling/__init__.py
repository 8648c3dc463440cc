"""Labelling a file: every row goes out as it came in, with its answer after it. Read `run.py` first."""
