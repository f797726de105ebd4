"""What the default promises on ordinary data of each kind, beside scikit-learn's models."""

import copy
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy.sparse import csr_array
from scipy.special import softmax
from shifted_blobs import moved_rule
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

import shoreup
from shoreup import Learner, ShoreupError
from shoreup.models.ensemble.configuration import Configuration


def parts(X, y, source=800):
    middle = (source + len(y)) // 2
    return X[:source], y[:source], X[source:middle], y[source:middle], X[middle:], y[middle:]


def bands(seed=0):
    X = np.random.default_rng(seed).normal(size=(3200, 5))
    return parts(X, np.digitize(X[:, 0], [-1, -0.3, 0.3, 1]) % 3)


def plain(seed=0):
    return parts(*make_classification(3200, random_state=seed))


def rare(n, share, seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < share).astype(int)
    return rng.normal(size=(n, 6)) + np.outer(y, [2, 1.5, 1, 0, 0, 0]), y


def taught(learner, y, focus=None, rounds=3):
    """The model after each round of 40 right answers."""
    learner = copy.deepcopy(learner)
    for _ in range(rounds):
        batch = learner.query(40, focus)
        if focus is None:
            learner.teach(batch.indices, y[batch.indices])
        else:
            learner.teach_binary(batch.indices, batch.classes, y[batch.indices] == batch.classes)
        yield learner.model


@pytest.mark.parametrize("data", [bands, plain])
def test_with_no_shift_it_starts_as_well_as_the_best_rival_and_right_answers_do_no_harm(data):
    X_source, y_source, pool, y_pool, test, y_test = data()
    learner = Learner(X_source, y_source, pool)
    rivals = LogisticRegression(), ExtraTreesClassifier(random_state=0)
    start = learner.model.score(test, y_test)
    assert start > max(rival.fit(X_source, y_source).score(test, y_test) for rival in rivals) - 0.01
    assert learner.reliance().shift < 0.2
    for focus in None, [1]:
        assert min(model.score(test, y_test) for model in taught(learner, y_pool, focus)) > start - 0.01


def test_under_a_shift_a_handful_of_right_answers_does_no_harm():
    (pool, y_pool), (test, y_test), moved = rare(1500, 0.3, 1), rare(3000, 0.3, 2), np.array([0, 0, 1, 2, 0, 0])
    start = Learner(*rare(1500, 0.3, 0), pool + moved)
    assert start.reliance().shift > 0.9
    for row in start.query(6).indices:
        learner = copy.deepcopy(start)
        learner.teach([row], y_pool[[row]])
        assert learner.model.score(test + moved, y_test) > start.model.score(test + moved, y_test) - 0.01


