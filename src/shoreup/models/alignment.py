"""Fit the default base, from the source and the unlabelled target. docs/method.md explains each step."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from shoreup.models.aligned import AlignedBase, Features, blend, on_sphere
from shoreup.models.protocols import Domains
from shoreup.models.scaling import choose_scaling
from shoreup.numerics.geometry import neighbours, shrunk_power
from shoreup.numerics.rows import softmax, thin, unit

DIMENSIONS = 1024
ANCHORS = 2048
STATISTICS_ROWS = 4096  # of each domain, for scales and covariances
TRAINING_ROWS = 50_000
WHITENING = 0.35  # each component is divided by this power of its singular value
NEIGHBOUR_WEIGHT = 0.04
CLASS_MEANS_SHARE = 0.3  # of the source model; the rest is a logistic regression


def fit(domains: Domains) -> AlignedBase:
    rng = np.random.default_rng(domains.seed)
    kept = rng.permutation(thin(domains.y_source, TRAINING_ROWS, rng))
    source, y, target = domains.X_source[kept], domains.y_source[kept], domains.X_target[:STATISTICS_ROWS]
    labelled = (source, y) if len(y) or domains.given_proba is None else (target, domains.given_proba.argmax(axis=1))
    scaling = choose_scaling(np.vstack([source[:STATISTICS_ROWS], target]), *labelled)

    S, T = scaling(source), scaling(target)
    source_centre = S.sum(axis=0) / max(len(S), 1)
    centre = T.mean(axis=0)
    S, T = S - source_centre, T - centre
    projection = _whitening(np.vstack([S[:STATISTICS_ROWS], T]), domains.seed)
    projection = projection @ _shrink_lookalike_differences(unit(T[:ANCHORS] @ projection))
    S, T = S @ projection, T @ projection

    lift = _lift(np.vstack([S[:STATISTICS_ROWS], T]))
    anchors = on_sphere(T[:ANCHORS], lift)
    n_neighbours = min(int(np.clip(len(anchors) / domains.n_classes / 6, 3, 50)), len(anchors) - 1)
    near, pulls = NEIGHBOUR_WEIGHT * neighbours(anchors, anchors, n_neighbours), anchors
    for _ in range(3):
        pulls = unit(blend(anchors, near, pulls))
    features = Features(scaling, centre, projection, lift, anchors, n_neighbours, NEIGHBOUR_WEIGHT, pulls)
    if domains.given_proba is not None:
        weights = np.zeros((anchors.shape[1], domains.n_classes), dtype=np.float32)
        return AlignedBase(features, weights, weights[0], None)
    S = _match_target(S, y, T, (centre - source_centre) @ projection, lift)
    weights, bias = _source_model(on_sphere(S, lift), y, anchors)
    own = beliefs = softmax(unit(blend(anchors, near, pulls)) @ weights + bias)
    for _ in range(10):
        beliefs = blend(own, near, beliefs)
    return AlignedBase(features, weights, bias, beliefs)


def _whitening(X: np.ndarray, seed: int) -> np.ndarray:
    _, values, vectors = randomized_svd(X, min(DIMENSIONS, *X.shape), n_iter=1, random_state=seed)
    values = np.maximum(values / max(values[0], 1e-20), 1e-3)
    return vectors.T / values**WHITENING


def _shrink_lookalike_differences(Z: np.ndarray) -> np.ndarray:
    """Neighbours mostly share a class, so the directions in which they differ mostly do not matter."""
    rows, columns = neighbours(Z, Z, min(6, len(Z) - 1)).nonzero()
    return shrunk_power(Z[rows] - Z[columns], 0.5, -0.5)


def _lift(Z: np.ndarray) -> float:
    """The rows' usual length if they fill up to 4 dimensions, and ever less as they fill more."""
    scatter = (Z.T @ Z).astype(float) / len(Z)
    if not scatter.any():
        return 1.0
    dimensions = np.trace(scatter) ** 2 / (scatter**2).sum()
    return float(np.sqrt(np.trace(scatter)) * min(1, 4 / dimensions))


def _class_means(S: np.ndarray, y: np.ndarray) -> np.ndarray:
    counts = np.bincount(y)
    return np.array([rows.mean(axis=0) for rows in np.split(S[np.argsort(y, kind="stable")], counts.cumsum()[:-1])])


def _class_shares(means: np.ndarray, T: np.ndarray, unshifted: np.ndarray, lift: float) -> np.ndarray:
    """The class shares at which the source's class means, moved as one, best fit the centred target.

    The target's mean may differ because it is shifted, or because its shares do, so the search starts from both.
    """
    fits = []
    for centre in (means.mean(axis=0), unshifted):
        for _ in range(3):
            nearest = (on_sphere(T, lift) @ on_sphere(means - centre, lift).T).argmax(axis=1)
            shares = np.bincount(nearest, minlength=len(means)) / len(T)
            centre = (shares @ means).astype(np.float32)
        fits.append((((T - (means - centre)[nearest]) ** 2).sum(), shares))
    return min(fits, key=lambda fit: fit[0])[1]


def _match_target(S: np.ndarray, y: np.ndarray, T: np.ndarray, unshifted: np.ndarray, lift: float) -> np.ndarray:
    """Move the source to the target's mean and towards its covariance, at the target's likely class shares."""
    means = _class_means(S, y)
    shares = _class_shares(means, T, unshifted, lift)
    S = S - (shares @ means).astype(np.float32)
    weights = np.sqrt(shares / np.bincount(y)).astype(np.float32)[y]
    return S @ (shrunk_power(S * weights[:, None], 0.4, -0.5) @ shrunk_power(T, 0.4, 0.5))


def _source_model(S: np.ndarray, y: np.ndarray, T: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression tells fine classes apart, and class means stand a shift better. Blend the two."""
    with warnings.catch_warnings(action="ignore"):  # of few rows to a class, or a last digit that has not settled
        model = LogisticRegression(C=10, class_weight="balanced", max_iter=100).fit(S, y)
    weights, bias = model.coef_.T, model.intercept_
    if len(bias) == 1:
        weights, bias = weights * [-0.5, 0.5], bias * [-0.5, 0.5]
    means = unit(_class_means(S, y)).T
    spread, means_spread = (np.sqrt((T @ W).var(axis=1).mean()) for W in (weights, means))
    weights = (1 - CLASS_MEANS_SHARE) * weights + CLASS_MEANS_SHARE * means * spread / max(means_spread, 1e-9)
    return weights.astype(np.float32), ((1 - CLASS_MEANS_SHARE) * bias).astype(np.float32)
