import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kws.evaluation.estimates import middle, rate, share


@given(st.integers(0, 500), st.integers(0, 500))
def test_a_share_has_wilsons_interval(right, wrong):
    total = max(1, right + wrong)
    found = share(right, total)
    expected = stats.binomtest(right, total).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-9)
    assert 0 <= found.low <= found.value <= found.high <= 1


@pytest.mark.parametrize("count", [0, 1, 7, 3000])
def test_a_rate_has_the_exact_poisson_interval(count):
    found = rate(count, 2.5)
    low = stats.gamma.ppf(0.025, count) if count else 0
    expected = np.array([low, count, stats.gamma.ppf(0.975, count + 1)]) / 2.5
    assert (found.low, found.value, found.high) == pytest.approx(expected)


def test_the_medians_interval_covers_the_true_one_95_times_in_100():
    draws = np.random.default_rng(0).exponential(size=(1000, 200))
    found = [middle(draw.tolist(), 200) for draw in draws]
    assert 0.94 <= np.mean([one.low <= np.log(2) <= one.high for one in found]) <= 0.98
