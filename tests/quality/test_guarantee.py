"""The choice of a threshold, on made-up traffic whose true precision is known."""

import numpy as np
import pytest
from scipy.stats import beta, binom

from intently.errors import Invalid
from intently.quality.calibration import Observation, fit
from intently.quality.guarantee import RISK, RankedSample
from intently_models.scoring.platt import PlattScaling

SCORES = np.linspace(1, 0, 2001)[:-1]
DRAWS = 400
# The chance of a wrong label at each score. At the first, any promise of 95% is false.
ERROR_RATES = {
    "just short everywhere": np.full(len(SCORES), 0.051),
    "just short below a clean top": np.where(SCORES > 0.8, 0, np.where(SCORES > 0.6, 0.1, 0.052)),
    "rising": 0.005 + 0.4 * (1 - SCORES) ** 3,
    "a bad pattern at the top": np.where(SCORES > 0.95, 0.3, 0.3 * (1 - SCORES) ** 4),
}


def outcomes(error_rates, size, decimals=4):
    """For each draw that is accepted: the true precision and coverage at its threshold."""
    random, scores, found = np.random.default_rng(0), SCORES.round(decimals), []
    for _ in range(DRAWS):
        rows = random.integers(len(scores), size=size)
        sample = RankedSample(scores[rows].tolist(), (random.random(size) >= error_rates[rows]).tolist())
        if selection := sample.select(0.95):
            answered = scores >= selection.threshold
            found.append((1 - error_rates[answered].mean(), answered.mean()))
    return found


@pytest.mark.parametrize(("size", "decimals"), [(100, 4), (400, 4), (400, 1)])
@pytest.mark.parametrize("traffic", ERROR_RATES)
def test_the_promise_fails_in_at_most_a_tenth_of_the_samples(traffic, size, decimals):
    failures = sum(precision < 0.95 for precision, _ in outcomes(ERROR_RATES[traffic], size, decimals))
    assert failures <= binom.ppf(0.99, DRAWS, RISK)


def test_it_answers_most_of_what_could_be_answered():
    rates = ERROR_RATES["rising"]
    possible = (rates.cumsum() / np.arange(1, len(rates) + 1) <= 0.05).mean()
    assert sum(coverage for _, coverage in outcomes(rates, 400)) / DRAWS > 0.7 * possible


def ranked(size, wrong):
    return RankedSample(np.linspace(1, 0.5, size).tolist(), [place not in wrong for place in range(size)])


def test_the_smallest_sample_that_can_pass_does():
    assert ranked(44, ()).select(0.95) is None
    assert ranked(45, ()).select(0.95) == (0.5, 45, pytest.approx(0.1 ** (1 / 45)))


def test_an_error_at_the_very_top_does_not_end_the_search():
    selection = ranked(400, {0, 200}).select(0.95)
    assert (selection.answered, selection.lower_bound) == (400, pytest.approx(beta.ppf(0.1, 398, 3)))


def test_a_small_reliable_part_of_a_large_sample_is_found():
    assert 300 < ranked(2000, range(400, 2000, 2)).select(0.95).answered < 450


@pytest.mark.parametrize(("size", "every"), [(30, 100), (100, 7), (400, 5), (400, 12)])
def test_the_best_precision_is_one_that_is_accepted(size, every):
    sample = ranked(size, range(every - 1, size, every))
    assert sample.select(0.95) is None
    assert 0.6 < sample.best_precision() < 0.95
    assert sample.select(sample.best_precision())


def test_tied_rows_pass_or_fail_together():
    sample = RankedSample([1.0] * 300, [True] * 250 + [False] * 50)
    assert sample.select(0.95) is None


@pytest.mark.parametrize("rows", [[], [Observation(0.9, True, is_declined=True)] * 100])
def test_a_sample_with_no_answers_supports_nothing(rows):
    with pytest.raises(Invalid) as refusal:
        fit(rows, 0.95)
    assert (refusal.value.code, refusal.value.facts["best"]) == ("precision_out_of_reach", 0)


def test_what_passes_a_classs_own_threshold_counts_at_any_threshold_of_the_project():
    good = [Observation(0.9 + number / 1e4, True) for number in range(400)]
    assert fit(good + [Observation(0.3, False)] * 100, 0.95).guarantee.coverage == pytest.approx(0.8)
    with pytest.raises(Invalid):
        fit(good + [Observation(0.3, False, class_threshold=0.0)] * 100, 0.95, has_class_thresholds=True)
    assert Observation(0.6, True, class_threshold=0.7).score(PlattScaling()) is None
    assert Observation(0.6, True, class_threshold=0.7).score(PlattScaling(1, 1)) == 1
