import itertools
from functools import partial

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.stats import binom

from shoreup.audit import betting

ALPHAS = (0.025, 0.025)
total_bounds = partial(betting.total_bounds, alphas=ALPHAS)


def bounds(values, alphas=ALPHAS):
    places = np.flatnonzero(values != 0)
    return betting.mean_bounds(values[places], places, len(values), alphas)


def least_mean_by_quadrature(values):
    """One value at a time, zeros too, with the mixture over all fractions as an integral."""

    def peak(mean):
        factors = (values - mean) / (1 + mean)
        return max(quad(lambda c, n=n: np.prod(1 + c * factors[:n]), 0, 1)[0] for n in range(1, len(values) + 1))

    return brentq(lambda mean: peak(mean) - 40, -0.9, 0.99)


@pytest.mark.parametrize("seed", range(3))
def test_the_bounds_agree_with_numerical_integration(seed):
    values = np.random.default_rng(seed).choice([-1, 0, 1 / 3, 1], 50, p=[0.1, 0.5, 0.1, 0.3])
    expected = least_mean_by_quadrature(values), -least_mean_by_quadrature(-values)
    assert bounds(values) == pytest.approx(expected, abs=0.004)


def test_eight_wins_in_a_row_decide_and_seven_do_not():
    """The capital after k wins is (2^(k+1) - 1) / (k + 1), which must reach 40."""
    assert bounds(np.ones(7))[0] <= 0 < bounds(np.ones(8))[0]


def test_each_side_has_its_own_significance_level():
    """Nine losses in a row bring a capital of 102."""
    assert bounds(-np.ones(9), (0.025, 0.01))[1] < 0 <= bounds(-np.ones(8), (0.025, 0.01))[1]
    assert bounds(np.ones(8), (0.025, 0.01))[0] > 0


def test_every_order_of_a_small_population_is_counted_and_at_most_a_fortieth_fail_on_a_side():
    """The bound only rises with more values, so the last look but one covers all the earlier ones."""
    too_high = []
    for wins in itertools.combinations(range(14), 7):
        values = np.where(np.isin(np.arange(14), wins), 1.0, -1.0)
        values[-1] = np.nan
        too_high.append(total_bounds(values)[0] > 0)
    assert 0 < np.mean(too_high) <= 0.025


def test_a_census_gives_the_total_exactly():
    values = np.array([1.0, -1, 0, 1, 1])
    assert total_bounds(values) == (2, 2)
    assert total_bounds(values[:0]) == (0, 0)


@pytest.mark.parametrize("shares", [(0.3, 0.4, 0.3), (0.02, 0.96, 0.02), (0.1, 0.5, 0.4)])
def test_the_truth_leaves_the_bounds_at_any_time_in_under_a_twentieth_of_runs(shares):
    rng, missed = np.random.default_rng(0), []
    for _ in range(150):
        values = rng.choice([-1.0, 0, 1], 200, p=shares)
        (low, high), total = bounds(values), values.sum()
        values[150:] = np.nan
        least, most = total_bounds(values)
        missed.append([not low <= shares[2] - shares[0] <= high, not least <= total <= most])
    assert np.sum(missed, axis=0).max() <= binom.ppf(0.99, len(missed), 0.05)


def test_leaving_out_the_losses_shows_no_gain_and_later_values_never_widen_the_bounds():
    values = np.tile([1.0, -1], 100)
    picked = np.where(values > 0, values, np.nan)
    assert bounds(picked)[0] <= 0
    assert total_bounds(picked)[0] <= 0
    early, late = (bounds(np.where(np.arange(200) < n, values, np.nan)) for n in (20, 200))
    assert early[0] < late[0] < 0 < late[1] < early[1]
