"""The loop as a user drives it."""

import copy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shifted_blobs import blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_score, recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from shoreup import Learner, ShoreupError
from shoreup.models.protocols import TrainingSet

CLASSES = ("ant", "bee", "cat", "dog")
YS, Y = np.resize(CLASSES, 200), np.resize(CLASSES, 1200)
NOISE = np.random.default_rng(0).normal(size=(1400, 8))
XS, X = 5 * np.eye(8)[np.arange(200) % 4] + NOISE[:200], 5 * np.eye(8)[np.arange(1200) % 4] + NOISE[200:]
X[::8] += [-4, 4, 0, 0, 3, 0, 0, 0]  # in the target, half of the ants look like bees
POOL, Y_POOL, TEST, Y_TEST = X[:600], Y[:600], X[600:], Y[600:]
START = Learner(XS, YS, POOL)


def fresh():
    return copy.deepcopy(START)


def answer(learner, n, focus, labels=Y_POOL, rounds=1):
    for _ in range(rounds):
        batch = learner.query(n, focus)
        learner.teach_binary(batch.indices, batch.classes, labels[batch.indices] == batch.classes)
    return learner


def f1(learner, name):
    return f1_score(name == Y_TEST, learner.model.predict(TEST) == name)


def test_answers_fix_the_weak_class_on_unseen_rows():
    assert {row.name for row in START.diagnose()[:2]} == {"ant", "bee"}
    learner = answer(fresh(), 10, "ant", rounds=4)
    assert f1(learner, "ant") > f1(START, "ant") + 0.2
    assert f1(learner, "cat") >= f1(START, "cat") - 0.01


def test_with_no_focus_the_questions_are_for_the_whole_model():
    learner = fresh()
    for _ in range(3):
        batch = learner.query(10)
        assert batch.focus == ()
        np.testing.assert_array_equal(batch.classes, learner.model.predict(POOL[batch.indices]))
        learner.teach(batch.indices, Y_POOL[batch.indices])
    assert len(learner.answers.rows) == 30
    assert learner.model.score(TEST, Y_TEST) > START.model.score(TEST, Y_TEST) + 0.08


def test_with_no_focus_a_rule_for_one_class_takes_the_weakest_and_says_which():
    batch = Learner(XS, YS, POOL, strategy="entropy", foundation=START.foundation).query(6)
    assert batch.focus == (START.diagnose()[0].name,)
    assert set(batch.classes) == set(batch.focus)


def test_a_shared_budget_goes_to_the_class_that_needs_it():
    batch = START.query(20, ["ant", "cat"])
    assert len(set(batch.indices)) == 20
    assert (batch.classes == "ant").sum() > 10


def test_a_no_closes_one_question_and_a_yes_closes_all():
    learner = Learner(XS, YS, POOL[:3])
    learner.teach_binary([0, 1], "ant", [True, False])
    assert learner.query(3, "ant").indices.tolist() == [2]
    assert sorted(learner.query(3, "bee").indices) == [1, 2]


def test_a_small_pool_gives_what_it_has_and_says_why():
    learner = Learner(XS, YS, POOL[:5])
    batch = learner.query(6, "ant")
    assert sorted(batch.indices) == [0, 1, 2, 3, 4]
    assert "Only 5" in batch.notice
    learner.teach(batch.indices, Y_POOL[batch.indices])
    batch = learner.query(6, "ant")
    assert len(batch) == 0
    assert "No question is left" in batch.notice


def test_copies_of_a_row_are_one_question():
    best = START.query(1, "ant").indices[0]
    pool = np.vstack([POOL, POOL[[best, best]]])
    learner = Learner(XS, YS, pool)
    assert np.isin(learner.query(len(pool), "ant").indices, [best, 600, 601]).sum() == 1
    learner.teach_binary([601], "ant", [False])
    assert not np.isin(learner.query(len(pool), "ant").indices, [best, 600, 601]).any()


def test_reserved_groups_are_neither_asked_about_nor_fitted_on():
    groups, spoiled = np.arange(600) // 3, POOL.copy()
    spoiled[:30] *= -5
    first, second = (Learner(XS, YS, pool, groups=groups, reserve=np.arange(0, 30, 3)) for pool in (POOL, spoiled))
    assert first.query(600, "ant").indices.min() == 30
    assert len(set(groups[first.query(100, "ant").indices])) == 100
    np.testing.assert_array_equal(first.model.predict_proba(TEST), second.model.predict_proba(TEST))
    with pytest.raises(ShoreupError, match="reserved"):
        first.teach([1], ["ant"])


