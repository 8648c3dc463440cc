"""A model in PyTorch, as training and export need it."""

from intently_models.network.model import Network

__all__ = ["Network"]
