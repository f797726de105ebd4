import numpy as np
import pytest
from shifted_blobs import blobs
from sklearn.linear_model import LogisticRegression

from shoreup import Learner, ShoreupError
from shoreup.store.trees import load_tree, save_tree

DATA = blobs()
MODELS = ["paper", "paper-code", "paper-unweighted"]


def start(model, **options):
    return Learner(*DATA[:3], strategy="random", model=model, **options)


def teach(learner, rows, focus="ant"):
    learner.teach_binary(rows, focus, DATA.y_target[rows] == focus)


def binary(learner, column=0):
    predictor = learner.predictor
    return predictor.correction.log_odds(predictor.base.represent([DATA.X_target]), column)


def oracle(features, answered, weights, penalty):
    X = features(np.vstack([DATA.X_source, DATA.X_target[:answered]]))
    y = np.concatenate([DATA.y_source, DATA.y_target[:answered]]) == "ant"
    model = LogisticRegression(C=1 / penalty, fit_intercept=False, tol=1e-10, max_iter=1000)
    return model.fit(X.astype(float), y, weights).decision_function(features(DATA.X_target))


def standardised(X):
    centred = DATA.X_source - DATA.X_source.mean(axis=0)
    return np.c_[(X - DATA.X_source.mean(axis=0)) / np.sqrt((centred**2).sum(axis=1).mean()), np.ones(len(X))]


def test_the_text_follows_equations_3_and_6():
    learner = start("paper")
    np.testing.assert_allclose(binary(learner), oracle(standardised, 0, None, 0.1), atol=2e-3)
    teach(learner, np.arange(10))
    teach(learner, np.arange(10, 16))
    n_s, n_t = 100, 6  # the first batch has joined the source
    weights = np.r_[np.full(n_s, n_t / (n_s + n_t)), np.full(n_t, n_s / (n_s + n_t))]
    np.testing.assert_allclose(binary(learner), oracle(standardised, 16, weights / weights.mean(), 0.1), atol=2e-3)


def test_the_authors_code_weighs_all_answers_from_the_second_round():
    learner = start("paper-code")
    teach(learner, np.arange(10))
    np.testing.assert_allclose(binary(learner), oracle(np.asarray, 10, None, 1e4 / 8), atol=2e-3)
    teach(learner, np.arange(10, 16))
    weights = np.r_[np.ones(90), np.full(16, 90 / 16)]
    np.testing.assert_allclose(binary(learner), oracle(np.asarray, 16, weights, 1e4 / 8), atol=2e-3)


def test_the_ablation_weighs_all_rows_alike():
    learner = start("paper-unweighted")
    teach(learner, np.arange(10))
    np.testing.assert_allclose(binary(learner), oracle(standardised, 10, None, 0.1), atol=2e-3)


@pytest.mark.parametrize("model", MODELS)
def test_yes_and_no_move_predictions_only_into_or_out_of_their_class(model):
    learner = start(model)
    before = learner.model.predict(DATA.X_target)
    for rows in np.arange(60).reshape(2, 30):
        learner.teach_binary(rows, "ant", DATA.y_target[rows] == "cat")  # against the source, so that much moves
    after = learner.model.predict(DATA.X_target)
    moved = before != after
    assert moved.any()
    assert ((before == "ant") | (after == "ant"))[moved].all()


def test_an_added_class_and_none_are_predicted_once_shown_and_not_before():
    learner, rows = start("paper"), np.arange(60)
    learner.add_class("dog")
    learner.teach_binary([0], "dog", [False])
    assert "dog" not in learner.model.predict(50 * DATA.X_target)
    truth = np.select([DATA.y_target == "ant", DATA.y_target == "cat"], ["dog", "(none)"], DATA.y_target)
    learner.teach(rows, truth[rows])
    predicted = learner.model.predict(DATA.X_target[60:])
    assert (predicted[truth[60:] == "dog"] == "dog").mean() > 0.7
    assert "(none)" in predicted


def test_it_starts_from_the_users_own_model():
    own = LogisticRegression(C=0.01).fit(DATA.X_source, DATA.y_source)
    learner = start("paper", base=own)
    np.testing.assert_allclose(learner.model.predict_proba(DATA.X_target), own.predict_proba(DATA.X_target), atol=1e-5)
    with pytest.raises(ShoreupError, match="Give a labelled source"):
        Learner(None, None, DATA.X_target, base=own, strategy="paper")


@pytest.mark.parametrize("model", MODELS)
def test_it_can_be_stored(model, tmp_path):
    learner = start(model)
    teach(learner, np.arange(10))
    save_tree(tmp_path / "model", "model", learner.predictor)
    stored = load_tree(tmp_path / "model", "model")
    np.testing.assert_array_equal(stored.predict(DATA.X_target)[1], learner.predictor.predict(DATA.X_target)[1])
