"""Texts and an index in, answers out. `pipeline.py` names the steps, which have a file each.

The server, the commands, evaluation, conflicts, training and the gate all run this one engine.
"""

from intently_models.engine.answer import Answer, Options
from intently_models.engine.index import ProjectIndex
from intently_models.engine.model import EncodingSource, MemoryEncodings, Model
from intently_models.engine.pipeline import Engine, Outcome
from intently_models.engine.project import Contents, ProjectState, Retriever, StoredClass
from intently_models.text.query import Query, Turn

__all__ = [
    "Answer",
    "Contents",
    "EncodingSource",
    "Engine",
    "MemoryEncodings",
    "Model",
    "Options",
    "Outcome",
    "ProjectIndex",
    "ProjectState",
    "Query",
    "Retriever",
    "StoredClass",
    "Turn",
]
