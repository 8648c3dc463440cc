"""Serving a model with ONNX Runtime. Nothing here imports torch."""

from intently_models.encoding import Encoding, stack_vectors
from intently_models.naming import descriptors
from intently_models.runtime.alignment import Alignment
from intently_models.runtime.prepared import encodings_key, prepare
from intently_models.runtime.scoring import NEAREST_EXAMPLES, SUPPORT_SIZE, Candidate, Runtime, Scores

__all__ = [
    "NEAREST_EXAMPLES",
    "SUPPORT_SIZE",
    "Alignment",
    "Candidate",
    "Encoding",
    "Runtime",
    "Scores",
    "descriptors",
    "encodings_key",
    "prepare",
    "stack_vectors",
]
