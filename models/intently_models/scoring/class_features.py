"""What the prior and the signals need of a class, as far as that depends on its own texts alone."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intently_models.arrays import Floats
from intently_models.artifact.manifest import PriorSpec
from intently_models.scoring import prior
from intently_models.scoring.prior import TextFeatures
from intently_models.text.spelling import SPELLING_WIDTH


class ClassFeatures(NamedTuple):
    rows: Floats  # [n_text, ...]: the parts that `Support` names, side by side, so that one copy gathers them
    total: Floats  # the sum of the texts' features
    cohesion: float  # their mean similarity to one another

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.total.nbytes


def class_features(texts: TextFeatures, sizes: Sequence[int], spec: PriorSpec) -> list[ClassFeatures]:
    """Of several classes, whose texts come class by class. No bit of a result depends on the others."""
    features, bounds = prior.features(texts, spec), list(pairwise(accumulate(sizes, initial=0)))
    totals = [features[start:stop].sum(0) for start, stop in bounds]
    pulled = prior.pulled(features, np.array(totals).repeat(sizes, 0), spec)
    shares = prior.meaning_share(texts.legibility, spec)[:, None]
    parts = pulled, texts.vectors, texts.spellings, np.sqrt(shares), np.sqrt(1 - shares)
    return [
        ClassFeatures(
            np.concatenate([part[start:stop] for part in parts], 1),
            total,
            (float(total @ total) - size) / (size * (size - 1)) if size > 1 else 0.5,
        )
        for (start, stop), total, size in zip(bounds, totals, sizes, strict=True)
    ]


class Support:
    """The texts of a shortlist's classes, end to end."""

    def __init__(self, classes: Sequence[ClassFeatures]) -> None:
        rows, width = np.concatenate([one.rows for one in classes]), len(classes[0].total)
        self.pulled, self.vectors = rows[:, :width], rows[:, width : -2 - SPELLING_WIDTH]
        self.spellings = rows[:, -2 - SPELLING_WIDTH : -2]
        self.meaning_scales, self.spelling_scales = rows[:, -2], rows[:, -1]
        self.totals = np.array([one.total for one in classes])
        self.cohesions = np.array([one.cohesion for one in classes], np.float32)
        self.sizes, self.starts, self.one_hot = _layout(tuple(len(one.rows) for one in classes))


@lru_cache(maxsize=16)
def _layout(counts: tuple[int, ...]) -> tuple[Floats, NDArray[np.int64], Floats]:
    sizes = np.array(counts)
    return sizes.astype(np.float32), sizes.cumsum() - sizes, np.eye(len(sizes), dtype="f").repeat(sizes, 0)
