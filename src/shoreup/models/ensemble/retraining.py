"""Boosted trees that are fitted anew on a table's answers and a sample of its source, and mixed in as far as they help.

The frozen experts and the kernels know only the columns that mattered in the source. These can find others.
"""

from dataclasses import dataclass

import numpy as np

from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.gaussian_process import Prior
from shoreup.numerics.forests import Trees
from shoreup.numerics.rows import log_softmax, softmax

SHARES, LOG_SCALES = np.linspace(0, 1, 11), np.linspace(-0.75, 0.75, 7)


@dataclass(frozen=True)
class Retrained:
    trees: Trees
    start: int  # of the features that are the table's columns
    stop: int
    weights: tuple[float, float]  # of the Gaussian process's log-probabilities, and of the trees'
    smoothing: float  # added to the trees' probabilities

    def mixed(self, features: np.ndarray, log_proba: np.ndarray) -> np.ndarray:
        logits = self.trees.total(self.trees.leaves(features[:, self.start : self.stop]))
        return log_softmax(self.weights[0] * log_proba + self.weights[1] * np.log(softmax(logits) + self.smoothing))

    @property
    def share(self) -> float:
        return self.weights[1] / sum(self.weights)


def retrain(
    source: tuple[np.ndarray, np.ndarray],
    answers: tuple[np.ndarray, np.ndarray],
    held_out: np.ndarray,
    prior: Prior,
    config: Configuration,
) -> Retrained | None:
    """Each side is features and classes. `held_out` has the Gaussian process's log-probabilities of the answers.

    Trees without a third of the answers are judged on that third. None if they do not earn a weight.
    """
    from shoreup.models.ensemble.source_models import as_trees, grow_weighted  # scikit-learn is slow to import

    columns = next(kernel for kernel in prior.kernels if kernel.form == "linear")
    X, y = (np.concatenate(sides) for sides in zip(source, answers, strict=True))
    X, n, n_classes = X[:, columns.start : columns.stop], len(source[1]), held_out.shape[1]
    weights = np.where(np.arange(len(y)) < n, 1, np.clip(n / len(held_out), 1, config.most_answer_weight))
    held = np.append(np.zeros(n, bool), np.random.default_rng(0).permutation(len(held_out)) % 3 == 0)
    trial = grow_weighted(X[~held], y[~held], weights[~held], n_classes, config.retraining_rounds)
    logits = trial.predict(X[held], raw_score=True, num_threads=1)
    logits = logits if n_classes > 2 else np.outer(logits, [-0.5, 0.5])
    tried = np.log(softmax(logits) + config.retraining_smoothing)
    old, new = _weights(held_out[held[n:]], tried, y[held], config).tolist()
    if new < config.least_retrained_weight + config.retraining_caution / len(held_out):
        return None
    trees = as_trees(grow_weighted(X, y, weights, n_classes, config.retraining_rounds))
    return Retrained(trees, columns.start, columns.stop, (old, new), config.retraining_smoothing)


def _weights(log_proba: np.ndarray, tree_log_proba: np.ndarray, y: np.ndarray, config: Configuration) -> np.ndarray:
    """Of both: their posterior means, over the trees' share and a temperature. Half the prior is on a share of 0."""
    share, log_scale = (grid.ravel() for grid in np.meshgrid(SHARES, LOG_SCALES))
    weights = np.exp(log_scale)[:, None] * np.column_stack([1 - share, share])
    fits = [log_softmax(a * log_proba + b * tree_log_proba)[np.arange(len(y)), y].sum() for a, b in weights]
    prior = np.exp(-((share**2 + log_scale**2) / config.retraining_spread**2) / 2)
    prior[share == 0] *= prior[share > 0].sum() / prior[share == 0].sum()
    return np.average(weights, axis=0, weights=prior * np.exp(fits - np.max(fits)))
