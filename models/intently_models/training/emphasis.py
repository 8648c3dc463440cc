"""Correcting a fitted calibration for how a curated bot differs from the training files.

Their labels overlap and their texts ramble. So a fit on them doubts a clear lead, and forgives a query that
the examples explain poorly.
"""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from intently_models.artifact.manifest import CalibrationSpec, Layer, Section
from intently_models.scoring.calibration import signal_names
from intently_models.training.simulation import Sample

# The first is predicted from the others, which describe the project's own examples.
EMPHASIS_SIGNALS = ("log explained", "cohesion", "fewness", "no examples", "crowding")


class Emphasis(Section):
    sharpness: float = Field(1.0, gt=0)
    """Multiplies the margins between classes."""
    familiarity: float = Field(0.0, ge=0)
    """The most that the log odds of being in scope move, as a query is better explained or worse."""
    bias: float = 0.0
    """Is added to those log odds."""
    by_crowding: bool = True
    """Whether a query is expected to be better explained where the shortlist's classes are alike."""


def emphasised(spec: CalibrationSpec, samples: Sequence[Sample], emphasis: Emphasis) -> CalibrationSpec:
    """With one more hidden unit: how much of the query is explained, less what is usual for such a class."""
    weights = spec.matcher_weight, spec.subject_weight
    inside = [one.evidence for one in samples if one.in_scope]
    names = [name for name in EMPHASIS_SIGNALS if emphasis.by_crowding or name != "crowding"]
    values = np.array([one.signals(one.scores(*weights), names) for one in inside], np.float64)
    *slopes, usual = np.linalg.lstsq(np.c_[values[:, 1:], np.ones(len(values))], values[:, 0])[0].tolist()
    unit = dict(zip(names, [1.0, *(-slope for slope in slopes)], strict=True))
    hidden = Layer(
        weight=[*spec.hidden.weight, [unit.get(name, 0.0) for name in signal_names(spec)]],
        bias=[*spec.hidden.bias, -usual],
    )
    (in_scope, scale), (in_scope_bias, scale_bias) = spec.output.weight, spec.output.bias
    output = Layer(
        weight=[[*in_scope, emphasis.familiarity], [*scale, 0.0]],
        bias=[in_scope_bias + emphasis.bias, scale_bias + math.log(emphasis.sharpness)],
    )
    return spec.model_copy(update={"hidden": hidden, "output": output})
