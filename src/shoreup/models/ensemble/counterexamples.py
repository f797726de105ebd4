"""Balance answers that are no fair sample: a list of the model's mistakes, or of one class's members.

Fitted alone, such answers would say that the model is wrong everywhere, or that everything is of that class. So
some unanswered rows keep their predicted classes, as pseudo-labels.
"""

from typing import NamedTuple

import numpy as np

from shoreup.models.protocols import Representation
from shoreup.numerics.rows import top, unit

ONE_SIDED_ANSWERS = 5
COMPARED_ANSWERS = 500
NEAR_SHARES = 0.05, 0.1  # of the rows, those closest to a listed mistake, or member, are left to follow it


class Predictions(NamedTuple):
    """Before the answers in question."""

    classes: np.ndarray
    proba: np.ndarray

    @property
    def confidence(self) -> np.ndarray:
        return self.proba[np.arange(len(self.classes)), self.classes]


def are_one_class(y: np.ndarray) -> bool:
    return len(y) >= ONE_SIDED_ANSWERS and not np.ptp(y)


def selection_bias(y: np.ndarray, predicted: Predictions, least_agreement: float) -> float:
    """1 for a list of mistakes, and 0 if the answers agree with the model in that share of the cases that it expects.

    A model that does not even have the right class among its next choices may well be wrong everywhere.
    """
    ranks = (predicted.proba >= predicted.proba[np.arange(len(y)), y][:, None]).sum(axis=1)
    agreed, expected = np.count_nonzero(y == predicted.classes), predicted.confidence.sum()
    least = least_agreement * (expected - np.sqrt(expected))
    if agreed >= least or np.median(ranks) > max(3, predicted.proba.shape[1] / 4):
        return 0.0
    return float(1 - agreed / least) ** 2


def choose_counterexamples(
    answered: Representation,
    said: Predictions,
    pool: Representation,
    predicted: Predictions,
    listed: int | None,
    n: int,
) -> np.ndarray:
    """Up to n rows of the pool that the model is fairly sure of. `listed` is the answers' class, if they have one."""
    nearness = (unit(pool.features) @ unit(answered.features[:COMPARED_ANSWERS]).T).max(axis=1)
    usable = (nearness <= np.quantile(nearness, 1 - NEAR_SHARES[listed is not None])) & (predicted.confidence > 0.5)
    usable = np.flatnonzero(usable & (predicted.classes != listed))
    classes, weights = predicted.classes[usable], predicted.confidence[usable] ** 2
    if listed is None:  # a predicted class gets the more, the more of it was contradicted
        contradicted = np.bincount(said.classes, minlength=classes.max(initial=0) + 1)
        weights *= np.sqrt((contradicted[classes] + 0.5) / np.bincount(classes)[classes])
    priority = weights / np.random.default_rng(0).exponential(size=len(usable))
    return np.sort(usable[top(priority, n)])
