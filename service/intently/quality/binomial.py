"""The exact binomial test of a precision, from so many errors among `count` answers."""

from bisect import bisect_left

import numpy as np

_STEPS = 10**9  # of a bound, between 0 and 1


def p_value(count: int, errors: int, precision: float) -> float:
    """The chance of so few errors at that precision."""
    fewer = np.arange(errors)
    with np.errstate(divide="ignore"):
        ratios = np.log((count - fewer) / (fewer + 1) * (1 - precision) / precision)
    return float(np.exp(np.append(count * np.log(precision), ratios).cumsum()).sum())


def lower_bound(count: int, errors: int, level: float) -> float:
    """Clopper and Pearson's, one-sided: the greatest precision that passes the test."""
    passing = bisect_left(range(1, _STEPS), level, key=lambda step: p_value(count, errors, step / _STEPS))
    return passing / _STEPS


def passing_counts(most: int, precision: float, level: float) -> list[int]:
    """For 0, 1, 2… errors, the fewest answers among which so many pass."""
    counts: list[int] = []
    exactly = at_most = 1.0  # the chances of `len(counts)` errors
    for count in range(1, most + 1):
        at_most -= exactly * (1 - precision)
        exactly *= precision * count / (count - len(counts))
        if at_most <= level:
            exactly *= (count - len(counts)) / (len(counts) + 1) * (1 - precision) / precision
            at_most += exactly
            counts.append(count)
    return counts
