"""How the target differs from the source: in its class shares alone, or in what the classes look like."""

import numpy as np
from scipy.sparse import vstack
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.utils.extmath import randomized_svd

from shoreup.models.views import Matrix
from shoreup.numerics.rows import softmax

ROWS = 1500  # of each domain
DIMENSIONS = 64
AUC_RAMP = 0.55, 0.7
NOVELTY_RAMP = 0.02, 0.08  # shares of the target that lie where hardly any of the source does
SOURCE_TAIL = 0.02
PSEUDO_COUNT = 0.5


def label_shift(target_logits: np.ndarray, source_shares: np.ndarray) -> np.ndarray:
    """The log of each class's share of the target over its share of the source, by Saerens et al.'s (2002) EM.

    It shrinks to 0, in the manner of James and Stein, unless the new shares explain the target clearly better.
    """
    likelihood, shares = softmax(target_logits.astype(float)) / source_shares, source_shares
    for _ in range(200):
        counts = shares * ((1 / (likelihood @ shares)) @ likelihood) + PSEUDO_COUNT
        shares = counts / counts.sum()
    gain = np.log(likelihood @ shares).sum()
    return max(0.0, 1 - 1.5 * (len(shares) - 1) / max(gain, 1e-9)) * np.log(shares / source_shares)


def conditional_shift(source: Matrix, weights: np.ndarray, target: Matrix, seed: int) -> float:
    """From 0 to 1: how well a forest tells the target from the source, once `weights` give both the same shares.

    The area under its ROC curve shows a shift of everything, and its tail a shift of a part. Rows are in random order.
    """
    kept = np.sort(np.argsort(-weights / np.random.default_rng(seed).exponential(size=len(weights)))[:ROWS])
    if len(kept) < len(weights):  # priority sampling: a row that was lucky to be kept stands for more
        weights = np.maximum(weights, np.quantile(weights, 1 - ROWS / len(weights)) if weights.std() else 0)
    sparse, weights, n = not isinstance(target, np.ndarray), weights[kept], len(kept)
    X = (vstack if sparse else np.vstack)([source[kept], target[:ROWS]])
    if sparse or X.shape[1] > 2 * DIMENSIONS:
        X = X @ randomized_svd(X if sparse else X - X.mean(axis=0), DIMENSIONS, n_iter=1, random_state=seed)[2].T
    is_target, m = np.arange(len(X)) >= n, len(X) - n
    weights = np.concatenate([weights * m / weights.sum(), np.ones(m)])
    forest = RandomForestClassifier(40, min_samples_leaf=5, random_state=seed)
    score = np.empty(len(X))
    for half in (even := np.arange(len(X)) % 2 == 0), ~even:
        score[~half] = forest.fit(X[half], is_target[half], weights[half]).predict_proba(X[~half])[:, 1]
    effective = 1 / (((weights[:n] / m) ** 2).sum() + 1 / m)
    auc = roc_auc_score(is_target, score, sample_weight=weights)
    tail = np.quantile(score[:n], 1 - SOURCE_TAIL, weights=weights[:n], method="inverted_cdf")
    novel = (score[n:] > tail).mean() - SOURCE_TAIL - 2 * np.sqrt(SOURCE_TAIL / effective)
    return float(max(np.interp(auc, AUC_RAMP, (0, 1)), np.interp(novel, NOVELTY_RAMP, (0, 1))))
