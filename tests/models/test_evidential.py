import numpy as np
import pytest
from scipy.special import entr
from scipy.stats import dirichlet

from shoreup.models.evidential import fit_head, labelled_loss, uncertainties, unlabelled_loss

LOGITS = np.random.default_rng(0).normal(size=(6, 3))
ONE_HOT = np.eye(3, dtype=bool)[np.arange(6) % 3]


def test_data_uncertainty_is_the_expected_entropy_under_the_dirichlet():
    alpha = np.exp(LOGITS[0])
    expected = entr(np.random.default_rng(0).dirichlet(alpha, 200_000)).sum(axis=1).mean()
    distribution, data = uncertainties(LOGITS[:1])
    assert data[0] == pytest.approx(expected, abs=0.003)
    assert distribution[0] == pytest.approx(entr(alpha / alpha.sum()).sum() - expected, abs=0.003)


def test_labelled_loss_is_the_log_loss_plus_the_divergence_from_a_flat_dirichlet():
    alpha = np.exp(LOGITS[0])
    divergence = dirichlet([1, 1, 1]).entropy() - dirichlet([1, *alpha[1:]]).entropy()
    assert labelled_loss(LOGITS, ONE_HOT)[0][0] == pytest.approx(-np.log(alpha[0] / alpha.sum()) + divergence / 3)


@pytest.mark.parametrize("loss", [lambda logits: labelled_loss(logits, ONE_HOT), unlabelled_loss])
def test_gradients_equal_finite_differences(loss):
    differences = [(loss(LOGITS + step)[0] - loss(LOGITS - step)[0]) / 2e-6 for step in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(loss(LOGITS)[1], np.transpose(differences), atol=1e-6)


def test_the_head_has_more_evidence_near_its_training_rows():
    y = np.arange(100) % 2
    X = np.eye(3)[y] + 0.1 * np.random.default_rng(0).normal(size=(100, 3))
    head = fit_head(X, np.eye(2, dtype=bool)[y], np.full(100, 0.01))
    assert ((X @ head).argmax(axis=1) == y).all()
    distribution = uncertainties(np.eye(3) @ head)[0]
    assert distribution[2] > 5 * distribution[:2].max()
