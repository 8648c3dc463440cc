import numpy as np
import pytest
from scipy.stats import beta, binom

from intently.quality.binomial import lower_bound, p_value, passing_counts

SAMPLES = [(1, 0), (45, 0), (400, 2), (400, 399), (100_000, 4900)]


@pytest.mark.parametrize("precision", [0.001, 0.5, 0.95, 1])
@pytest.mark.parametrize(("count", "errors"), [*SAMPLES, (7, 7)])
def test_the_p_value_is_scipys(count, errors, precision):
    assert p_value(count, errors, precision) == pytest.approx(binom.cdf(errors, count, 1 - precision))


@pytest.mark.parametrize(("count", "errors"), SAMPLES)
def test_the_bound_is_clopper_and_pearsons(count, errors):
    expected = beta.ppf(0.1, count - errors, errors + 1)
    assert lower_bound(count, errors, 0.1) == pytest.approx(expected, abs=1e-8)


def test_no_right_answer_promises_nothing():
    assert lower_bound(0, 0, 0.1) == lower_bound(5, 5, 0.1) == 0


@pytest.mark.parametrize("precision", [0.02, 0.5, 0.95, 0.999])
def test_each_count_is_the_first_that_allows_one_more_error(precision):
    counts = np.array(passing_counts(20_000, precision, 0.01))
    errors = np.arange(len(counts))
    assert (binom.cdf(errors, counts, 1 - precision) <= 0.01).all()
    assert (binom.cdf(errors, counts - 1, 1 - precision) > 0.01).all()
    assert binom.cdf(len(counts), 20_000, 1 - precision) > 0.01
