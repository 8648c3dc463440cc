from itertools import pairwise

import numpy as np
import pytest

from intently_models.scoring.platt import INTERCEPTS, SLOPES, PlattScaling

EXTREMES = [PlattScaling(slope, intercept) for slope in SLOPES for intercept in INTERCEPTS]


def test_the_fit_finds_the_line_that_made_the_labels():
    random, truth = np.random.default_rng(0), PlattScaling(0.6, -1.1)
    confidences = random.beta(0.8, 0.4, 50_000).tolist()
    are_right = [random.random() < truth.apply(one) for one in confidences]
    assert PlattScaling.fit(confidences, are_right) == pytest.approx(truth, abs=0.1)


@pytest.mark.parametrize("is_right", [True, False])
@pytest.mark.parametrize("confidence", [0, 0.5, 1])
def test_labels_that_all_agree_give_settings_that_can_be_stored(confidence, is_right):
    slope, intercept = PlattScaling.fit([confidence] * 5000, [is_right] * 5000)
    assert SLOPES[0] <= slope <= SLOPES[1] and INTERCEPTS[0] <= intercept <= INTERCEPTS[1]


@pytest.mark.parametrize("scaling", [PlattScaling(), *EXTREMES])
def test_a_ranking_keeps_its_order_and_sums_to_one_at_most(scaling):
    rankings = np.random.default_rng(0).dirichlet([0.2] * 5, 200)[:, 1:].tolist()
    for ranking in [*rankings, [1, 0], [0, 0], [5e-324, 0], [0.5, 0.5]]:
        scaled = scaling.apply_to_rivals(sorted(ranking, reverse=True))
        assert all(first >= second - 1e-12 for first, second in pairwise(scaled))
        assert min(scaled) >= 0 and sum(scaled) <= 1 + 1e-9
    assert scaling.undo(scaling.apply(0.36)) == pytest.approx(0.36)
