"""The evidential head of DUC (Xie, Li, Zhang and Liu, 2023): a linear layer whose outputs are a Dirichlet's log α."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma, entr, gammaln

from shoreup.numerics.logistic import times

DISTRIBUTION_WEIGHT = 1.0  # β
DATA_WEIGHT = 0.05  # λ
WEIGHT_DECAY = 1e-4
LARGEST_LOGIT = 20.0
STEPS = 30


def uncertainties(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """U_dis, the doubt that comes from a lack of evidence, and U_data, the doubt that more evidence would leave."""
    alpha, total = _evidence(logits)
    data = (alpha / total * (digamma(total + 1) - digamma(alpha + 1))).sum(axis=1)
    return entr(alpha / total).sum(axis=1) - data, data


def labelled_loss(logits: np.ndarray, one_hot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's negative log-likelihood plus its penalty on evidence for wrong classes, and the gradient."""
    alpha, total = _evidence(logits)
    k = logits.shape[1]
    wrong = np.where(one_hot, 1.0, alpha)
    mass = wrong.sum(axis=1, keepdims=True)
    divergence = gammaln(mass[:, 0]) - gammaln(k)
    divergence += ((wrong - 1) * (digamma(wrong) - digamma(mass)) - gammaln(wrong)).sum(axis=1)
    slope = (wrong - 1) * _trigamma(wrong) - (mass - k) * _trigamma(mass)
    loss = np.log(total[:, 0] / alpha[one_hot]) + divergence / k
    return loss, alpha / total - one_hot + np.where(one_hot, 0, alpha * slope / k)


def unlabelled_loss(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's β·U_dis + λ·U_data, and the gradient."""
    alpha, total = _evidence(logits)
    p = alpha / total
    distribution, data = uncertainties(logits)
    entropy_slope = entr(p) - p * (distribution + data)[:, None]
    gaps = digamma(total + 1) - digamma(alpha + 1) - data[:, None]
    data_slope = p * (gaps + total * _trigamma(total + 1) - alpha * _trigamma(alpha + 1))
    loss = DISTRIBUTION_WEIGHT * distribution + DATA_WEIGHT * data
    return loss, DISTRIBUTION_WEIGHT * (entropy_slope - data_slope) + DATA_WEIGHT * data_slope


def fit_head(X: np.ndarray, one_hot: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Minimise the weighted losses. The first rows of X have the labels `one_hot`, and the rest have none."""
    shape, n = (X.shape[1], one_hot.shape[1]), len(one_hot)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logits = times(X, flat.reshape(shape))
        parts = zip(labelled_loss(logits[:n], one_hot), unlabelled_loss(logits[n:]), strict=True)
        loss, slope = map(np.concatenate, parts)
        gradient = times(X.T, weights[:, None] * slope * (abs(logits) < LARGEST_LOGIT))
        return weights @ loss + WEIGHT_DECAY / 2 * flat @ flat, gradient.ravel() + WEIGHT_DECAY * flat

    start = np.zeros(shape).ravel()
    return minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x.reshape(shape)


def _evidence(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    alpha = np.exp(logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT))
    return alpha, alpha.sum(axis=1, keepdims=True)


def _trigamma(x: np.ndarray) -> np.ndarray:
    """Six steps of the recurrence, then the asymptotic series. SciPy's is the larger part of a fit's time."""
    far = 1 / (x + 6)
    series = far + far**2 * (1 / 2 + far * (1 / 6 - far**2 * (1 / 30 - far**2 / 42)))
    return series + sum(1 / (x + step) ** 2 for step in range(6))
