"""Which models exist, which is active for a project, loading them, and their stored encodings."""
