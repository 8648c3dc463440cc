"""The model folder: its manifest, its weights, and the pretrained encoder that it refers to."""