def test_a_skipped_row_stays_away_until_it_is_forgotten():
    learner = fresh()
    row = learner.query(1, "ant").indices[0]
    learner.skip([row])
    assert row not in learner.query(600, "ant").indices
    learner.forget([row])
    assert learner.query(1, "ant").indices[0] == row


def test_a_withdrawn_answer_leaves_no_trace():
    learner = answer(fresh(), 10, "ant")
    before = learner.model.predict_proba(TEST)
    row = learner.query(1, "ant").indices
    learner.teach(row, ["cat"])
    learner.teach(row, ["dog"])
    assert not np.allclose(learner.model.predict_proba(TEST), before)
    learner.forget(row)
    np.testing.assert_array_equal(learner.model.predict_proba(TEST), before)


def test_names_are_matched_as_typed_and_new_classes_need_a_request():
    learner = fresh()
    learner.teach([2], ["Cat "])
    assert learner.answers.table.column.tolist() == [2]
    with pytest.raises(ShoreupError, match="'fox' is not a class"):
        learner.teach([0, 1], ["ant", "fox"])
    assert len(learner.answers) == 1
    learner.add_class("fox")
    assert list(learner.model.classes_) == [*CLASSES, "fox"]
    assert "fox" not in learner.model.predict(TEST)


@pytest.mark.parametrize("name", ["(none)", "fox"])
def test_items_of_no_known_class_are_learned(name):
    learner = Learner(XS[YS != "dog"], YS[YS != "dog"], POOL)
    if name == "fox":
        learner.add_class(name)
    learner.teach(np.arange(40), np.where(Y_POOL == "dog", name, Y_POOL)[:40])
    assert f1_score(Y_TEST == "dog", learner.model.predict(TEST) == name) > 0.9


@pytest.mark.parametrize("names", [(2, 4, 9), (-1, 1), ("NA", "None", "007"), (False, True)])
def test_any_names_will_do(names):
    X_source, y_source, X_target, y_target = blobs(names)
    learner = answer(Learner(X_source, y_source, X_target), 10, [names[0]], y_target, rounds=2)
    assert learner.model.classes_.tolist() == sorted(names)
    assert learner.model.score(X_target, y_target) > 0.8


def test_the_same_seed_gives_the_same_picks_and_copies_are_independent():
    first, second = (answer(Learner(XS, YS, POOL, random_state=3), 8, "ant", rounds=3) for _ in range(2))
    assert first.answers == second.answers
    twin, held = copy.deepcopy(first), first.model
    before = held.predict_proba(TEST)
    answer(first, 8, "ant")
    assert len(twin.answers) == 24
    assert twin.foundation is first.foundation
    np.testing.assert_array_equal(held.predict_proba(TEST), before)


def test_a_query_after_many_answers_reads_only_some_of_them(monkeypatch):
    monkeypatch.setattr("shoreup.strategies.expected_gain.SCORED_ANSWERS", 50)
    learner = fresh()
    learner.teach(np.arange(400), Y_POOL[:400])
    learner.correction = learner.correction
    monkeypatch.setattr(TrainingSet, "answered", property(lambda _: pytest.fail("every answer was represented")))
    for focus in None, "ant":
        assert learner.query(10, focus).indices.min() >= 400


def test_the_users_arrays_are_never_written_to():
    arrays = [array.copy() for array in (XS, YS, POOL)]
    for array in arrays:
        array.flags.writeable = False
    assert len(answer(Learner(*arrays), 5, "ant").model.predict(arrays[2])) == 600


def test_the_model_ends_a_pipeline_and_takes_each_row_alone():
    model = answer(fresh(), 10, "ant").model
    pipeline = make_pipeline(FunctionTransformer(np.negative), model).fit(-TEST, Y_TEST)
    proba = pipeline.predict_proba(-TEST)
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    np.testing.assert_allclose(proba[:20], [model.predict_proba([row])[0] for row in TEST[:20]], atol=1e-3)
    np.testing.assert_array_equal(pipeline.predict(-TEST), model.predict(TEST))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 599), st.sampled_from(CLASSES[:2]), st.booleans()), min_size=1, max_size=30))
def test_yes_no_answers_move_predictions_only_into_or_out_of_their_classes(said):
    learner = fresh()
    learner.teach_binary(*zip(*said, strict=True))
    before, after = START.model.predict(TEST), learner.model.predict(TEST)
    focus = [name for _, name, _ in said]
    assert ((before == after) | np.isin(before, focus) | np.isin(after, focus)).all()


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.permutations(range(12)))
def test_the_order_of_answers_does_not_matter(order):
    first, second = fresh(), fresh()
    first.teach(range(12), Y_POOL[:12])
    for row in order:
        second.teach([row], [Y_POOL[row]])
    np.testing.assert_array_equal(first.model.predict_proba(TEST), second.model.predict_proba(TEST))


