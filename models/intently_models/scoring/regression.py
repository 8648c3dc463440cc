"""Kernel ridge regression from some stored texts to their classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intently_models.arrays import Floats, by_row
from intently_models.artifact.manifest import RidgeSpec
from intently_models.scoring.ridge import invert, regularised
from intently_models.scoring.texts import Similarities


@dataclass(frozen=True)
class Labels:
    targets: Floats  # [n_text, n_class]: 1 where the class holds the text
    is_descriptor: NDArray[np.bool_]  # a class's name or description

    def name_cosines(self, cosines: Floats) -> Floats:
        """[n_query, n_class], less their mean. A class with no name gets 0."""
        return by_row(cosines.compress(self.is_descriptor, 1), self._name_weights)

    @cached_property
    def _name_weights(self) -> Floats:
        names = self.targets[self.is_descriptor]
        counts = names.sum(0)
        own = names / np.maximum(counts, 1)
        mean = own.sum(1, keepdims=True) / max(1, np.count_nonzero(counts))
        return np.asarray(np.where(counts, own - mean, 0), np.float32)


class Prediction(NamedTuple):
    scores: Floats  # [n_query, n_class]
    explained: Floats  # [n_query]: how much of it the texts account for together, from 0 to 1
    similarities: Similarities
    cosines: Floats  # [n_query, n_text]
    name_cosines: Floats  # [n_query, n_class]

    def of_rows(self, rows: slice) -> "Prediction":
        similarities = self.similarities.of_rows(rows)
        return Prediction(
            self.scores[rows], self.explained[rows], similarities, self.cosines[rows], self.name_cosines[rows]
        )


class Regression:
    """A class's score starts from the text's cosine with its name, and the examples correct that."""

    def __init__(self, among: Similarities, labels: Labels, spec: RidgeSpec, *, reused: bool = True) -> None:
        """An inverse costs three solutions, so the kernel is inverted only if it will be `reused`."""
        self.labels, self.spec, self._reused = labels, spec, reused
        self._matrix = (invert if reused else regularised)(among.kernel(spec), spec)
        cosines, targets = among.cosines(spec), labels.targets
        self._residuals = targets - spec.name_weight * labels.name_cosines(cosines)
        sizes = targets.sum(0)
        within = ((cosines @ targets) * targets).sum(0) - cosines.diagonal() @ targets
        # The mean cosine between two texts of a class. One text says nothing of that.
        self.cohesion: Floats = np.where(sizes > 1, within / np.maximum(1, sizes * (sizes - 1)), 0.5)

    def predict(self, similarities: Similarities) -> Prediction:
        kernel, cosines = similarities.kernel(self.spec), similarities.cosines(self.spec)
        votes = by_row(kernel, self._matrix) if self._reused else np.linalg.solve(self._matrix, kernel.T).T
        names = self.labels.name_cosines(cosines)
        scores = by_row(votes, self._residuals) + self.spec.name_weight * names
        return Prediction(scores, np.vecdot(votes, kernel), similarities, cosines, names)
