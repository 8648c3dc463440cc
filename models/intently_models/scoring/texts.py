"""How alike texts are, in meaning and in spelling."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intently_models.arrays import Array, Floats, by_row
from intently_models.artifact.manifest import RidgeSpec
from intently_models.scoring.ridge import vector_kernel
from intently_models.text.terms import COUNT_BITS


class TextFeatures(NamedTuple):
    """What the ridge and the head read of each of several texts."""

    vectors: Floats  # [n_text, dimension], of length 1
    seconds: Floats  # [n_text, its dimension], of length 1
    terms: NDArray[np.uint32]  # all the texts', end to end, as `count_terms` gives them
    n_term: NDArray[np.int64]
    n_token: Floats
    known_share: Floats  # of the characters, those that the encoder has tokens for
    tags: Floats  # [n_text, N_TAG]: the means of the few tokens that have each tag most

    def of_rows(self, rows: slice) -> "TextFeatures":
        start, stop = (self.n_term[:end].sum() for end in (rows.start, rows.stop))
        parts: Array = (part[start:stop] if part is self.terms else part[rows] for part in self)
        return TextFeatures(*parts)


class Similarities(NamedTuple):
    """Each is [n_query, n_text]."""

    first: Floats
    second: Floats
    terms: Floats
    known: tuple[Floats, Floats]  # the queries' and the texts' `known_share`

    def mixed_with(self, cosines: Floats, share: float) -> "Similarities":
        """With that share of another encoder's cosines in both of these."""
        first, second = ((1 - share) * own + share * cosines for own in (self.first, self.second))
        return self._replace(first=first, second=second)

    def of_rows(self, rows: slice) -> "Similarities":
        return Similarities(
            self.first[rows], self.second[rows], self.terms[rows], (self.known[0][rows], self.known[1])
        )

    def cosines(self, spec: RidgeSpec) -> Floats:
        """Two texts of unknown tokens have the same vector, and are not alike for that."""
        mixed = (1 - spec.second_weight) * self.first + spec.second_weight * self.second
        return np.asarray(mixed * (self.known[0][:, None] * self.known[1]), np.float32)

    def kernel(self, spec: RidgeSpec) -> Floats:
        """Its diagonal is 1. Where the encoder cannot read a text, its spelling counts instead."""
        mixed = (1 - spec.second_weight) * self.first + spec.second_weight * self.second
        ours, theirs = ((1 - spec.spelling_weight) * share**2 for share in self.known)
        by_meaning = np.sqrt(ours)[:, None] * np.sqrt(theirs)
        by_spelling = np.sqrt(1 - ours)[:, None] * np.sqrt(1 - theirs)
        return np.asarray(by_meaning * vector_kernel(mixed, spec) + by_spelling * self.terms, np.float32)


class Texts:
    """Stored texts, ready to be compared. A term counts for less the more of them have it (TF-IDF)."""

    def __init__(self, features: TextFeatures) -> None:
        self.features = features
        hashes, rows, counts = _unpacked(features)
        order = hashes.argsort()
        hashes, self._rows = hashes[order], rows[order]
        self._starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        self._hashes, self._frequencies = hashes[self._starts], np.diff(self._starts, append=len(hashes))
        self._weights = _of_length_one(
            counts[order] * self._idf(self._frequencies).repeat(self._frequencies), self._rows
        )

    def among_themselves(self) -> Similarities:
        own, is_shared = self.features, self._frequencies > 1
        kept, count = is_shared.repeat(self._frequencies), int(is_shared.sum())
        matrix = np.zeros((len(own.vectors), count), np.float32)
        matrix[self._rows[kept], np.arange(count).repeat(self._frequencies[is_shared])] = self._weights[kept]
        terms = matrix @ matrix.T
        np.fill_diagonal(terms, 1)
        known = own.known_share, own.known_share
        return Similarities(own.vectors @ own.vectors.T, own.seconds @ own.seconds.T, terms, known)

    def against(self, queries: TextFeatures) -> Similarities:
        own, (hashes, rows, counts) = self.features, _unpacked(queries)
        places = self._hashes[:-1].searchsorted(hashes)
        sizes = self._frequencies[places] * (self._hashes[places] == hashes)
        weights = _of_length_one(counts * self._idf(sizes), rows)
        ends = sizes.cumsum()
        postings = np.arange(ends[-1]) + (self._starts[places] - ends + sizes).repeat(sizes)
        shape = len(queries.vectors), len(own.vectors)
        cells = (rows * shape[1]).repeat(sizes) + self._rows[postings]
        terms = np.bincount(cells, weights.repeat(sizes) * self._weights[postings], shape[0] * shape[1])
        return Similarities(
            by_row(queries.vectors, own.vectors.T),
            by_row(queries.seconds, own.seconds.T),
            terms.reshape(shape).astype(np.float32),
            (queries.known_share, own.known_share),
        )

    def _idf(self, frequencies: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.asarray(1 + np.log((1 + len(self.features.vectors)) / (1 + frequencies)))


def _unpacked(features: TextFeatures) -> tuple[NDArray[np.integer], NDArray[np.int64], Floats]:
    """Each term's hash, its text's row, and the weight of its count."""
    counts = (features.terms & (2**COUNT_BITS - 1)).astype(np.float32)
    return (
        features.terms >> COUNT_BITS,
        np.arange(len(features.n_term)).repeat(features.n_term),
        1 + np.log(counts),
    )


def _of_length_one(weights: NDArray[np.float64], rows: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.asarray(weights / np.sqrt(np.bincount(rows, weights**2))[rows])
