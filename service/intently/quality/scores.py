"""The arithmetic of an evaluation."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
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
    SuggestedScaling,
)
from intently_models.scoring.platt import PlattScaling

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
    own_threshold: float | None = None  # of the first class, or infinite if the text declines it
    labels: frozenset[str] | None = None  # where they overlap: all of its own, of which `label` is one
    given: frozenset[str] = frozenset()  # and all that it got
    group: str | None = None  # of its label
    given_group: str | None = None

    @property
    def is_right(self) -> bool:
        """Whether a user gets what they should."""
        if self.labels is not None:
            return self.given == self.labels
        return (self.first if self.answered else None) == self.label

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


def curve(predictions: Sequence[Prediction], *, keep_class_thresholds: bool = False) -> list[OperatingPoint]:
    confidences, truth = np.array([prediction.confidence for prediction in predictions]), _truth(predictions)
    own = np.array([prediction.own_threshold for prediction in predictions], float)
    is_own = ~np.isnan(own) if keep_class_thresholds else np.isinf(own)
    steps = (step / STEPS for step in range(STEPS + 1))
    return [_point(step, confidences >= np.where(is_own, own, step), *truth) for step in steps]


def suggestion(points: Sequence[OperatingPoint], precision: float, floor: float) -> OperatingPoint | None:
    """The lowest threshold that gives the precision, from `floor` on."""
    usable = (one for one in points if one.threshold >= floor and one.precision is not None)
    return next((one for one in usable if (one.precision or 0) >= precision), None)


def label_scores(predictions: Sequence[Prediction]) -> tuple[list[ClassScore], float | None]:
    """Where labels overlap: each label's scores as a yes or a no, and the micro F1."""
    found, right = _set_scores([(one.labels or frozenset(), one.given) for one in predictions])
    return found, share(2 * right, sum(len(one.labels or ()) + len(one.given) for one in predictions))


def group_scores(predictions: Sequence[Prediction]) -> tuple[list[ClassScore], float | None]:
    """Each group's scores, and the share of the examples with a group that got it."""
    pairs = [({*filter(None, [one.group])}, {*filter(None, [one.given_group])}) for one in predictions]
    found, right = _set_scores(pairs)
    return found, share(right, sum(score.support for score in found))


def _set_scores(pairs: Sequence[tuple[Set[str], Set[str]]]) -> tuple[list[ClassScore], int]:
    """From each example's true names and the names it got. Also how many of those are right."""
    support = Counter(name for own, _ in pairs for name in own)
    given = Counter(name for _, got in pairs for name in got)
    right = Counter(name for own, got in pairs for name in own & got)
    found = [
        _class_score(name, right[name], support[name], given[name], right[name]) for name in support + given
    ]
    return _worst_first(found), right.total()


def confusion(predictions: Sequence[Prediction]) -> list[ConfusionCell]:
    """The largest cell first."""
    counts = Counter((prediction.label, prediction.predicted) for prediction in predictions)
    return [ConfusionCell(label=pair[0], predicted=pair[1], count=n) for pair, n in counts.most_common()]


def class_scores(cells: Sequence[ConfusionCell], predictions: Sequence[Prediction] = ()) -> list[ClassScore]:
    answered = Counter(one.label for one in predictions if one.is_right)
    support, predicted, right = Counter[str | None](), Counter[str | None](), Counter[str | None]()
    for cell in cells:
        support[cell.label] += cell.count
        predicted[cell.predicted] += cell.count
        right[cell.label] += cell.count if cell.label == cell.predicted else 0
    labels = (label for label in support + predicted if label is not None)
    return _worst_first(
        [_class_score(one, right[one], support[one], predicted[one], answered[one]) for one in labels]
    )


def _class_score(label: str, right: int, support: int, predicted: int, answered_right: int) -> ClassScore:
    return ClassScore(
        label=label,
        support=support,
        answered_right=share(answered_right, support),
        precision=share(right, predicted),
        recall=share(right, support),
        f1=2 * right / (support + predicted),
    )


def _worst_first(scores: list[ClassScore]) -> list[ClassScore]:
    return sorted(scores, key=lambda one: (not one.support, one.f1, one.label))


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


def suggested_scaling(predictions: Sequence[Prediction], in_force: PlattScaling) -> SuggestedScaling:
    unscaled = [in_force.undo(one.confidence) for one in predictions]
    fitted = PlattScaling.fit(unscaled, [one.ranked_right for one in predictions])
    scaled = [
        replace(one, confidence=fitted.apply(own)) for one, own in zip(predictions, unscaled, strict=True)
    ]
    return SuggestedScaling(
        confidence_slope=fitted.slope, confidence_intercept=fitted.intercept, error=calibration(scaled).error
    )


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
