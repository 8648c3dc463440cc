"""Lower confidence in a project of one narrow field.

Much of what a bank's bot cannot answer is about banking too, and looks like one of its classes. No signal of
one query shows that, but the project's classes do.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from intently_models.arrays import Floats
from intently_models.artifact.manifest import DiscountSpec
from intently_models.scoring.platt import PlattScaling

MOST_DISCOUNTED, UNDISCOUNTED = 0.95, 0.99  # the second is that of a stored example's very text
SIMILARITIES = (0.07, 0.16)  # between the classes: of many fields, and of one
CLASS_COUNTS = (5, 15)  # fewer say little of a field
_UNIT = 2**20


class Discount(NamedTuple):
    """It keeps the order of confidences, and which of them reach the model's threshold."""

    threshold: float
    amount: float

    def apply(self, confidence: float) -> float:
        return float(np.interp(confidence, *self._knots()))

    def undo(self, confidence: float) -> float:
        before, after = self._knots()
        return float(np.interp(confidence, after, before))

    def apply_to_rivals(self, confidences: Sequence[float]) -> list[float]:
        scaled: list[float] = np.interp(confidences, *self._knots()).tolist()
        return scaled

    def _knots(self) -> tuple[list[float], list[float]]:
        lowered = MOST_DISCOUNTED - self.amount * (MOST_DISCOUNTED - self.threshold)
        return [0, self.threshold, MOST_DISCOUNTED, UNDISCOUNTED, 1], [
            0,
            self.threshold,
            lowered,
            UNDISCOUNTED,
            1,
        ]


Scaling = PlattScaling | Discount


class Narrowness:
    """How alike a project's classes are. The sums are of integers, so the order of writes changes nothing."""

    def __init__(self, spec: DiscountSpec, threshold: float) -> None:
        self._amount, self._threshold = spec.amount, threshold
        self._background = np.array(spec.background, np.float32)
        self._count, self._squares = 0, 0
        self._sum = np.zeros(len(spec.background), np.int64)

    def add(self, centres: Floats, sign: int = 1) -> None:
        """Of classes, each of length 1. A sign of -1 removes them."""
        for start in range(0, len(centres), 1024):  # in pieces, to spare memory
            rows = centres[start : start + 1024]
            own = rows - np.vecdot(rows, self._background)[:, None] * self._background
            rounded = np.rint(_UNIT * own).astype(np.int64)
            self._sum += sign * rounded.sum(0)
            self._squares += sign * int(np.vecdot(rounded, rounded).sum())
        self._count += sign * len(centres)

    @property
    def similarity(self) -> float:
        """The mean product of two classes' centres, less their background, over a centre's square."""
        total = self._sum.astype(float)
        return float((total @ total - self._squares) / max(1, self._squares * (self._count - 1)))

    def discount(self) -> Discount | None:
        degree = np.interp(self.similarity, SIMILARITIES, (0, 1)) * np.interp(
            self._count, CLASS_COUNTS, (0, 1)
        )
        applies = degree > 0 and 0 < self._threshold < MOST_DISCOUNTED
        return Discount(self._threshold, round(float(self._amount * degree), 3)) if applies else None
