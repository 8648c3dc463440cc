"""Running a prepared model's networks. Nothing here imports torch."""

from intently_models.runtime.encoding import Encoding, stack_vectors
from intently_models.runtime.inference import Candidate, Runtime
from intently_models.runtime.prepared import encodings_key, prepare

__all__ = ["Candidate", "Encoding", "Runtime", "encodings_key", "prepare", "stack_vectors"]
