import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from shoreup.numerics.influence import SOLVERS, Fit
from shoreup.numerics.logistic import fit_logistic

PENALTY = 1.0


def problem(seed, weighted):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(190, 8)) * rng.uniform(0.3, 1.5, size=8)
    y = (X @ rng.normal(size=8) + rng.normal(size=190) > 0.5)[:, None].astype(float)
    weights = rng.uniform(0.5, 3, size=(150, 1)) if weighted else np.ones((150, 1))
    theta = fit_logistic(X[:150], y[:150], weights, PENALTY, tolerance=1e-9)
    return Fit(X[:150], y[:150], weights, PENALTY, theta), X[150:] + 0.5, y[150:]


@pytest.mark.parametrize("weighted", [False, True])
def test_influence_predicts_leave_one_out_retraining(weighted):
    fit, X_valid, y_valid = problem(0, weighted)

    def loss_without(row):
        kept = np.arange(len(fit.X)) != row
        model = LogisticRegression(C=1 / PENALTY, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
        model.fit(fit.X[kept], fit.y[kept, 0], fit.weights[kept, 0])
        return log_loss(y_valid, model.predict_proba(X_valid), normalize=False)

    actual = np.array([loss_without(row) for row in range(len(fit.X))]) - loss_without(-1)
    predicted = fit.influence(fit.direction(X_valid, y_valid, SOLVERS["direct"], None))
    assert actual.std() > 0.01
    assert np.corrcoef(predicted, actual)[0, 1] > 0.98
    assert np.polyfit(predicted, actual, 1)[0] == pytest.approx(1.1, abs=0.25)  # first order falls a little short


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("solver", "error"), [("conjugate-gradients", 0.005), ("stochastic", 0.05)])
def test_the_solvers_agree(seed, solver, error):
    fit, *valid = problem(seed, weighted=True)
    rng = np.random.default_rng(0)
    exact, found = (fit.influence(fit.direction(*valid, SOLVERS[name], rng)) for name in ("direct", solver))
    assert np.linalg.norm(found - exact) < error * np.linalg.norm(exact)
