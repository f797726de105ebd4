"""Laplace's method and the greedy rule, against scikit-learn, refitting and plain algebra."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

from shoreup.models import class_process
from shoreup.numerics.geometry import neighbours
from shoreup.numerics.laplace import fit_mode
from shoreup.numerics.rows import unit
from shoreup.numerics.variance import VarianceReduction, condition


def problem(n, seed=0, width=6):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, width))
    return X, X[:, 0] + rng.normal(size=n) > 0.5


def test_a_linear_kernel_gives_logistic_regression():
    X, y = problem(80)
    weights = X.T @ fit_mode(3 * X @ X.T, np.zeros(80), y, tolerance=1e-8).coefficients * 3
    expected = LogisticRegression(C=3, fit_intercept=False, tol=1e-10).fit(X, y).coef_[0]
    assert abs(expected).max() > 1
    np.testing.assert_allclose(weights, expected, atol=1e-5)


def test_held_out_scores_agree_with_refitting():
    X, y = problem(60)
    K, prior = 0.05 * class_process.kernel(unit(X), unit(X)) + np.eye(60), X[:, 1]
    refitted = []
    for row in range(60):
        rest = np.arange(60) != row
        mode = fit_mode(K[rest][:, rest], prior[rest], y[rest], tolerance=1e-6)
        refitted.append(prior[row] + K[row, rest] @ mode.coefficients)
    mode = fit_mode(K, prior, y, tolerance=1e-6)
    assert abs(mode.held_out - refitted).mean() < 0.1 * abs(prior + K @ mode.coefficients - refitted).mean()


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 10**6), st.integers(0, 5))
def test_a_gain_is_the_drop_in_weighted_variance(seed, readings):
    rng = np.random.default_rng(seed)
    root, (weight, precision) = rng.normal(size=(12, 20)), rng.uniform(0.1, 1, size=(2, 12))
    S, read = root @ root.T, list(range(readings))

    def posterior(points):
        return np.linalg.inv(
            np.linalg.inv(S) + np.diag(np.bincount(points, precision[points], 12) if points else np.zeros(12))
        )

    tracker = VarianceReduction(S, weight, precision, 5)
    for point in read:
        tracker.read(point)
    drops = [weight @ np.diag(posterior(read) - posterior([*read, point])) for point in range(12)]
    np.testing.assert_allclose(tracker.gains, drops, rtol=1e-6)
    np.testing.assert_allclose(condition(S, S[read], S[read][:, read], precision[read]), posterior(read), atol=1e-8)


def test_neighbours_are_the_nearest():
    Z, anchors = unit(problem(30)[0]), unit(problem(100, seed=1)[0])
    expected = NearestNeighbors(n_neighbors=4).fit(anchors).kneighbors_graph(Z).toarray() > 0
    np.testing.assert_array_equal(neighbours(Z, anchors, 4).toarray() > 0, expected)


def test_fitting_the_hardest_of_many_answers_is_close_to_fitting_all(monkeypatch):
    Z = unit(problem(1500, width=10)[0]).astype(np.float32)
    member, prior = Z[:, 0] > 0.5, np.full(1500, -3.0)

    def scores():
        fit = class_process.fit_class(Z[:1200], prior[:1200], member[:1200], 20, 1)[0]
        learned = class_process.kernel(Z[1200:], Z[:1200]) @ fit.coefficients
        return np.count_nonzero(fit.coefficients), fit.trust * -3 + fit.offset + learned

    few, bounded = scores()
    monkeypatch.setattr(class_process, "FIRST_NEGATIVES", 1200)
    every, exact = scores()
    assert few < every / 2
    assert np.mean((bounded > 0) == (exact > 0)) == pytest.approx(1, abs=0.01)


def test_an_answer_that_its_neighbours_contradict_is_doubted():
    Z = unit(problem(200, width=4)[0]).astype(np.float32)
    member, wrong = Z[:, 0] > 0.3, Z[:, 0].argmin()
    member[wrong] = True
    believing, doubting = class_process.fit_class(Z, np.zeros(200), member, 20, 1)
    assert doubting.coefficients[wrong] < believing.coefficients[wrong] / 3
