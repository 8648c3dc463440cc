class ModelError(Exception):
    """A model cannot be found, read, fetched or trained. The message is written for the user."""