def test_aims_trade_recall_against_precision():
    learner = answer(fresh(), 15, "ant", rounds=4)
    usual, proba, claimed = learner.model.predict(TEST), learner.model.predict_proba(TEST), {}
    for metric, score in ("recall", recall_score), ("precision", precision_score):
        learner.aim("ant", **{metric: 0.97})
        np.testing.assert_array_equal(learner.model.predict_proba(TEST), proba)
        claimed[metric] = learner.model.predict(TEST) == "ant"
        assert score(Y_TEST == "ant", claimed[metric]) > 0.93
    assert claimed["recall"].sum() > claimed["precision"].sum()
    learner.aim("ant")
    np.testing.assert_array_equal(learner.model.predict(TEST), usual)


@pytest.mark.parametrize("source", [(XS, YS), (None, None)])
def test_before_is_exactly_the_users_model(source):
    own = LogisticRegression().fit(XS, YS)
    learner = Learner(*source, POOL, base=own)
    np.testing.assert_allclose(learner.model.predict_proba(TEST), own.predict_proba(TEST), atol=1e-6)
    before = f1(learner, "ant")
    assert f1(answer(learner, 10, "ant", rounds=4), "ant") > before + 0.1


def test_the_columns_of_probabilities_are_matched_by_name():
    own = LogisticRegression().fit(XS, YS)
    frames = [pd.DataFrame(own.predict_proba(rows), columns=own.classes_) for rows in (POOL, TEST)]
    model = Learner(XS, YS, POOL, base_proba=frames[0][["dog", "ant", "cat", "bee"]]).model
    np.testing.assert_array_equal(model.predict(TEST, base_proba=frames[1]), own.predict(TEST))
    with pytest.raises(ShoreupError, match="needs that model's probabilities"):
        model.predict(TEST)


def test_a_class_that_the_target_lacks_is_not_the_weakest():
    X_source, y_source, X_target, y_target = blobs(("a", "c", "b"), source=300, target=300, width=16)
    rows = Learner(X_source, y_source, X_target[y_target != "b"]).diagnose()
    assert [(row.name, row.seen) for row in rows][-1] == ("b", False)
    assert "Not seen in the target" in rows[-1].reason


def test_the_diagnosis_names_the_confusion_and_follows_the_answers():
    blurred = POOL.copy()
    blurred[np.isin(Y_POOL, ["ant", "bee"]), :2] = np.random.default_rng(1).normal(3, 1, size=(300, 2))
    weakest = next(row for row in Learner(XS, YS, blurred).diagnose() if row.name == "ant")
    assert weakest.confused_with[0] == "bee"
    assert "bee" in weakest.reason
    assert set(Y_POOL[list(weakest.examples)]) <= {"ant", "bee"}
    learner = fresh()
    learner.teach(range(600), Y_POOL)
    truth = f1_score(Y_POOL, learner.model.predict(POOL), average=None)
    assert {row.name: row.expected_f1 for row in learner.diagnose()} == pytest.approx(
        dict(zip(CLASSES, truth, strict=True))
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Learner(XS, YS[1:], POOL), "199 labels"),
        (lambda: Learner(XS, YS, POOL[:, 1:]), "7 features"),
        (lambda: Learner(XS, ["a"] * 200, POOL), "2 to 5,000 classes"),
        (lambda: Learner(None, None, POOL), "your own model"),
        (lambda: Learner(XS, YS, POOL[:0]), "None of the target"),
        (lambda: Learner(None, None, POOL, base_proba=POOL), "softmax"),
        (lambda: Learner(XS, YS, POOL, strategy="best"), "no strategy"),
        (lambda: Learner(XS, YS, TEST, foundation=START.foundation), "another target"),
        (lambda: Learner(XS, YS, POOL[:99], foundation=START.foundation), "another target"),
        (lambda: fresh().query(-1), "A batch has"),
        (lambda: fresh().query(5, "aunt"), "Did you mean 'ant'"),
        (lambda: fresh().teach([600], ["ant"]), "rows 0 to 599"),
        (lambda: fresh().teach([1, 2], ["ant"]), "one answer for each row"),
        (lambda: fresh().teach_binary([1], "ant", ["no"]), "True or False"),
        (lambda: fresh().aim("ant", recall=95), "between 0 and 1"),
        (lambda: START.model.predict([[np.nan] * 8]), "NaN"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ShoreupError, match=message):
        call()
