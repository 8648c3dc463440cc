"""The engine in a program's own process: no server, no database and no torch."""

from intently.library.classifier import Classifier
from intently_models.engine import Answer

__all__ = ["Answer", "Classifier"]
