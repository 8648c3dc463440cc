"""Some of a project's texts with their classes, and the ridge that is solved on them."""

import heapq
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from intently_models.arrays import Floats
from intently_models.artifact.manifest import RidgeSpec
from intently_models.engine.model import EncodingSource
from intently_models.engine.project import StoredClass
from intently_models.runtime import Runtime
from intently_models.scoring.fit import ProjectFit, fit
from intently_models.scoring.pairs import ClassProfiles
from intently_models.scoring.regression import Labels, Prediction, Regression
from intently_models.scoring.texts import Similarities, TextFeatures, Texts

FITTED_TEXTS = 256  # so that a write stays quick
FITTED_PER_CLASS = 10  # at least


class Column(NamedTuple):
    """A class, with those of its texts that the ridge reads."""

    owner: StoredClass | None  # none for what cannot win: out-of-scope examples, or an excluded class
    examples: Sequence[str]
    descriptors: Sequence[str] = ()
    size: int = 0  # all the examples that it has


class Support:
    """Its texts are sorted, so the order in which they were written changes no answer."""

    def __init__(self, columns: Sequence[Column], encodings: EncodingSource, runtime: Runtime) -> None:
        self.columns = columns
        examples = {text for column in columns for text in column.examples}
        self.texts = sorted(examples.union(*(column.descriptors for column in columns)))
        self.rows = {text: row for row, text in enumerate(self.texts)}
        targets = np.zeros((len(self.texts), len(columns)), np.float32)
        cells = [
            (self.rows[text], place)
            for place, column in enumerate(columns)
            for text in (*column.examples, *column.descriptors)
        ]
        targets[*zip(*cells, strict=True)] = 1
        self.labels = Labels(targets, np.array([text not in examples for text in self.texts]))
        found = encodings.load(self.texts)
        stored = [found[text] for text in self.texts]
        self.features = runtime.format.features(stored)
        self.matcher_vectors = runtime.format.matcher_vectors(stored)
        self.can_win = [column.owner is not None for column in columns]
        self._by_length: dict[int, list[str]] = {}
        for text in examples:
            self._by_length.setdefault(len(text), []).append(text)

    def exact_matches(self, text: str) -> list[int]:
        """The places of the classes that hold it. Its very spelling comes before one in other capitals."""
        alike, folded = self._by_length.get(len(text), ()), text.casefold()
        found = {text} if text in alike else {other for other in alike if other.casefold() == folded}
        columns = enumerate(self.columns if found else ())
        return [place for place, column in columns if not found.isdisjoint(column.examples)]


class Solution:
    """The ridge, solved on a support. That for the matcher's own encoder is solved when a query needs it."""

    def __init__(self, support: Support, spec: RidgeSpec, *, reused: bool = False) -> None:
        self.support, self._texts = support, Texts(support.features)
        self._regress = partial(Regression, labels=support.labels, spec=spec, reused=reused)
        self._among = self._texts.among_themselves()
        self.regression = self._regress(self._among)
        self._of_matcher: Regression | None = None

    @cached_property
    def profiles(self) -> ClassProfiles:
        """Only the head needs them, and the search for conflicts solves a ridge for each example."""
        sizes = [column.size for column in self.support.columns]
        return ClassProfiles(self.support.features, self.regression, sizes)

    def predict(self, queries: TextFeatures) -> Prediction:
        return self.regression.predict(self._texts.against(queries))

    def rescore(self, similarities: Similarities, matcher_vectors: Floats, share: float) -> Floats:
        """The scores of those queries, where the matcher's own encoder has that share of each cosine."""
        stored = self.support.matcher_vectors
        if self._of_matcher is None:
            self._of_matcher = self._regress(self._among.mixed_with(stored @ stored.T, share))
        return self._of_matcher.predict(similarities.mixed_with(matcher_vectors @ stored.T, share)).scores


class ProjectSample:
    """The texts that the fit reads, chosen by their hashes. It is made when a query first needs it."""

    def __init__(self, columns: Iterable[Column], n_class: int, overlapping: bool) -> None:
        """`columns` come in the order of `rank`."""
        self.overlapping = overlapping
        self.columns = _whole_texts(list(columns)) if overlapping else _first_classes(columns, n_class)
        self._fit: ProjectFit | None = None

    def fit(self, encodings: EncodingSource, runtime: Runtime) -> ProjectFit:
        # No lock: two threads may both compute it, and get the same.
        if self._fit is None:
            support = Support(self.columns, encodings, runtime)
            self._fit = fit(support.features, support.labels, runtime.manifest.ridge, self.overlapping)
        return self._fit


def _first_classes(columns: Iterable[Column], n_class: int) -> list[Column]:
    most, size, chosen = max(FITTED_PER_CLASS, FITTED_TEXTS // max(1, n_class)), 0, []
    for _, examples, descriptors, _ in columns:
        chosen.append(Column(None, heapq.nsmallest(most, examples, rank), descriptors))
        if (size := size + min(most, len(examples)) + len(descriptors)) >= FITTED_TEXTS:
            break
    return chosen


def _whole_texts(columns: Sequence[Column]) -> list[Column]:
    """Where labels overlap, a text must keep all of its labels."""
    texts = set(heapq.nsmallest(FITTED_TEXTS, {text for column in columns for text in column.examples}, rank))
    return [
        Column(None, sorted(texts.intersection(column.examples)), column.descriptors) for column in columns
    ]


def rank(text: str) -> tuple[int, str]:
    return zlib.crc32(text.encode()), text
