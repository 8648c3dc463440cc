"""Which classes the matcher reads, and what the others get."""

from types import SimpleNamespace

import numpy as np
import pytest

from intently_models.artifact.manifest import MatcherSpec
from intently_models.engine.decision import contenders
from intently_models.runtime.encoding import Tags
from intently_models.scoring.signals import Evidence

INTENTS, SUBJECTS = 0.7, 0.2  # cohesions
TAIL = [0.02, 0.01, 0.0]


def evidence_of(priors, cohesion=INTENTS):
    classes = {"prior": np.array(priors, "f"), "cohesion": np.full(len(priors), cohesion)}
    return Evidence(classes, {"matched": 0})


@pytest.mark.parametrize(
    ("priors", "cohesion", "declines", "expected"),
    [
        ([0.3, 0.4, 0.1, 0.05, *TAIL], INTENTS, 0, []),
        ([0.3, 0.4, 0.1, 0.05, *TAIL], SUBJECTS, 0, [0, 1, 2, 3]),
        ([0.39, 0.4, 0.1, 0.05, *TAIL], INTENTS, 0, [0, 1, 2, 3]),
        ([0.9, 0.2, 0.19, 0.18, 0.17, *TAIL], INTENTS, 0.5, [0, 1, 2, 3, 4]),
        ([0.14, 0.1, 0.05, 0.04, *TAIL], SUBJECTS, 0, list(range(7))),
        ([0.8], INTENTS, 0, []),
        ([0.8], INTENTS, 0.5, [0]),
        ([-0.1, -0.11], INTENTS, 0, [0, 1]),
    ],
)
def test_the_matcher_reads_the_classes_that_could_win_or_be_declined(priors, cohesion, declines, expected):
    spec = MatcherSpec(name="mgimn", clear_margin=0.04, subject_margin=0.15)
    runtime = SimpleNamespace(manifest=SimpleNamespace(matcher=spec))
    query = SimpleNamespace(tags=Tags(declines=declines))
    assert contenders(runtime, query, evidence_of(priors, cohesion)) == expected


def test_a_class_that_was_not_read_cannot_overtake_one_that_was():
    matched = evidence_of([0.3, 0.29, 0.31]).with_match(np.array([-9, -8.0]), np.array([0.9, 0.8]), [0, 2])
    assert matched.scores(0.1).argsort().tolist() == [1, 0, 2]
    assert matched.classes["opposed"].tolist() == pytest.approx([0.9, 0, 0.8])
