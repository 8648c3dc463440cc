"""The threshold that answers most while it keeps a precision: Learn then Test (Angelopoulos et al. 2021).

Thresholds are tested from the strictest down, each with an exact binomial test, and the sequence ends at the
first that fails. So however many are tested, only the first one that misses the precision can pass by luck.

Two things would end it early for nothing, and neither is tested:
- A threshold that answers too few rows to allow for an error. The main sequence starts further down, and
  a small share of the risk pays for a second start, in case only the most confident rows are good enough.
- A threshold that answers more rows than the last, yet too few to allow one more error.

Thresholds are named by their ranks in the sample, which are fixed before any label is seen. That is exact if
the queries below the best threshold are no more often right than those above it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from intently.quality import binomial
from intently.schemas.evaluation import SamplePoint

RISK = 0.1  # that the precision does not hold
STARTS = ((0.1, 0.01), (0.3, 0.09))  # each one's share of the sample, and its part of the risk
EARLIEST_START = 60  # in rows
PRECISION_STEPS = 1000
CURVE_POINTS = 100


class Selection(NamedTuple):
    threshold: float
    answered: int
    lower_bound: float


class _Test(NamedTuple):
    rank: int
    level: float  # if the test before it passed
    level_to_start: float  # if not


class RankedSample:
    """A row's score is the highest threshold at which it gets a label, or None if it never does."""

    def __init__(self, scores: Sequence[float | None], are_right: Sequence[bool]) -> None:
        rows = sorted(
            ((score, right) for score, right in zip(scores, are_right, strict=True) if score is not None),
            reverse=True,
        )
        self._size = len(scores)
        self._scores = np.array([score for score, _ in rows])
        self._errors = np.cumsum([0, *(not right for _, right in rows)])

    def select(self, precision: float) -> Selection | None:
        answered, has_passed = 0, False
        for test in _tests(self._size, precision):
            count, errors = self._answered(test.rank)
            level = test.level if has_passed else test.level_to_start
            if has_passed := bool(count and binomial.p_value(count, errors, precision) <= level):
                answered = count
        if not answered:
            return None
        bound = binomial.lower_bound(*self._answered(answered), RISK)
        return Selection(self._threshold(answered), answered, max(bound, precision))

    def best_precision(self) -> float:
        """One that `select` accepts, or 0. It is a bound at the starts, so no search can inflate it."""
        starts = _starts(self._size)
        bound = max(binomial.lower_bound(*self._answered(rank), level) for rank, level in starts)
        steps = range(math.floor(bound * PRECISION_STEPS), 0, -1)
        return next((step / PRECISION_STEPS for step in steps if self.select(step / PRECISION_STEPS)), 0)

    def curve(self) -> list[SamplePoint]:
        ranks = np.linspace(1, len(self._scores), CURVE_POINTS).round().astype(int)
        return [
            SamplePoint(
                threshold=self._threshold(count), precision=1 - errors / count, coverage=count / self._size
            )
            for count, errors in dict(map(self._answered, ranks)).items()
        ]

    def _answered(self, rank: int) -> tuple[int, int]:
        """How many rows reach the score of that rank, with its ties, and how many of them are wrong."""
        if not len(self._scores):
            return 0, 0
        count = int((self._scores >= self._scores[min(rank, len(self._scores)) - 1]).sum())
        return count, int(self._errors[count])

    def _threshold(self, answered: int) -> float:
        """A short number that answers just those rows."""
        last = float(self._scores[answered - 1])
        below = self._scores[answered] if answered < len(self._scores) else last - 1e-3
        rounded = (math.floor(last * 10**digits) / 10**digits for digits in range(3, 16))
        return next((value for value in rounded if below < value <= last), last)


def _starts(size: int) -> list[tuple[int, float]]:
    """Each one's rank and level. In a small sample they fall together."""
    levels: dict[int, float] = {}
    for share, level in STARTS:
        rank = min(size, max(EARLIEST_START, round(share * size)))
        levels[rank] = levels.get(rank, 0) + level
    return list(levels.items())


def _tests(size: int, precision: float) -> Iterator[_Test]:
    """A sequence that reaches the next start goes on at the levels of both (Wiens's fallback procedure)."""
    starts, end, level = [], size + 1, RISK
    for rank, own_level in reversed(_starts(size)):
        ranks = binomial.passing_counts(size, precision, own_level)
        first = max((count for count in ranks if count <= rank), default=min(ranks, default=end))
        if first < end:
            starts.append((first, end, level, own_level))
            end = first
        level -= own_level
    for first, end, level, own_level in reversed(starts):
        yield _Test(first, level, own_level)
        ranks = binomial.passing_counts(size, precision, level)
        yield from (_Test(rank, level, 0) for rank in ranks if first < rank < end)
    yield _Test(size, RISK, 0)
