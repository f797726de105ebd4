"""Pools too large to score whole."""

import copy

import numpy as np
import pytest

from shoreup import Learner, ShoreupError
from shoreup.learner.foundation import WHOLE_POOL
from shoreup.learner.shortlist import FEW_CLASSES, Probe
from shoreup.numerics.pool import ArrayPool


@pytest.mark.parametrize("classes", [1, 3, FEW_CLASSES + 2])
def test_the_rows_that_score_highest_are_found_whatever_the_columns_units(classes):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(50_000, 12))
    X = (Z * np.logspace(-3, 3, 12) + 5).astype(np.float32)
    X[:, -1], X[-1] = 7, np.nan
    log_odds, free = 3 * Z[:, :classes] - 20, np.arange(len(X)) % 5 > 0
    found = Probe.of(X[:4000]).shortlist(ArrayPool(X), free, log_odds[:4000], 100, rng)
    assert len(set(found)) == 100 * classes and free[found].all() and len(X) - 1 not in found
    for scores in log_odds.T:
        assert set(np.argsort(-np.where(free, scores, -np.inf)[:-1])[:80]) <= set(found)


@pytest.fixture(scope="module")
def rare():
    """Class 0 has 30 rows in 60,000, and they have moved more than halfway to class 1."""
    rng = np.random.default_rng(0)
    centres, y_source = 1.5 * rng.normal(size=(5, 32)), np.arange(500) % 5
    X_source = centres[y_source] + rng.normal(size=(500, 32))
    centres[0] += 0.6 * (centres[1] - centres[0])
    y = rng.integers(1, 5, 60_000)
    y[rng.choice(len(y), 30, replace=False)] = 0
    X = (centres[y] + rng.normal(size=(len(y), 32))).astype(np.float16)
    assert len(X) > 2 * WHOLE_POOL
    return Learner(X_source, y_source, X, reserve=np.arange(len(y)) % 7 == 0), X, y


def members_found(start, y):
    learner = copy.deepcopy(start)
    for _ in range(6):
        rows = learner.query(30, 0).indices
        learner.teach_binary(rows, 0, y[rows] == 0)
    assert len(learner.answers.rows) == 180 and (learner.answers.rows % 7).all()
    return (y[learner.answers.rows] == 0).sum()


def test_a_rare_class_that_the_source_model_misses_is_found_nearly_as_when_every_row_is_scored(rare, monkeypatch):
    learner, X, y = rare
    assert (learner.model.predict(X[y == 0]) == 0).mean() < 0.5
    assert (y[learner.foundation.sample_rows] == 0).sum() < 5
    with_shortlist = members_found(learner, y)
    monkeypatch.setattr("shoreup.learner.target.WHOLE_POOL", len(X))
    assert with_shortlist >= 0.7 * members_found(learner, y) > 8


def test_a_large_batch_is_filled(rare):
    batch = rare[0].query(6000, [0, 1])
    assert len(set(batch.indices)) == 6000 and batch.notice is None


def test_probabilities_of_appended_rows_are_still_checked():
    rng = np.random.default_rng(0)
    X, proba = rng.normal(size=(50, 4)), rng.dirichlet([1, 1], 50)
    foundation = Learner(None, None, X[:40], base_proba=proba[:40]).foundation
    proba[45] = np.nan
    with pytest.raises(ShoreupError, match="rows 45"):
        Learner(None, None, X, base_proba=proba, foundation=foundation)
