import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from shoreup.numerics.logistic import Hessian, conjugate_gradients, fit_logistic


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 10**6), st.integers(4, 80), st.integers(1, 30), st.sampled_from([0.01, 1.0, 40.0]))
def test_fit_equals_scikit_learn(seed, n, d, penalty):
    rng = np.random.default_rng(seed)
    X, weights = 3 * rng.normal(size=(n, d)), rng.uniform(0.1, 20, size=(n, 2))
    y = rng.random((n, 2)) < 0.3
    y[0], y[1] = True, False
    theta = fit_logistic(X, y, weights, penalty, tolerance=1e-8)
    for column in range(2):
        oracle = LogisticRegression(C=1 / penalty, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
        oracle.fit(X, y[:, column], weights[:, column])
        assert abs(oracle.coef_).max() > 1e-4
        np.testing.assert_allclose(theta[:, column], oracle.coef_[0], atol=1e-5, rtol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [0.0, 1.0, 1000.0])
def test_float32_rows_and_a_far_start_reach_the_same_fit(scale):
    rng = np.random.default_rng(0)
    X, y, weights = scale * rng.normal(size=(200, 10)), rng.random((200, 1)) < 0.2, np.ones((200, 1))
    exact = fit_logistic(X, y, weights, 0.1, tolerance=1e-9)
    rough = fit_logistic(X.astype(np.float32), y, weights, 0.1, start=np.full((10, 1), 5 / max(scale, 1)))
    np.testing.assert_allclose(X @ rough, X @ exact, atol=1e-3)


def test_conjugate_gradients_solve_each_column_even_beside_a_zero_one():
    rng = np.random.default_rng(0)
    X, curvature, b = rng.normal(size=(30, 6)), rng.random((30, 2)), rng.normal(size=(6, 2)) * [1, 0]
    x = conjugate_gradients(Hessian(X, curvature, 0.5), b, 1e-10)
    np.testing.assert_allclose((X.T * curvature[:, 0] @ X + 0.5 * np.eye(6)) @ x[:, 0], b[:, 0])
    assert not x[:, 1].any()
