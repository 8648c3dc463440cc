"""Bytes to ZIP entries, text, JSON, YAML and rows, under the limits. Nothing here knows of intents."""
