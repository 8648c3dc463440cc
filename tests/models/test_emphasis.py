import math

import numpy as np
import pytest
from pydantic import ValidationError

from intently_models.artifact.manifest import CalibrationSpec, Layer
from intently_models.scoring.calibration import Calibration
from intently_models.scoring.signals import Evidence
from intently_models.training.emphasis import EMPHASIS_SIGNALS, Emphasis, emphasised
from intently_models.training.recipe import Recipe
from intently_models.training.simulation import Sample

EVEN_ODDS = CalibrationSpec(
    matcher_weight=0,
    signals=list(EMPHASIS_SIGNALS),
    hidden=Layer(weight=[[0] * len(EMPHASIS_SIGNALS)], bias=[0]),
    output=Layer(weight=[[0], [0]], bias=[0, 0]),
)


def evidence_of(cohesion, surplus=0):
    """What is explained of a query rises with its class's cohesion."""
    classes = {name: np.zeros(2) for name in ("nearest", *EMPHASIS_SIGNALS[1:])}
    classes |= {"prior": np.array([0.5, 0.4]), "cohesion": np.full(2, cohesion)}
    return Evidence(classes, {"matched": 0, "log explained": 2 * cohesion - 2 + surplus})


def confidences(evidence, **emphasis):
    samples = [Sample(evidence_of(cohesion), [True] * 2, 0, True) for cohesion in (0.2, 0.5, 0.8)]
    samples.append(Sample(evidence_of(0.5, -3), [True] * 2, -1, False))
    return Calibration(emphasised(EVEN_ODDS, samples, Emphasis(**emphasis))).confidences(evidence)


@pytest.mark.parametrize("cohesion", [0.3, 0.7])
def test_a_query_is_judged_by_what_is_usual_for_such_classes(cohesion):
    worse, usual, better = (
        confidences(evidence_of(cohesion, one), familiarity=2).sum() for one in (-9, 0, 9)
    )
    assert [worse, usual, better] == pytest.approx([1 / (1 + math.e**2), 0.5, 1 / (1 + math.e**-2)], abs=1e-4)


def test_sharpness_widens_the_lead_and_leaves_the_chance_of_none():
    first, second = confidences(evidence_of(0.5), sharpness=2)
    assert (first + second, first / second) == pytest.approx((0.5, math.e**2))


def test_a_recipe_cannot_ignore_what_its_emphasis_reads():
    with pytest.raises(ValidationError, match="emphasis reads the signal 'cohesion'"):
        Recipe(emphasis={}, ignored_signals=["cohesion"])
