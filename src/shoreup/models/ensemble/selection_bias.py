"""Answers that are no fair sample: a list of the model's mistakes, or of one class's members.

Taken at face value, they say that the model is wrong everywhere, or that everything is of that class. Two things
prevent that. Nuisance terms in the likelihood explain a surplus of mistakes, as the intercept does in a case-control
study (Prentice and Pyke, 1979), and are left out of predictions. And where the answers have no counterexamples of
their own, some unanswered rows keep their predicted classes, as pseudo-labels.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.gaussian_process import Inputs, Prior
from shoreup.models.protocols import Representation
from shoreup.numerics.laplace import Mode, fit_mode
from shoreup.numerics.rows import softmax, top, unit


class Predictions(NamedTuple):
    """Before the answers in question."""

    classes: np.ndarray
    proba: np.ndarray

    @property
    def confidence(self) -> np.ndarray:
        return self.proba[np.arange(len(self.classes)), self.classes]

    @property
    def lead(self) -> np.ndarray:
        """Of the predicted class's logit over the next."""
        others = np.where(np.arange(self.proba.shape[1]) == self.classes[:, None], 0, self.proba)
        return np.log(self.confidence.clip(1e-9) / others.max(axis=1).clip(1e-9))

    def softened(self, doubt: float) -> np.ndarray:
        """Logits, with that much even probability mixed in."""
        return np.log(self.proba + doubt / self.proba.shape[1])

    def are_near(self, y: np.ndarray, ties_count: bool) -> bool:
        """A model that does not even have the right class among its next choices may well be wrong everywhere."""
        right = self.proba[np.arange(len(y)), y][:, None]
        ranks = (self.proba >= right).sum(axis=1) if ties_count else (self.proba > right).sum(axis=1) + 1
        return bool(np.median(ranks) <= max(3, self.proba.shape[1] / 4))


def surplus_of_mistakes(y: np.ndarray, said: Predictions, given: bool, config: Configuration) -> float:
    """From 0 to 1, by a z-test: how clearly the answers contradict the model more often than it expects.

    Mistakes that all go one way do not count, as other class shares explain them.
    """
    p = softmax(_regress(y, said.softened(config.doubt), config).logits)[np.arange(len(y)), said.classes]
    z = (p.sum() - np.count_nonzero(y == said.classes)) / np.sqrt(p @ (1 - p) + 1e-9)
    surplus = float(np.interp(z, config.surplus_ramp, (0, 1))) * said.are_near(y, ties_count=False)
    return surplus and surplus * _tell_of_the_model(y, said, given, config)


def share_of_listed_mistakes(y: np.ndarray, said: Predictions, given: bool, config: Configuration) -> float:
    """1 if no answer agrees with the model, and 0 if they do in the least share of the cases that it expects."""
    agreed, expected = np.count_nonzero(y == said.classes), said.confidence.sum()
    least = config.least_agreement[given] * (expected - np.sqrt(expected))
    if agreed >= least or not said.are_near(y, ties_count=True):
        return 0.0
    return float(1 - agreed / least) ** 2 * (_tell_of_the_model(y, said, given, config) if agreed else 1)


def _tell_of_the_model(y: np.ndarray, said: Predictions, given: bool, config: Configuration) -> float:
    """From 0 to 1: how much better a list explains the answers than a model that knows nothing of the target."""

    def log_posterior(logits: np.ndarray, terms: np.ndarray | None) -> float:
        return _regress(y, logits, config, terms).log_posterior(logits, y)

    logits = said.softened(config.doubt / 10)
    gain = log_posterior(logits, _nuisance_terms(said, config)) - log_posterior(0 * logits, None)
    return float(np.interp(gain, config.list_ramps[given], (0, 1)))


def _regress(y: np.ndarray, logits: np.ndarray, config: Configuration, terms: np.ndarray | None = None) -> Mode:
    """A logistic regression that adds to the logits an offset for each class, and any nuisance terms."""

    def covariance(a: np.ndarray) -> np.ndarray:
        offsets = np.broadcast_to(config.tested_offset * a.sum(axis=0), a.shape)
        return (
            offsets
            if terms is None
            else offsets + config.nuisance_variance * np.tensordot(np.tensordot(terms, a), terms, 1)
        )

    return fit_mode(covariance, logits, y, tolerance=1e-4)


def _nuisance_terms(said: Predictions, config: Configuration) -> np.ndarray:
    """Two changes to the predicted class's logit: one for all rows, and one that grows with that class's lead.

    The second is for a list beside the model's own questions, which lie near a boundary.
    """
    predicted = np.eye(said.proba.shape[1])[said.classes]
    return np.array([predicted, predicted * said.lead.clip(0, config.most_lead)[:, None]])


def with_nuisance(
    prior: Prior, inputs: Inputs, said: Predictions, surplus: float, config: Configuration
) -> tuple[Prior, Inputs]:
    """Append the nuisance terms. Answers that need them cannot tell how far the base is to be trusted."""
    terms = _nuisance_terms(said, config)
    variances = np.append(prior.weight_variances, [surplus * config.nuisance_variance] * len(terms))
    variances[0] *= 1 - surplus
    basis = np.concatenate([inputs.basis, terms], dtype=np.float32)
    return replace(prior, weight_variances=variances), Inputs(inputs.rows, basis)


def listed_members(y: np.ndarray, rounds: np.ndarray, said: Predictions, config: Configuration) -> np.ndarray:
    """A mask of the answers that list one class: all of them, or a first round that the model would not have asked."""
    if not np.ptp(y):
        return np.full(len(y), len(y) >= config.list_answers[0])
    first = rounds == rounds.min()
    sorted_by_class = len(np.unique(rounds)) == len(np.unique(rounds * (y.max() + 1) + y))
    is_list = first.sum() >= config.list_answers[1] and not np.ptp(y[first]) and not sorted_by_class
    return first & (is_list and np.quantile(said.lead[first], 0.75) > config.least_lead)


def choose_counterexamples(
    answered: Representation,
    said: Predictions,
    pool: Representation,
    predicted: Predictions,
    listed: int | None,
    n: int,
    config: Configuration,
) -> np.ndarray:
    """Up to n rows of the pool that the model is fairly sure of. `listed` is the answers' class, if they have one."""
    nearness = (unit(pool.features) @ unit(answered.features[: config.compared_answers]).T).max(axis=1)
    usable = nearness <= np.quantile(nearness, 1 - config.near_shares[listed is not None])
    usable = np.flatnonzero(usable & (predicted.confidence > 0.5) & (predicted.classes != listed))
    classes, weights = predicted.classes[usable], predicted.confidence[usable] ** 2
    if listed is None:  # a predicted class gets the more, the more of it was contradicted
        contradicted = np.bincount(said.classes, minlength=classes.max(initial=0) + 1)
        weights *= np.sqrt((contradicted[classes] + 0.5) / np.bincount(classes)[classes])
    priority = weights / np.random.default_rng(0).exponential(size=len(usable))
    return np.sort(usable[top(priority, n)])
