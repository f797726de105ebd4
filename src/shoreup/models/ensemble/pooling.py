"""Weigh the experts before any answer: as the source would where the target is like it, and else robustly."""

import numpy as np
from scipy.optimize import minimize_scalar

from shoreup.models.ensemble.base import Pooling, expert_logits, weighted_sum
from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.experts import Encoding, Linear, ViewModel
from shoreup.models.ensemble.validation import Key, Validation
from shoreup.numerics.geometry import nearest_others
from shoreup.numerics.rows import softmax, unit

KINDS = {
    "aligned": "aligned linear model",
    "linear": "linear model",
    "forest": "extra trees",
    "boosting": "boosted trees",
    "names": "class names",
}
USUAL_SPREAD = 2.0  # of calibrated logits under a shift
PRESENT_SHARE = 0.5  # of an even share; a class with less may be absent
NEIGHBOURS = 5


def fit_pooling(
    views: tuple[ViewModel, ...],
    encodings: list[Encoding],
    validation: Validation,
    n_classes: int,
    config: Configuration,
) -> Pooling:
    keys = [(view, kind) for view, one in enumerate(encodings) for kind in one.logits]
    if not keys:
        return Pooling((), None, np.empty(0, np.float32), np.empty(0, np.float32), np.zeros(n_classes, np.float32), 0.0)
    names = [f"{KINDS[kind]} on {views[view].name}" for view, kind in keys]
    calm, distrust = np.array([validation.weights.get(key, 0) for key in keys]), validation.distrust
    L, features = expert_logits(encodings, None, n_classes), np.hstack([one.aligned for one in encodings])
    robust, distilled = _unit_spread(L, _robust_weights(views, keys, L, validation, config)), None
    if distrust and (len(views) > 1 or views[0].table is None):
        distilled = _distil(features, softmax(USUAL_SPREAD * weighted_sum(L, robust)), config.distillation_penalty)
        L = expert_logits(encodings, distilled, n_classes)
        names, calm = [*names, "self-training"], np.append(calm, 0)
        robust = _unit_spread(L, np.append(robust, min(config.distillation_weight * len(views), 1) / _spreads(L)[-1]))
    if distrust:
        error_factor = config.error_factors[len(views) > 1]
        guess = _inverse_temperature(weighted_sum(L, robust), encodings[0].logits, unit(features), error_factor)
        robust *= min(guess, validation.spread)
    weights = (1 - distrust) * calm + distrust * robust
    scales = _spreads(weighted_sum(L, weights)[:, None]) / _spreads(L)
    bias = np.zeros(n_classes) + (1 - distrust**2) * validation.bias
    scales, weights, bias = (array.astype(np.float32) for array in (scales, weights / scales, bias))
    return Pooling(tuple(names), distilled, scales, weights, bias, distrust)


def _spreads(L: np.ndarray) -> np.ndarray:
    """The root mean square of each expert's centred logits."""
    return np.sqrt(np.einsum("nec,nec->e", L, L, dtype=float) / (L.shape[0] * L.shape[2])).clip(1e-6)


def _unit_spread(L: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights / _spreads(weighted_sum(L, weights)[:, None])


def _robust_weights(
    views: tuple[ViewModel, ...], keys: list[Key], L: np.ndarray, validation: Validation, config: Configuration
) -> np.ndarray:
    """Under a shift the source hardly ranks the experts, so each kind has its usual weight, at equal spreads.

    But a linear model that cannot fit a table's source will not fit its target.
    """
    spreads, (main, first) = _spreads(L), keys[0]
    correlation = np.einsum("nec,nc->e", L, L[:, 0]).clip(0) / (L.shape[0] * L.shape[2] * spreads * spreads[0])
    in_table = dict(zip(("linear", "forest", "boosting"), config.table_weights, strict=True))
    names = 1.0 if first == "names" else config.names_weight * validation.names_skill
    elsewhere = {"linear": config.linear_weight, "names": names}
    usual = np.array([(elsewhere if views[view].table is None else in_table).get(kind, 1.0) for view, kind in keys])
    usual *= np.array([validation.skills.get(key, 1) for key in keys]) ** config.skill_power
    return usual * np.where([view == main for view, _ in keys], 1, correlation**config.correlation_power) / spreads


def _distil(features: np.ndarray, proba: np.ndarray, penalty: float) -> Linear:
    """A ridge regression on the pool's own beliefs: what one view knows of an item spreads to its like in another.

    Each class's scores get the same spread, or those that the pool already neglects would lose still more. A
    class that may be absent gets less, so as not to invent it.
    """
    centre = features.mean(axis=0)
    X = features - centre
    gram = X.T @ X
    gram[np.diag_indices_from(gram)] += penalty * np.trace(gram) / len(gram) + 1e-9
    weights = np.linalg.solve(gram, X.T @ proba.astype(np.float32))
    present = (proba.mean(axis=0) * proba.shape[1] / PRESENT_SHARE).clip(max=1)
    weights *= (present / (X @ weights).std(axis=0).clip(1e-4)).astype(np.float32)
    return Linear(weights, -centre @ weights)


def _inverse_temperature(
    logits: np.ndarray, main: dict[str, np.ndarray], features: np.ndarray, error_factor: float
) -> float:
    """The factor at which the mean confidence meets a guess at the accuracy.

    The guess is the mean of how often neighbours get the same class, how often the aligned and the plain linear model
    agree (Baek et al., 2022), and the confidence at the usual spread.
    """

    def confidence(factor: float) -> float:
        return float(softmax(factor * logits).max(axis=1).mean())

    predicted, near = logits.argmax(axis=1), nearest_others(features, np.arange(len(features)), NEIGHBOURS)
    guesses = [(predicted[near] == predicted[:, None]).mean(), confidence(USUAL_SPREAD)]
    if "linear" in main:
        guesses.append((main["aligned"].argmax(axis=1) == main["linear"].argmax(axis=1)).mean())
    accuracy = 1 - error_factor * (1 - np.mean(guesses))
    bounds = USUAL_SPREAD / 4, USUAL_SPREAD * 3
    return float(minimize_scalar(lambda factor: abs(confidence(factor) - accuracy), bounds=bounds).x)
