"""Fit one view's aligned features and expert, from the source and the unlabelled target."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from shoreup.models.aligned import AlignedBase, Features, blend, on_sphere
from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.source_models import fit_linear
from shoreup.models.scaling import choose_scaling
from shoreup.numerics.geometry import neighbours, shrunk_power
from shoreup.numerics.rows import softmax, thin, unit

DIMENSIONS = 1024
ANCHORS = 2048
STATISTICS_ROWS = 4096  # of each domain, for scales and covariances
TRAINING_ROWS = 50_000


class Alignment:
    """The rows of both domains are in random order. With no source, `guess` has a class for each target row."""

    def __init__(
        self,
        source: np.ndarray,
        y: np.ndarray,
        target: np.ndarray,
        guess: np.ndarray,
        n_classes: int,
        config: Configuration,
        seed: int,
    ) -> None:
        self._rows = thin(y, TRAINING_ROWS, np.random.default_rng(seed))
        source, self._y = source[self._rows], y[self._rows]
        labelled = (source, self._y) if len(y) else (target, guess)
        scaling = choose_scaling(np.vstack([source[:STATISTICS_ROWS], target]), *labelled)

        S, T = scaling(source), scaling(target)
        source_centre, centre = S.sum(axis=0) / max(len(S), 1), T.mean(axis=0)
        S, T = S - source_centre, T - centre
        projection = _whitening(np.vstack([S[:STATISTICS_ROWS], T]), config.whitening, seed)
        projection = projection @ _shrink_neighbour_differences(unit(T[:ANCHORS] @ projection))
        self._S, self._T, self._unshifted = S @ projection, T @ projection, (centre - source_centre) @ projection

        bias_feature = _bias_feature(np.vstack([self._S[:STATISTICS_ROWS], self._T]))
        anchors = smoothed = on_sphere(self._T[:ANCHORS], bias_feature)
        k, weight = min(int(np.clip(len(anchors) / n_classes / 6, 3, 50)), len(anchors) - 1), config.neighbour_weight
        self._near = weight * neighbours(anchors, anchors, k)
        for _ in range(3):
            smoothed = unit(blend(anchors, self._near, smoothed))
        self.features = Features(scaling, centre, projection, bias_feature, anchors, k, weight, smoothed)
        self._n_classes, self._class_means_share = n_classes, config.class_means_share

    def base(self, fold: slice) -> AlignedBase:
        """With a source model that has not seen the rows of the fold."""
        features, anchors = self.features, self.features.anchors
        kept = (self._rows < (fold.start or 0)) | (self._rows >= fold.stop)
        if not kept.any():
            weights = np.zeros((anchors.shape[1], self._n_classes), dtype=np.float32)
            return AlignedBase(features, weights, weights[0], None)
        kept[np.unique(self._y, return_index=True)[1][np.bincount(self._y, kept) == 0]] = True
        y = self._y[kept]
        S = _match_target(self._S[kept], y, self._T, self._unshifted, features.bias_feature)
        weights, bias = _source_model(on_sphere(S, features.bias_feature), y, anchors, self._class_means_share)
        own = beliefs = softmax(unit(blend(anchors, self._near, features.smoothed_anchors)) @ weights + bias)
        for _ in range(10):
            beliefs = blend(own, self._near, beliefs)
        return AlignedBase(features, weights, bias, beliefs)


def _whitening(X: np.ndarray, power: float, seed: int) -> np.ndarray:
    _, values, vectors = randomized_svd(X, min(DIMENSIONS, *X.shape), n_iter=1, random_state=seed)
    values = np.maximum(values / max(values[0], 1e-20), 1e-3)
    return vectors.T / values**power


def _shrink_neighbour_differences(Z: np.ndarray) -> np.ndarray:
    """Neighbours mostly share a class, so the directions in which they differ mostly do not matter."""
    rows, columns = neighbours(Z, Z, min(6, len(Z) - 1)).nonzero()
    return shrunk_power(Z[rows] - Z[columns], 0.5, -0.5)


def _bias_feature(Z: np.ndarray) -> float:
    """The rows' usual length if they fill up to 4 dimensions, and ever less as they fill more."""
    scatter = (Z.T @ Z).astype(float) / len(Z)
    if not scatter.any():
        return 1.0
    dimensions = np.trace(scatter) ** 2 / (scatter**2).sum()
    return float(np.sqrt(np.trace(scatter)) * min(1, 4 / dimensions))


def _class_means(S: np.ndarray, y: np.ndarray) -> np.ndarray:
    counts = np.bincount(y)
    return np.array([rows.mean(axis=0) for rows in np.split(S[np.argsort(y, kind="stable")], counts.cumsum()[:-1])])


def _class_shares(means: np.ndarray, T: np.ndarray, unshifted: np.ndarray, bias_feature: float) -> np.ndarray:
    """The class shares at which the source's class means, moved as one, best fit the centred target.

    The target's mean may differ because it is shifted, or because its shares do, so the search starts from both.
    """
    fits = []
    for centre in (means.mean(axis=0), unshifted):
        for _ in range(3):
            nearest = (on_sphere(T, bias_feature) @ on_sphere(means - centre, bias_feature).T).argmax(axis=1)
            shares = np.bincount(nearest, minlength=len(means)) / len(T)
            centre = (shares @ means).astype(np.float32)
        fits.append((((T - (means - centre)[nearest]) ** 2).sum(), shares))
    return min(fits, key=lambda fit: fit[0])[1]


def _match_target(
    S: np.ndarray, y: np.ndarray, T: np.ndarray, unshifted: np.ndarray, bias_feature: float
) -> np.ndarray:
    """Move the source to the target's mean and towards its covariance, at the target's likely class shares."""
    means = _class_means(S, y)
    shares = _class_shares(means, T, unshifted, bias_feature)
    S = S - (shares @ means).astype(np.float32)
    weights = np.sqrt(shares / np.bincount(y)).astype(np.float32)[y]
    return S @ (shrunk_power(S * weights[:, None], 0.4, -0.5) @ shrunk_power(T, 0.4, 0.5))


def _source_model(S: np.ndarray, y: np.ndarray, T: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression tells fine classes apart, and class means stand a shift better. Blend the two."""
    linear = fit_linear(S, y, 10, class_weight="balanced")
    weights, bias = linear.weights, linear.bias
    means = unit(_class_means(S, y)).T
    spread, means_spread = (np.sqrt((T @ W).var(axis=1).mean()) for W in (weights, means))
    weights = (1 - share) * weights + share * means * spread / max(means_spread, 1e-9)
    return weights.astype(np.float32), ((1 - share) * bias).astype(np.float32)
