"""Platt scaling, which fits a model's confidence to one project's traffic.

How much of that is out of scope, and how near the classes it lies, cannot be told from their examples.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SLOPES, INTERCEPTS = (0.2, 3.0), (-5.0, 5.0)
_PULLS = (4.0, 1.0)  # towards no change, so that few labels move little
_FITTED_RANGE = (1e-4, 1 - 1e-4)


class PlattScaling(NamedTuple):
    """A line through the log odds. It keeps the order of confidences, and so any trade-off between errors."""

    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, confidences: Sequence[float], are_right: Sequence[bool]) -> "PlattScaling":
        from scipy.optimize import minimize  # slow to import, and no query needs it

        clipped, signs = np.clip(confidences, *_FITTED_RANGE), np.where(are_right, 1, -1)
        logits = np.log(clipped / (1 - clipped))

        def loss(line: NDArray[np.float64]) -> float:
            misfit = np.logaddexp(0, -signs * (line[0] * logits + line[1])).sum()
            return float(misfit + np.dot(_PULLS, (line - cls()) ** 2) / 2)

        return cls(*minimize(loss, cls(), bounds=[SLOPES, INTERCEPTS]).x.round(2).tolist())

    def apply(self, confidence: float) -> float:
        if self == (1, 0) or not 0 < confidence < 1:
            return confidence
        log_odds = self.slope * math.log(confidence / (1 - confidence)) + self.intercept
        return math.exp(-np.logaddexp(0, -log_odds))

    def undo(self, confidence: float) -> float:
        return PlattScaling(1 / self.slope, -self.intercept / self.slope).apply(confidence)

    def apply_to_rivals(self, confidences: Sequence[float]) -> list[float]:
        """The highest comes first. The others shrink to stay behind it, and to keep the sum within 1."""
        first, *others = confidences
        scaled = self.apply(first)
        factor = 1 if scaled == first else min(scaled / first, (1 - scaled) / (1 - first))
        return [scaled, *(factor * one for one in others)]
