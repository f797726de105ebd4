"""The experts as arrays, against the libraries that fitted them."""

import lightgbm
import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.tree import ExtraTreeClassifier

from shoreup.models.ensemble import source_models
from shoreup.models.ensemble.shift import conditional_shift, label_shift
from shoreup.models.ensemble.validation import stacking_weights
from shoreup.numerics.forests import round_down

RNG = np.random.default_rng(0)


def table(n_classes):
    X, y = make_classification(600, 10, n_informative=5, n_classes=n_classes, random_state=0)
    return X[:400].astype(np.float32), y[:400], X[400:].astype(np.float32)


def test_a_forest_predicts_as_scikit_learns_trees(monkeypatch):
    (X, y, new), expected, fit = table(3), [], ExtraTreeClassifier.fit

    def recording(tree, *args, **options):
        expected.append(fit(tree, *args, **options).predict_proba(new))
        return tree

    monkeypatch.setattr(ExtraTreeClassifier, "fit", recording)
    trees = source_models.fit_forest(X, y, 0, 7).trees
    np.testing.assert_allclose(trees.total(trees.leaves(new)), np.sum(expected, axis=0), atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_boosted_trees_predict_as_lightgbm(n_classes, monkeypatch):
    (X, y, new), boosters, train = table(n_classes), [], lightgbm.train
    monkeypatch.setattr(lightgbm, "train", lambda *args: boosters.append(train(*args)) or boosters[0])
    trees = source_models.fit_boosting(X, y, 40, 0).trees
    expected = boosters[0].predict(new).reshape(len(new), -1)
    found = softmax(trees.total(trees.leaves(new)), axis=1)
    assert expected.std() > 0.1
    np.testing.assert_allclose(found[:, -expected.shape[1] :], expected, atol=1e-5)


def test_rounding_a_threshold_moves_no_row_across_it():
    values = RNG.normal(size=1000).astype(np.float32)
    thresholds = values + RNG.normal(size=1000) * 1e-9
    np.testing.assert_array_equal(values > round_down(thresholds), values > thresholds)


def test_counts_are_weighted_as_by_tf_idf():
    counts = csr_array(RNG.poisson(0.5, size=(60, 30)).astype(np.float32))
    terms = source_models.fit_terms(counts[:20], counts[20:], 5, 0)
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    np.testing.assert_allclose(terms.weighted(counts).toarray(), expected.toarray(), atol=1e-6)


def test_stacking_finds_the_weights_that_made_the_labels():
    logits = RNG.normal(size=(3, 5000, 4))
    y = (2 * logits[0] + 0.5 * logits[2] + RNG.gumbel(size=(5000, 4))).argmax(axis=1)
    np.testing.assert_allclose(stacking_weights(logits, np.zeros(4), y), [2, 0, 0.5, 0], atol=0.1)


@pytest.mark.parametrize("share", [0.01, 0.5, 0.8])
def test_class_shares_are_recovered_from_calibrated_logits(share):
    member = RNG.random(20_000) < share
    x = RNG.normal(size=len(member)) + np.where(member, 1.5, -1.5)
    change = label_shift(np.outer(3 * x, [-0.5, 0.5]), np.full(2, 0.5))
    assert 0.5 * np.exp(change[1]) == pytest.approx(share, rel=0.2)
    assert change.any() == (share != 0.5)


@pytest.mark.parametrize(("moved", "least", "most"), [(0, 0, 0.1), (0.15, 0.9, 1), (1, 0.9, 1)])
def test_a_shift_of_all_or_of_a_part_is_seen(moved, least, most):
    source, target = RNG.normal(size=(2, 1500, 6))
    target[RNG.random(1500) < moved, 0] += 5
    assert least <= conditional_shift(source, np.ones(1500), target, 0) <= most
