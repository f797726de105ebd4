"""Laplace's method and the greedy rule, against scikit-learn, refitting and plain algebra."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

from shoreup.numerics.geometry import neighbours
from shoreup.numerics.laplace import fit_mode, margins
from shoreup.numerics.rows import unit
from shoreup.numerics.variance import VarianceReduction, condition


def problem(n, seed=0, width=6):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, width))
    return X, X[:, 0] + rng.normal(size=n) > 0.5


@pytest.mark.parametrize("n_classes", [3, 7])
def test_a_linear_kernel_gives_multinomial_logistic_regression(n_classes):
    X = problem(120, width=8)[0]
    y, K = (X[:, :n_classes] + np.random.default_rng(1).gumbel(size=(120, n_classes))).argmax(axis=1), 3 * X @ X.T
    weights = 3 * X.T @ fit_mode(K.__matmul__, np.zeros((120, n_classes)), y, tolerance=1e-13).coefficients
    expected = LogisticRegression(C=3, fit_intercept=False, tol=1e-10, max_iter=1000).fit(X, y).coef_.T
    assert abs(expected).max() > 0.5
    np.testing.assert_allclose(weights, expected, atol=1e-4)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 6))
def test_a_margins_direction_is_its_gradient(seed, n_classes):
    rng = np.random.default_rng(seed)
    (logits, step), y = rng.normal(size=(2, 5, n_classes)), rng.integers(n_classes, size=5)
    margin, directions = margins(logits, y)
    np.testing.assert_allclose(expit(margin), softmax(logits, axis=1)[np.arange(5), y])
    moved = (margins(logits + 1e-6 * step, y)[0] - margin) / 1e-6
    np.testing.assert_allclose(moved, (directions * step).sum(axis=1), atol=1e-4)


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
