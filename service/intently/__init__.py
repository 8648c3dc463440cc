"""Few-shot intent classification as a service."""

from importlib.metadata import version

__version__ = version("intently")
