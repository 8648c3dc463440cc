"""From raw scores to probabilities that leave room for "none of these".

A softmax alone cannot say that nothing fits. So a small network looks at how well the leading class fits
in absolute terms, and gives two numbers: the chance that any class on the shortlist is right, and the
temperature of the softmax that shares this chance out.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intently_models.arrays import Array
from intently_models.artifact.manifest import CalibrationSpec
from intently_models.errors import ModelError
from intently_models.scoring.signals import ORIGINAL_SIGNALS, SIGNALS, Evidence

BASE_SCALE = 10.0
MAX_LOG_SCALE = 5
MAX_LOGIT = 30


class Weights(NamedTuple):
    hidden: Array  # [n_hidden, n_signal]
    hidden_bias: Array
    output: Array  # [2, n_hidden]
    output_bias: Array

    @classmethod
    def of(cls, spec: CalibrationSpec, xp: ModuleType = np) -> "Weights":
        return cls(
            *map(xp.asarray, (spec.hidden.weight, spec.hidden.bias, spec.output.weight, spec.output.bias))
        )


def probabilities(weights: Weights, signals: Array, margins: Array, xp: ModuleType = np) -> Array:
    """[..., n_way], from signals [..., n_signal] and each class's score less the highest, [..., n_way].

    What they lack of 1 is the chance of "none of these".
    """
    hidden = xp.tanh(signals @ weights.hidden.T + weights.hidden_bias)
    outputs = hidden @ weights.output.T + weights.output_bias
    in_scope = outputs[..., :1].clip(-MAX_LOGIT, MAX_LOGIT)
    log_scale = outputs[..., 1:].clip(-MAX_LOG_SCALE, MAX_LOG_SCALE)
    shares = xp.exp(BASE_SCALE * xp.exp(log_scale) * margins)
    return shares / shares.sum(-1)[..., None] / (1 + xp.exp(-in_scope))


def signal_names(spec: CalibrationSpec) -> tuple[str, ...]:
    return ORIGINAL_SIGNALS if spec.signals is None else tuple(spec.signals)


class Calibration:
    """A manifest's calibration, ready to serve."""

    def __init__(self, spec: CalibrationSpec) -> None:
        self._matcher_weights = spec.matcher_weight, spec.subject_weight
        self._signals = signal_names(spec)
        if unknown := [name for name in self._signals if name not in SIGNALS]:
            raise ModelError(f"The model's calibration reads {unknown[0]!r}, which is no signal here.")
        try:
            self._weights = Weights.of(spec)
            probabilities(self._weights, np.zeros(len(self._signals)), np.zeros(3))
        except ValueError as error:
            raise ModelError(f"The model's calibration has the wrong shape: {error}") from error
        if len(spec.output.weight) != 2:
            raise ModelError("The model's calibration has the wrong shape: it needs two outputs.")

    def confidences(self, evidence: Evidence) -> NDArray[np.float64]:
        scores = evidence.scores(*self._matcher_weights)
        signals = evidence.signals(scores, self._signals)
        return np.asarray(probabilities(self._weights, signals, scores - scores.max()))
