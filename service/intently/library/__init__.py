"""The engine in a program's own process: no server, no database and no torch."""

from intently.library.classifier import Classifier
from intently.library.results import Answer, Evaluation

__all__ = ["Answer", "Classifier", "Evaluation"]