def overlapping(n, seed):
    """Five classes that no model tells apart well."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 8))
    return X, (0.7 * X[:, :5] + rng.gumbel(size=(n, 5))).argmax(axis=1)


@pytest.mark.parametrize("moved", [0, 2])
def test_right_answers_about_classes_that_overlap_do_no_harm(moved):
    (pool, y_pool), (test, y_test), drift = overlapping(1500, 1), overlapping(6000, 2), moved * np.eye(8)[7]
    learner = Learner(*overlapping(1500, 0), pool + drift)
    scores = [model.score(test + drift, y_test) for model in (learner.model, *taught(learner, y_pool))]
    assert min(scores) > scores[0] - 0.015


def squares(n, seed):
    X = np.random.default_rng(seed).uniform(size=(n, 2))
    return X, (5 * X).astype(int).sum(axis=1) % 2


def test_with_no_shift_answers_mend_a_fine_boundary_as_retraining_does():
    (X_source, y_source), (pool, y_pool), (test, y_test) = squares(600, 0), squares(1500, 1), squares(4000, 2)
    *_, model = taught(Learner(X_source, y_source, pool), y_pool, rounds=4)
    forest, asked = ExtraTreesClassifier(50, random_state=0).fit(X_source, y_source), np.empty(0, int)
    for _ in range(4):
        asked = np.append(asked, abs(forest.predict_proba(pool)[:, 0] - 0.5).argsort()[:40])
        forest.fit(np.vstack([X_source, pool[asked]]), np.append(y_source, y_pool[asked]))
    assert model.score(test, y_test) > forest.score(test, y_test) - 0.005


def test_trees_are_retrained_when_another_column_decides_in_the_target():
    (X_source, y_source), (pool, y_pool), (test, y_test) = (moved_rule(n, n > 600) for n in (600, 1000, 2000))
    learner, rows = Learner(X_source, y_source, pool), np.arange(200)
    frozen = Learner(X_source, y_source, pool, foundation=replace(learner.foundation, source_sample=None))
    for one in learner, frozen:
        one.teach(rows, y_pool[rows])
    rival = LGBMClassifier(verbose=-1, n_jobs=1).fit(
        np.vstack([X_source, pool[rows]]), np.append(y_source, y_pool[rows])
    )
    score = learner.model.score(test, y_test)
    assert score > max(rival.score(test, y_test) - 0.02, frozen.model.score(test, y_test) + 0.1)
    assert "retrained" in next(iter(learner.reliance().experts))


def test_under_a_shift_a_linear_model_that_fails_on_the_source_has_no_say():
    def rings(n, seed, stretch):
        X = np.random.default_rng(seed).normal(size=(n, 4)) * [stretch, 1, 1, 1]
        return X, np.digitize(np.hypot(X[:, 0], X[:, 1]), [0.9, 1.6])

    (X_source, y_source), (pool, y_pool) = rings(800, 0, 1), rings(1500, 1, 2.5)
    learner = Learner(X_source, y_source, pool + (drift := 2 * np.eye(4)[3]))
    forest = ExtraTreesClassifier(random_state=0).fit(X_source, y_source)
    assert learner.model.score(pool + drift, y_pool) > forest.score(pool + drift, y_pool) - 0.02


def test_a_slight_shift_of_classes_that_overlap_is_not_taken_for_other_shares():
    (pool, y_pool), drift = overlapping(2000, 1), np.array([0.4, 0, 0, 0, 0, 0, 0, 3])
    proba = Learner(*overlapping(1500, 0), pool + drift).model.predict_proba(pool + drift)
    np.testing.assert_allclose(proba.mean(axis=0), np.bincount(y_pool) / len(y_pool), atol=0.08)


@pytest.mark.parametrize("moved", [0, 2])
@pytest.mark.parametrize("listed", ["mistakes", "mistakes by yes or no", "members", "false positives"])
def test_answers_that_are_no_fair_sample_do_no_harm(listed, moved):
    (pool, y_pool), (test, y_test), drift = (
        rare(2000, 0.3, 1),
        rare(4000, 0.3, 2),
        np.array([0, 0, 0.5, 1, 0, 0]) * moved,
    )
    learner = Learner(*rare(1000, 0.3, 0), pool + drift)
    start, wrong = learner.model.score(test + drift, y_test), learner.model.predict(pool + drift) != y_pool
    rows = np.flatnonzero({"members": y_pool, "false positives": wrong & (y_pool == 0)}.get(listed, wrong))[:50]
    if listed == "mistakes":
        learner.teach(rows, y_pool[rows])
    else:
        learner.teach_binary(rows, 1, y_pool[rows] == 1)
    assert learner.model.score(test + drift, y_test) > start - 0.02


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("listed", ["mistakes", "mistakes by yes or no", "mostly mistakes", "members"])
def test_a_list_stays_harmless_beside_other_answers(listed, own):
    source, (pool, y_pool), (test, y_test) = rare(1000, 0.3, 0), rare(2000, 0.3, 1), rare(4000, 0.3, 2)
    pool[:, 5], test[:, 5] = pool[:, 5] + 2, test[:, 5] + 2
    learner = Learner(None, None, pool, base=LogisticRegression().fit(*source)) if own else Learner(*source, pool)
    start, wrong = learner.model.score(test, y_test), learner.model.predict(pool) != y_pool
    rows = np.flatnonzero(y_pool if listed == "members" else wrong)[:80]
    if listed == "mostly mistakes":
        rows = np.append(rows, np.flatnonzero(~wrong)[:50])
    if focus := [1] * (listed in ("members", "mistakes by yes or no")):
        learner.teach_binary(rows, 1, y_pool[rows] == 1)
    else:
        learner.teach(rows, y_pool[rows])
    models = learner.model, *taught(learner, y_pool, focus or None, rounds=2)
    assert min(model.score(test, y_test) for model in models) > start - 0.03


def test_the_model_does_not_depend_on_how_fair_answers_were_split_into_rounds():
    pool, y = rare(1000, 0.3, 1)
    whole = Learner(*rare(500, 0.3, 0), pool)
    by_class, by_tens = copy.deepcopy(whole), copy.deepcopy(whole)
    whole.teach(np.arange(60), y[:60])
    for rows in np.flatnonzero(y[:60]), np.flatnonzero(1 - y[:60]):
        by_class.teach(rows, y[rows])
    for rows in np.split(np.arange(60), 6):
        by_tens.teach(rows, y[rows])
    for learner in by_class, by_tens:
        np.testing.assert_array_equal(learner.model.predict_proba(pool), whole.model.predict_proba(pool))


def test_a_model_of_the_users_that_gives_only_labels_is_soon_corrected():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=2000)
    X = 3 * np.eye(6)[y] + rng.normal(size=(2000, 6))
    proba = np.eye(3)[(X[:, :3] + [0, 3, 0]).argmax(axis=1)]
    learner = Learner(None, None, X[:1000], base_proba=proba[:1000])
    *_, model = taught(learner, y, rounds=2)
    assert np.mean(model.predict(X[1000:], proba[1000:]) == y[1000:]) > np.mean(proba.argmax(axis=1) == y) + 0.12


def test_a_yes_for_one_focus_class_does_not_wear_down_another():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=3800)
    X_source, y_source, pool, y_pool, test, _ = parts(2 * np.eye(5)[y] + rng.normal(size=(3800, 5)), y)
    learner = Learner(X_source, y_source, pool)
    proba = learner.proba(np.arange(len(pool)))
    between = np.argsort(-proba[:, 0] * proba[:, 1])[:200]
    learner.teach_binary(between, 0, y_pool[between] == 0)
    learner.teach_binary(outsider := np.setdiff1d(np.flatnonzero(y_pool == 2), between)[:1], 1, [False] * len(outsider))
    assert learner.model.predict_proba(test)[:, 1].mean() == pytest.approx(1 / 3, abs=0.03)


def test_a_focus_class_is_not_bought_at_the_cost_of_classes_that_overlap_it():
    def grades(n, seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n, 4))
        return X, np.digitize(X[:, 0] + rng.normal(size=n), [-0.6, 0.6])

    (pool, y_pool), (test, y_test) = grades(1500, 1), grades(6000, 2)
    learner = Learner(*grades(1500, 0), pool)
    scores = [
        f1_score(y_test, m.predict(test), average="macro") for m in (learner.model, *taught(learner, y_pool, [1], 5))
    ]
    assert min(scores) > scores[0] - 0.02


def test_of_two_classes_the_focus_is_not_bought_at_the_cost_of_the_other():
    def noisy(n, seed):
        X = (rng := np.random.default_rng(seed)).normal(size=(n, 4))
        return X, (0.6 * X[:, 0] + rng.logistic(size=n) > 0.3).astype(int)

    (pool, y_pool), (test, y_test) = noisy(1500, 1), noisy(6000, 2)
    learner = Learner(*noisy(1500, 0), pool)
    models = learner.model, *taught(learner, y_pool, [1], 5)
    scores = [f1_score(y_test, model.predict(test), average="macro") for model in models]
    assert min(scores) > scores[0] - 0.015


def test_yes_or_no_answers_about_a_noisy_class_change_few_predictions():
    (pool, y_pool), drift = overlapping(1500, 1), 2 * np.eye(8)[7]
    learner = Learner(*overlapping(1500, 0), pool + drift)
    before, (model,) = learner.model.predict(pool + drift), taught(learner, y_pool, [0], rounds=1)
    assert np.mean(model.predict(pool + drift) != before) < 0.03


def test_a_model_of_the_users_that_is_mostly_wrong_is_not_taken_for_one_whose_mistakes_are_listed():
    rng = np.random.default_rng(0)
    y = rng.integers(8, size=1500)
    X, proba = 4 * np.eye(8)[y] + rng.normal(size=(1500, 8)), np.eye(8)[0 * y]
    *_, model = taught(Learner(None, None, X[:1000], base_proba=proba[:1000]), y)
    assert np.mean(model.predict(X[1000:], proba[1000:]) == y[1000:]) > 0.93


def test_examples_of_a_new_class_alone_do_not_swallow_the_others():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=1500)
    X_source, y_source, pool, y_pool, test, y_test = parts(4 * np.eye(8)[y] + rng.normal(size=(1500, 8)), y, 500)
    learner = Learner(X_source[y_source < 3], y_source[y_source < 3], pool)
    learner.add_class(3)
    learner.teach(np.flatnonzero(y_pool == 3)[:30], [3] * 30)
    assert learner.model.score(test, y_test) > 0.93


def test_it_says_that_it_relies_on_trees_for_bands_even_if_another_column_drifts():
    X_source, y_source, pool, _, test, y_test = bands()
    learner = Learner(X_source, y_source, pool + (drift := np.array([0, 0, 0, 0, 2])))
    reliance = learner.reliance()
    assert reliance.shift > 0.8 and "trees" in next(iter(reliance.experts))
    assert sum(reliance.experts.values()) == pytest.approx(1) == sum(reliance.views.values())
    assert learner.model.score(test + drift, y_test) > 0.97


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("focus", [None, [1]])
def test_right_answers_do_not_harm_the_users_model(seed, focus):
    X_source, y_source, pool, y_pool, test, y_test = plain(seed)
    own = LogisticRegression().fit(X_source, y_source)
    scores = [model.score(test, y_test) for model in taught(Learner(None, None, pool, base=own), y_pool, focus)]
    assert min(scores) > own.score(test, y_test) - 0.015


def test_the_source_shows_up_a_model_of_the_users_that_is_sure_and_wrong():
    X_source, y_source, pool, y_pool, *_ = bands()
    said = np.where((y_pool == 0) & (pool[:, 1] > 0), 1, y_pool)
    rows = Learner(X_source, y_source, pool, base_proba=np.eye(3)[said]).diagnose()
    expected = [row.expected_f1 for row in sorted(rows, key=lambda row: row.name)]
    np.testing.assert_allclose(expected, f1_score(y_pool, said, average=None), atol=0.1)


def test_the_first_true_classes_go_where_the_source_contradicts_the_users_model():
    rng = np.random.default_rng(0)
    y = rng.choice(4, 2300, p=[0.04, 0.32, 0.32, 0.32])
    X_source, y_source, pool, y_pool, *_ = parts(4 * np.eye(8)[y] + rng.normal(size=(2300, 8)), y)
    proba = softmax(pool[:, :4] - [30, 0, 0, 0] + 10 * np.outer(y_pool == 0, [0, 1, 0, 0]), axis=1)
    assert np.count_nonzero(y_pool[Learner(X_source, y_source, pool, base_proba=proba).query(30).indices] == 0) >= 3


def test_a_class_that_the_users_model_rules_out_is_found():
    rng = np.random.default_rng(0)
    y = rng.choice(4, 1500, p=[0.1, 0.3, 0.3, 0.3])
    X = 4 * np.eye(8)[y] + rng.normal(size=(1500, 8))
    proba = np.eye(4)[np.where(y == 0, 1, y)]
    *_, model = taught(Learner(None, None, X[:1000], base_proba=proba[:1000]), y, [0], rounds=2)
    assert f1_score(y[1000:] == 0, model.predict(X[1000:], proba[1000:]) == 0) > 0.85


@pytest.mark.parametrize(("source_share", "drift"), [(0.5, 0), (0.03, 0), (0.5, 2)])
def test_a_rare_class_is_neither_invented_nor_overrated(source_share, drift):
    pool, y = rare(8000, 0.01, 1)
    pool[:, 5] += drift
    learner = Learner(*rare(3000, source_share, 0), pool)
    predicted, proba = learner.model.predict(pool), learner.model.predict_proba(pool)
    assert 0.2 < predicted.sum() / y.sum() < 2
    assert 0.33 < proba[:, 1].sum() / y.sum() < 2
    weakest = learner.diagnose()[0]
    assert weakest.name == 1 and weakest.expected_f1 == pytest.approx(f1_score(y, predicted), abs=0.12)


def test_probabilities_are_calibrated_before_and_after_answers():
    (pool, y_pool), (test, y_test) = rare(2000, 0.3, 1), rare(6000, 0.3, 2)
    learner = Learner(*rare(1500, 0.5, 0), pool)
    for model in learner.model, *taught(learner, y_pool), *taught(learner, y_pool, [1]):
        proba = model.predict_proba(test)[:, 1]
        gaps = [(proba - y_test)[rows].mean() for rows in np.array_split(proba.argsort(), 10)]
        assert np.mean(np.abs(gaps)) < 0.035


def test_the_answers_weigh_feature_sets():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=1300)
    first, second = (3 * np.eye(200)[y] + rng.normal(size=(1300, 200)) / 3 for _ in range(2))
    first[300:] = rng.normal(size=(1000, 200))  # in the target it says nothing
    source, pool, test = ({"a": first[rows], "b": second[rows]} for rows in np.split(np.arange(1300), [300, 900]))
    learner = Learner(source, y[:300], pool)
    learner.teach(np.arange(60), y[300:360])
    assert next(iter(learner.reliance().views)) == "b"
    assert learner.model.score(test, y[900:]) > 0.95


def test_sparse_rows_stay_sparse_and_do_as_well_as_a_linear_model(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=3000)
    words = np.where(rng.random((3000, 20)) < 0.2, 300 * y[:, None], 900) + rng.integers(300, size=(3000, 20))
    words[:, :5] = rng.integers(100_000, size=(3000, 5))
    X = csr_array((np.ones(words.size), (np.arange(words.size) // 20, words.ravel())), shape=(3000, 100_000))
    X_source, y_source, pool, y_pool, test, y_test = parts(X, y)
    tracemalloc.start()
    *_, model = taught(Learner(X_source, y_source, pool), y_pool, rounds=1)
    score, peak = model.score(test, y_test), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * np.prod(pool.shape) / 2
    X_source.indices, X_source.indptr = X_source.indices.astype(np.int32), X_source.indptr.astype(np.int32)
    assert score > LinearSVC().fit(X_source, y_source).score(test, y_test) - 0.01
    shoreup.save(model, tmp_path / "model")
    np.testing.assert_array_equal(shoreup.load(tmp_path / "model").predict_proba(test), model.predict_proba(test))


def test_a_foundation_keeps_the_constants_that_it_was_fitted_with():
    X_source, y_source, pool, y_pool, test, _ = plain()
    usual = Learner(X_source, y_source, pool).foundation

    def proba(config):
        foundation = replace(usual, base=replace(usual.base, config=config))
        learner = Learner(X_source, y_source, pool, foundation=foundation)
        learner.teach(np.arange(60), y_pool[:60])
        return learner.model.predict_proba(test)

    assert not np.allclose(proba(Configuration(temperature=0.1)), proba(Configuration()))
    with pytest.raises(ShoreupError, match="Upgrade"):
        proba(Configuration(version=99))
