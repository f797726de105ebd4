"""Each published rule against its formula, written out with plain matrices."""

import numpy as np
import pytest
from scipy.special import entr, expit
from shifted_blobs import blobs
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import Ridge

from shoreup import Learner, ShoreupError
from shoreup.numerics.influence import SOLVERS
from shoreup.strategies import Picks, find_strategy
from shoreup.strategies.paper import RIDGE, Paper
from shoreup.strategies.paper_code import PaperCode
from shoreup.strategies.surrogate import Surrogate

DATA = blobs(target=300)


def state_after(rounds, model="paper", data=DATA):
    class Spy:
        def select(self, state, n):
            self.state = state
            return Picks.best(state.log_odds, n)

    learner = Learner(*data[:3], strategy=Spy(), model=model)
    for rows in np.arange(12 * rounds).reshape(rounds, 12):
        learner.teach_binary(rows, "ant", data.y_target[rows] == "ant")
    learner.query(1, "ant")
    return learner.strategy.state


def picks(name, state, n):
    return find_strategy(name).select(state, n).positions


def best(scores, n):
    return set(np.argsort(-scores)[:n])


def direction(fit, valid, weights):
    X, p = fit.X.astype(float), expit(fit.X @ fit.theta[:, 0])
    hessian = X.T * (weights * p * (1 - p)) @ X + fit.penalty * np.eye(X.shape[1])
    return np.linalg.solve(hessian, (p - fit.y[:, 0])[valid] @ X[valid]), p - fit.y[:, 0]


def predicted_influence(state, valid):
    fit = Surrogate.of(state).fit
    s, errors = direction(fit, valid, 1)
    influence = errors * (fit.X @ s)
    regressor = Ridge(RIDGE * (fit.X[:, :-1] ** 2).sum(), fit_intercept=False).fit(fit.X, influence - influence.mean())
    return regressor.predict(np.c_[state.X, np.ones(len(state.X))]) + influence.mean()


def test_entropy_and_always_one():
    state = state_after(1)
    assert set(picks("entropy", state, 9)) == best(entr(state.proba) + entr(1 - state.proba), 9)
    assert set(picks("always-one", state, 9)) == best(state.proba, 9)


def test_the_first_batch_is_half_and_half_while_each_half_lasts():
    state = state_after(0, data=blobs(("bee", "cat", "ant")))
    members, everyone = (state.proba > 0.5).sum(), len(state.open)
    assert 5 < members < everyone / 2
    for n, expected in (10, 5), (2 * members + 6, members), (everyone, members):
        assert (state.proba[picks("paper", state, n)] > 0.5).sum() == expected


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_paper_draws_b_from_the_5b_of_most_predicted_influence(solver):
    state = state_after(2)
    expected = predicted_influence(state, slice(90, None))
    found = Paper(solver).select(state, 8)
    np.testing.assert_allclose(found.scores, expected[found.positions], atol=0.05 * expected.std())
    assert set(found.positions) <= best(expected, 42)
    assert set(found.positions) != best(expected, 8)
    assert set(picks("paper-top", state, 8)) == best(expected, 8)


def test_the_remedy_passes_over_rows_that_would_hurt_non_members():
    state = state_after(2)
    answered, member = np.arange(90, 114), DATA.y_target[:24] == "ant"
    f1, f0 = predicted_influence(state, answered[member]), predicted_influence(state, answered[~member])
    assert (f0[list(best(f1, 20))] < 0).any()
    assert set(picks("paper-remedy", state, 4)) <= best(np.where(f0 >= 0, f1, -np.inf), 20)


def test_the_authors_code_fits_its_trees_to_weighted_influence_on_the_newest_batch(monkeypatch):
    seen, original = {}, GradientBoostingRegressor.fit

    def spy(regressor, X, y):
        seen.update(regressor.get_params(), y=y)
        return original(regressor.set_params(n_estimators=2), X, y)

    monkeypatch.setattr(GradientBoostingRegressor, "fit", spy)
    state = state_after(2, "paper-code")
    PaperCode().select(state, 5)
    fit, weights = Surrogate.of(state).fit, np.r_[np.ones(90), np.full(24, 90 / 24)]
    s, errors = direction(fit, slice(102, None), weights)
    np.testing.assert_allclose(seen["y"], weights * errors * (fit.X @ s), atol=1e-6)
    assert (seen["n_estimators"], seen["max_depth"], seen["learning_rate"]) == (1000, 6, 0.05)


def test_isal_scores_each_row_under_its_predicted_label():
    state = state_after(2)
    fit = Surrogate.of(state).fit
    s, _ = direction(fit, slice(90, None), fit.weights[:, 0])
    scores = (state.proba - (state.proba > 0.5)) * (np.c_[state.X, np.ones(len(state.X))] @ s)
    assert set(picks("isal", state, 8)) == best(scores, 8)


def test_coverage_equals_the_plain_greedy_rule():
    state = state_after(1)
    answered, member, _ = state.lesson.about(state.focus)
    Z = np.vstack([state.X, answered.features[member]])
    Z /= np.linalg.norm(Z, axis=1, keepdims=True)
    n = len(state.X)
    kernel = np.exp(-((Z[:, None] - Z[:n]) ** 2).sum(axis=2) / (2 * 0.7**2))
    cover, entropy, expected = kernel[n:].max(axis=0), entr(state.proba) + entr(1 - state.proba), []
    for _ in range(6):
        expected.append((np.maximum(kernel[:n] - cover, 0) @ entropy).argmax())
        cover = np.maximum(cover, kernel[expected[-1]])
    assert picks("coverage", state, 6).tolist() == expected


def test_clue_takes_one_row_from_each_uncertain_cluster():
    rng = np.random.default_rng(0)
    sides = np.tile([-1, 1], 50)
    source = np.c_[5 * sides, np.zeros(100)] + 0.1 * rng.normal(size=(100, 2))
    centres = np.repeat([[0, -9], [0, 0], [0, 9], [-30, 0], [30, 0]], 20, axis=0)
    learner = Learner(source, sides, centres + 0.1 * rng.normal(size=(100, 2)), strategy="clue", model="paper")
    assert sorted(learner.query(3, 1).indices // 20) == [0, 1, 2]


def test_duc_asks_where_its_class_is_in_doubt():
    state = state_after(1)
    assert np.median(abs(state.log_odds[picks("duc", state, 5)])) < np.quantile(abs(state.log_odds), 0.3)


def test_scikit_activeml_sees_the_learners_probabilities_or_trains_its_own_models():
    pool, classifier = pytest.importorskip("skactiveml.pool"), pytest.importorskip("skactiveml.classifier")
    from shoreup.strategies.activeml import ActiveML

    state = state_after(1)
    assert set(ActiveML(pool.UncertaintySampling()).select(state, 9).positions) == set(picks("entropy", state, 9))
    forest = classifier.SklearnClassifier(RandomForestClassifier(5, random_state=0), classes=[0, 1])
    for rule in ActiveML(pool.QueryByCommittee(), ensemble=forest), ActiveML(pool.CoreSet()), ActiveML(pool.Badge()):
        assert len(set(rule.select(state, 4).positions) & set(range(len(state.open)))) == 4
    with pytest.raises(ShoreupError, match="ensemble="):
        ActiveML(pool.QueryByCommittee())
    for needy in pool.DropQuery(), pool.MonteCarloEER():
        with pytest.raises(ShoreupError, match="clf="):
            ActiveML(needy).select(state, 4)
