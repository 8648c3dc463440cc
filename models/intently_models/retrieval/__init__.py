"""The in-memory indexes that choose a query's shortlist.

Searches may run together, but never during a change: the caller holds the lock. An index answers by its
contents alone, whatever the order of the changes that led to them.
"""

from intently_models.retrieval.hits import Hits, fuse
from intently_models.retrieval.lexical import LexicalIndex
from intently_models.retrieval.vectors import VectorIndex

__all__ = ["Hits", "LexicalIndex", "VectorIndex", "fuse"]
