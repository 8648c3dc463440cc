"""What is done to a text before the encoder reads it."""
