"""The arithmetic of an evaluation."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from intently.schemas.evaluation import (
    Calibration,
    CalibrationBin,
    ClassScore,
    Comparison,
    ConfusionCell,
    Mistake,
    OperatingPoint,
)

BINS = 10
STEPS = 100


@dataclass(frozen=True, slots=True)
class Prediction:
    id: int | None
    text: str
    label: str | None
    first: str  # the class that ranked first
    confidence: float
    answered: bool  # it passed the threshold

    @property
    def ranked_right(self) -> bool:
        return self.first == self.label

    @property
    def predicted(self) -> str | None:
        """Only the threshold can get an out-of-scope example right, so only there does it count."""
        return self.first if self.label is not None or self.answered else None


def share(part: float, whole: int) -> float | None:
    return part / whole if whole else None


def in_force(predictions: Sequence[Prediction], threshold: float) -> OperatingPoint:
    return _point(
        threshold, np.array([prediction.answered for prediction in predictions]), *_truth(predictions)
    )


def curve(predictions: Sequence[Prediction]) -> list[OperatingPoint]:
    confidences, truth = np.array([prediction.confidence for prediction in predictions]), _truth(predictions)
    return [_point(step / STEPS, confidences >= step / STEPS, *truth) for step in range(STEPS + 1)]


def confusion(predictions: Sequence[Prediction]) -> list[ConfusionCell]:
    """The largest cell first."""
    counts = Counter((prediction.label, prediction.predicted) for prediction in predictions)
    return [ConfusionCell(label=pair[0], predicted=pair[1], count=n) for pair, n in counts.most_common()]


def class_scores(cells: Sequence[ConfusionCell]) -> list[ClassScore]:
    support, predicted, right = Counter[str | None](), Counter[str | None](), Counter[str | None]()
    for cell in cells:
        support[cell.label] += cell.count
        predicted[cell.predicted] += cell.count
        right[cell.label] += cell.count if cell.label == cell.predicted else 0
    found = [
        ClassScore(
            label=label,
            support=support[label],
            precision=share(right[label], predicted[label]),
            recall=share(right[label], support[label]),
            f1=2 * right[label] / (support[label] + predicted[label]),
        )
        for label in support + predicted
        if label is not None
    ]
    return sorted(found, key=lambda one: (not one.support, one.f1, one.label))


def mistakes(predictions: Sequence[Prediction]) -> list[Mistake]:
    found = [
        Mistake(
            kind="refused" if one.ranked_right else "wrong_class" if one.label else "accepted",
            id=one.id,
            text=one.text,
            label=one.label,
            predicted=one.first,
            confidence=one.confidence,
        )
        for one in predictions
        if (one.first if one.answered else None) != one.label
    ]
    return sorted(found, key=lambda mistake: (mistake.kind == "refused", -mistake.confidence))


def calibration(predictions: Sequence[Prediction]) -> Calibration:
    binned = defaultdict(list)
    for prediction in predictions:
        binned[min(int(prediction.confidence * BINS), BINS - 1)].append(prediction)
    bins = [
        CalibrationBin(
            low=place / BINS,
            high=(place + 1) / BINS,
            count=len(held),
            confidence=fmean(prediction.confidence for prediction in held),
            accuracy=fmean(prediction.ranked_right for prediction in held),
        )
        for place, held in sorted(binned.items())
    ]
    gaps = sum(one.count * abs(one.confidence - one.accuracy) for one in bins)
    return Calibration(error=gaps / len(predictions), bins=bins)


def compare(predictions: Sequence[Prediction], baseline: Sequence[Prediction]) -> Comparison:
    """McNemar's exact test, on the examples that only one of two models ranks right."""
    pairs = Counter(
        (new.ranked_right, old.ranked_right) for new, old in zip(predictions, baseline, strict=True)
    )
    fixed, broken = pairs[True, False], pairs[False, True]
    tail = sum(comb(fixed + broken, k) for k in range(min(fixed, broken) + 1))
    return Comparison(fixed=fixed, broken=broken, p_value=min(1.0, 2 * tail / 2 ** (fixed + broken)))


def _truth(predictions: Sequence[Prediction]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    return np.array([v.ranked_right for v in predictions]), np.array(
        [v.label is not None for v in predictions]
    )


def _point(
    threshold: float,
    answered: NDArray[np.bool_],
    ranked_right: NDArray[np.bool_],
    in_scope: NDArray[np.bool_],
) -> OperatingPoint:
    right, refused = int((answered & ranked_right).sum()), int((~answered & ~in_scope).sum())
    return OperatingPoint(
        threshold=threshold,
        answered=int(answered.sum()),
        precision=share(right, int(answered.sum())),
        coverage=share(int((answered & in_scope).sum()), int(in_scope.sum())),
        accuracy=(right + refused) / len(answered),
        out_of_scope_recall=share(refused, int((~in_scope).sum())),
    )
