"""Percentages from a run's results."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu

from benchmarks.accuracy.runs import Result

BINS = 10


def accuracy(results: Sequence[Result], stage: str | None = None) -> float:
    """Of the first of the ranking, on in-scope queries, whatever the threshold."""
    return _percent([one.stages[stage] if stage else one.right for one in results if one.in_scope])


def answered(results: Sequence[Result]) -> float:
    return _percent([one.right and one.answered for one in results if one.in_scope])


def out_of_scope_recall(results: Sequence[Result]) -> float:
    return _percent([not one.answered for one in results if not one.in_scope])


def auroc(results: Sequence[Result]) -> float:
    inside, outside = ([one.confidence for one in results if one.in_scope == side] for side in (True, False))
    return float(100 * mannwhitneyu(inside, outside).statistic / len(inside) / len(outside))


def reliability(results: Sequence[Result]) -> tuple[NDArray[np.float64], ...]:
    """For each bin that has queries: their number, mean confidence and share of right answers."""
    confidences, right = np.array([(one.confidence, one.right) for one in results]).T
    bins = np.minimum(BINS - 1, (BINS * confidences).astype(int))
    counts, *sums = (np.bincount(bins, weights) for weights in (np.ones(len(bins)), confidences, right))
    filled = counts > 0
    return counts[filled].astype(float), *(total[filled] / counts[filled] for total in sums)


def calibration_error(results: Sequence[Result]) -> float:
    counts, confidence, right = reliability(results)
    return float(100 * counts @ np.abs(confidence - right) / counts.sum())


def _percent(flags: Sequence[bool]) -> float:
    return 100 * sum(flags) / len(flags)
