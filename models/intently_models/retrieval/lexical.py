import sys
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intently_models.retrieval.bm25 import InvertedBM25, ReferenceBM25
from intently_models.retrieval.hits import Hits, best_hits
from intently_models.retrieval.terms import terms

# rank-bm25 is built again after each change, so it serves only while that takes a millisecond or two.
SMALL_DOCUMENTS = 100
SMALL_LENGTH = 20_000

_BYTES_PER_DOCUMENT = 200  # an entry in a dict, its tuple and its integers
_REFERENCE_BYTES_PER_TERM = 50


class _Document(NamedTuple):
    """What it takes to remove a document, in a tenth of the memory of its Counter."""

    slot: int
    terms: str
    counts: "array[int]"

    def counter(self) -> Counter[str]:
        return Counter(dict(zip(self.terms.split(), self.counts, strict=True)))

    @property
    def nbytes(self) -> int:
        return sys.getsizeof(self.terms) + sys.getsizeof(self.counts) + _BYTES_PER_DOCUMENT


class LexicalIndex:
    """BM25 over classes, where a class's texts together are one document."""

    def __init__(self) -> None:
        self._documents: dict[int, _Document] = {}
        self._document_bytes = 0
        self._ids = array("q")  # by slot
        self._free_slots: list[int] = []
        self._inverted = InvertedBM25()
        self._reference: ReferenceBM25 | None = None

    def __len__(self) -> int:
        return len(self._documents)

    @property
    def nbytes(self) -> int:
        reference = _REFERENCE_BYTES_PER_TERM * self._inverted.total_length if self._is_small else 0
        return self._document_bytes + self._inverted.nbytes + reference

    def upsert(self, documents: Mapping[int, Sequence[str]]) -> None:
        self.remove(documents)
        for id_, texts in documents.items():
            counts = Counter(terms("\n".join(texts)))
            document = _Document(self._take_slot(id_), " ".join(counts), array("I", counts.values()))
            self._documents[id_] = document
            self._document_bytes += document.nbytes
            self._inverted.add(document.slot, counts)
            self._reference = None

    def remove(self, ids: Iterable[int]) -> None:
        """Ignores ids that are not indexed."""
        for id_ in ids:
            if document := self._documents.pop(id_, None):
                self._document_bytes -= document.nbytes
                self._inverted.remove(document.slot, document.counter())
                self._free_slots.append(document.slot)
                self._reference = None

    def search(self, text: str, k: int, among: Collection[int] | None = None) -> Hits:
        """Finds only classes that share a term with the text. `among` changes no score."""
        if self._inverted.total_length == 0:
            return []
        scores = self._scores(list(dict.fromkeys(terms(text))))
        if among is None:
            (slots,) = np.nonzero(scores > 0)
        else:
            slots = np.fromiter(
                {self._documents[id_].slot for id_ in among if id_ in self._documents}, np.intp
            )
            slots = slots[scores[slots] > 0]
        return best_hits(np.array(self._ids)[slots], scores[slots], k)

    @property
    def _is_small(self) -> bool:
        return len(self) <= SMALL_DOCUMENTS and self._inverted.total_length <= SMALL_LENGTH

    def _scores(self, query: list[str]) -> NDArray[np.float64]:
        if not self._is_small:
            return self._inverted.get_scores(query)
        documents = self._documents.values()
        if self._reference is None:
            # Searches that race here build equal copies, and each is whole before it is assigned.
            self._reference = ReferenceBM25(document.counter().elements() for document in documents)
        scores = np.zeros(len(self._ids))
        known = [term for term in query if term in self._reference.idf]
        scores[[document.slot for document in documents]] = self._reference.get_scores(known)
        return scores

    def _take_slot(self, id_: int) -> int:
        if not self._free_slots:
            self._ids.append(id_)
            return len(self._ids) - 1
        slot = self._free_slots.pop()
        self._ids[slot] = id_
        return slot
