"""The ridge, its fit to a project, and the head. Serving and training run these same functions."""
