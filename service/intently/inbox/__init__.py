"""Queries without labels: logging and uploading them, finding their intents, and counting answers."""
