"""BM25 with Lucene's IDF, twice: rank-bm25 for a few documents, and an inverted index for many."""

import math
from array import array
from bisect import bisect_left, insort
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Okapi

K1 = 3.0  # above the usual 1.2 to 2: a term repeated in a class is one that several examples agree on
B = 0.75

_COUNT_BITS = 32
_BYTES_PER_TERM = 200  # an entry in a dict, its string and an empty array


def idf(n_documents: int, n_with_term: int) -> float:
    """Always positive, where Okapi's is zero or less for a term in half of the documents."""
    return math.log(1 + (n_documents - n_with_term + 0.5) / (n_with_term + 0.5))


class ReferenceBM25(BM25Okapi):  # type: ignore[misc]
    """Needs at least one term, cannot be changed, and visits every document for each term of a query."""

    def __init__(self, documents: Iterable[Iterable[str]]) -> None:
        super().__init__([list(document) for document in documents], k1=K1, b=B)

    def _calc_idf(self, n_with_term: dict[str, int]) -> None:
        self.idf = {term: idf(self.corpus_size, n) for term, n in n_with_term.items()}


class InvertedBM25:
    """Gives `ReferenceBM25`'s scores, is changed in place, and visits only documents that share a term.

    A document is known by its slot, a small number that the caller may use again after a removal.
    """

    def __init__(self) -> None:
        self.total_length = 0
        self._n_documents = 0
        self._n_postings = 0
        self._lengths = array("d")
        # A posting packs a slot above the term's count in it. Each array is sorted.
        self._postings: dict[str, array[int]] = {}

    @property
    def nbytes(self) -> int:
        return 8 * (self._n_postings + len(self._lengths)) + _BYTES_PER_TERM * len(self._postings)

    def add(self, slot: int, counts: Mapping[str, int]) -> None:
        for term, count in counts.items():
            posting = slot << _COUNT_BITS | count
            postings = self._postings.get(term)
            if postings is None:
                self._postings[term] = array("q", [posting])
            elif postings[-1] < posting:
                postings.append(posting)
            else:
                insort(postings, posting)
        self._lengths.extend([0] * (slot + 1 - len(self._lengths)))
        self._lengths[slot] = length = sum(counts.values())
        self.total_length += length
        self._n_documents += 1
        self._n_postings += len(counts)

    def remove(self, slot: int, counts: Mapping[str, int]) -> None:
        for term in counts:
            postings = self._postings[term]
            del postings[bisect_left(postings, slot << _COUNT_BITS)]
            if not postings:
                del self._postings[term]
        self.total_length -= sum(counts.values())
        self._n_documents -= 1
        self._n_postings -= len(counts)

    def get_scores(self, query: Iterable[str]) -> NDArray[np.float64]:
        """One score for each slot, zero where it is empty. There must be at least one term in the index."""
        scores = np.zeros(len(self._lengths))
        mean_length = self.total_length / self._n_documents
        damping = np.array(self._lengths) * (K1 * B / mean_length) + K1 * (1 - B)
        for term in query:
            if term in self._postings:
                postings = np.array(self._postings[term])
                slots = postings >> _COUNT_BITS
                counts = postings.astype(np.uint32).astype(np.float64)
                weight = idf(self._n_documents, len(postings)) * (K1 + 1)
                np.add.at(scores, slots, weight * counts / (counts + damping.take(slots)))
        return scores
