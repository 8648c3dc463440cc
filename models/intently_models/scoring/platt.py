"""Platt scaling, which fits a model's confidence to one project's traffic.

How much of that is out of scope, and how near the classes it lies, cannot be told from their examples.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from intently_models.arrays import sigmoid

SLOPES, INTERCEPTS = (0.2, 3.0), (-5.0, 5.0)
_PULLS = (4.0, 1.0)  # towards no change, so that few labels move little
_FITTED_RANGE = (1e-4, 1 - 1e-4)
_STEP = 1e-5


class PlattScaling(NamedTuple):
    """A line through the log odds. It keeps the order of confidences, and so any trade-off between errors."""

    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, confidences: Sequence[float], are_right: Sequence[bool]) -> "PlattScaling":
        clipped, rights = np.clip(confidences, *_FITTED_RANGE), np.array(are_right)
        logits = np.log(clipped / (1 - clipped))

        def gradient(slope: float, intercept: float) -> tuple[float, float]:
            """Of the log loss with the pulls, which is convex."""
            misfits = sigmoid(slope * logits + intercept) - rights
            return misfits @ logits + _PULLS[0] * (slope - 1), misfits.sum() + _PULLS[1] * intercept

        def best_intercept(slope: float) -> float:
            return _root(lambda intercept: gradient(slope, intercept)[1], *INTERCEPTS)

        slope = _root(lambda slope: gradient(slope, best_intercept(slope))[0], *SLOPES)
        return cls(round(slope, 2), round(best_intercept(slope), 2))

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


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Where it crosses zero, or else the nearer bound."""
    steps = range(round((high - low) / _STEP))
    return low + _STEP * bisect_left(steps, True, key=lambda step: rising(low + _STEP * step) >= 0)
