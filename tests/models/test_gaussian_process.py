"""The correction's Gaussian process, against refitting and against data of a known kind."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import softmax
from sklearn.gaussian_process.kernels import Matern

from shoreup.models.ensemble import inference
from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.gaussian_process import ROBUST, TRUSTING, Inputs, Prior
from shoreup.models.ensemble.inference import fit_posterior
from shoreup.models.ensemble.kernels import Kernel
from shoreup.models.protocols import Representation
from shoreup.numerics.rows import unit

KERNELS = Kernel("first", "exponential", 0, 6), Kernel("second", "exponential", 6, 12)
FIXED = Configuration(evidence_steps=0, temperature=1, temperature_spread=0)


def problem(n, n_classes=3, noise=0.0):
    """Only the first view says anything about the class. There is one expert, and it says nothing."""
    rng = np.random.default_rng(0)
    Z = np.hstack([unit(rng.normal(size=(n, 6))), unit(rng.normal(size=(n, 6)))]).astype(np.float32)
    y = (Z[:, :n_classes] + noise * rng.gumbel(size=(n, n_classes))).argmax(axis=1)
    return Inputs(Representation.plain(Z, np.zeros((n, n_classes))), np.zeros((2, n, n_classes), np.float32)), y


def prior(amplitude=50.0):
    return Prior(KERNELS, np.full(2, amplitude), 0.04, np.ones(2))


def test_the_matern_kernel_is_scikit_learns():
    rows = problem(20)[0].rows
    expected = Matern(np.sqrt(3), nu=1.5)(rows.features)
    np.testing.assert_allclose(Kernel("", "matern", 0, 12)(rows, rows), expected, atol=1e-4)


@pytest.mark.parametrize("form", ["exponential", "matern", "linear", "leaves", "constant"])
def test_a_kernels_product_is_that_of_its_matrix(form):
    rng = np.random.default_rng(0)
    rows = replace(problem(30)[0].rows, leaves=rng.integers(3, size=(30, 5), dtype=np.int32) + 20_000 * np.arange(5))
    kernel, values = Kernel("", form, 0, 100_000), rng.normal(size=(20, 3)).astype(np.float32)
    expected = kernel(rows[20:], rows[:20]) @ values
    for n in 1, 10:
        found = kernel.times(rows[20 : 20 + n], rows[:20], kernel.condense(rows[:20], values))
        np.testing.assert_allclose(found + np.zeros((n, 3)), expected[:n], atol=1e-5)
        np.testing.assert_allclose(kernel(rows[20 : 20 + n], rows[:20]) @ values, expected[:n], atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_held_out_logits_agree_with_refitting(n_classes):
    inputs, y = problem(50, n_classes, noise=0.2)
    posterior, held_out = fit_posterior(prior(3), inputs, y, FIXED)
    refitted = []
    for row in range(50):
        rest = np.arange(50) != row
        refitted.append(fit_posterior(prior(3), inputs.take(rest), y[rest], FIXED)[0].logits(inputs, TRUSTING)[row])
    assert abs(held_out - refitted).mean() < 0.35 * abs(posterior.logits(inputs, TRUSTING) - refitted).mean()


@pytest.mark.parametrize("amplitude", [0.3, 3, 60])
def test_the_evidence_is_close_to_laplaces_with_the_whole_hessian(amplitude):
    (inputs, y), chosen = problem(40, 5, noise=1), prior(amplitude)
    answers = inference._Problem(inputs, y, None, Configuration())
    a, f = answers.solve(chosen, tolerance=1e-6)
    proba, K = (
        softmax(f, axis=1),
        np.kron(chosen.kernel(inputs.rows, inputs.rows) + chosen.noise * np.eye(40), np.eye(5)),
    )
    hessian = block_diag(*(np.diag(p) - np.outer(p, p) for p in proba))
    exact = np.log(proba[range(40), y]).sum() - (np.vdot(a, f) + np.linalg.slogdet(np.eye(200) + K @ hessian)[1]) / 2
    assert answers.log_evidence(chosen) == pytest.approx(exact, rel=0.08)


def test_the_answers_find_the_view_that_matters():
    first, second = fit_posterior(prior(), *problem(150), Configuration())[0].prior.amplitudes
    assert first > 4 * second


def test_the_answers_find_the_expert_that_is_right():
    inputs, y = problem(60)
    inputs.basis[1] = 4 * np.eye(3)[y]
    assert fit_posterior(prior(1), inputs, y, Configuration())[0].weights[ROBUST, 1] > 0.7


def test_fitting_the_hardest_of_many_answers_is_close_to_fitting_all():
    inputs, y = problem(1500)

    def predicted(config):
        posterior = fit_posterior(prior(), inputs.take(slice(1000)), y[:1000], config)[0]
        return len(posterior.support), posterior.logits(inputs.take(slice(1000, None))).argmax(axis=1)

    every, exact = predicted(FIXED)
    few, bounded = predicted(replace(FIXED, most_answers=450))
    assert (few, every) == (450, 1000)
    assert np.mean(bounded == exact) > 0.97


def test_an_answer_that_its_neighbours_contradict_is_discounted():
    inputs, y = problem(200, 2)
    y[wrong := (inputs.rows.features[:, 0] - inputs.rows.features[:, 1]).argmax()] = 1
    coefficients = fit_posterior(prior(), inputs, y, Configuration())[0].coefficients[:, wrong, 1]
    assert 0 < coefficients[ROBUST] < coefficients[TRUSTING] / 3
