"""A summary of the items that a model was fitted on: means, quantiles, counts and distances, and no item."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

QUANTILES = (0.01, 0.15, 0.5, 0.85, 0.99)
MOST_FEATURES, COMPONENTS = 64, 32  # wider embeddings are reduced to their principal components
FEWEST_FITTED, FEWEST_COUNTED = 3, 15  # items, for a class to have a centre and quantiles of its own
RIDGE = 0.1  # added to the variance in each direction, where a feature's own is 1


@dataclass(frozen=True)
class Measures:
    """What is measured of an item: its features or components, and last its distance from its class's centre.

    That is Mahalanobis's distance, with the covariance within the classes as probabilistic PCA gives it.
    """

    mean: np.ndarray
    components: np.ndarray | None  # with these, the length of what they leave out is one more feature
    centres: np.ndarray  # (classes, features)
    spread: np.ndarray  # of each feature, within the classes; infinite for one that is left out of the distance
    # The directions in which classes vary most, each scaled by how much of it is to be discounted. Without them, as
    # in the first exports that had a summary, the centres and the spread are those of the components.
    axes: np.ndarray | None = None

    @classmethod
    def fit(
        cls, X: np.ndarray, predicted: np.ndarray, n_classes: int, reduce: bool, left_out: Sequence[int] = ()
    ) -> "Measures":
        from sklearn.utils.extmath import randomized_svd

        mean, components = X.mean(axis=0), None
        if reduce and X.shape[1] > MOST_FEATURES:
            components = randomized_svd(X - mean, min(COMPONENTS, max(len(X) // 10, 1)), random_state=0)[2]
        centres = np.zeros((n_classes, X.shape[1]), X.dtype)
        for column in np.flatnonzero(np.bincount(predicted) >= FEWEST_FITTED):
            centres[column] = X[predicted == column].mean(axis=0) - mean
        spread = (within := X - mean - centres[predicted]).std(axis=0)
        spread = np.maximum(spread, 0.1 * spread.mean() + 1e-9)
        spread[list(left_out)] = np.inf
        within /= spread
        _, lengths, axes = randomized_svd(within, min(COMPONENTS, max(len(X) // 4, 1), X.shape[1]), random_state=0)
        variances = lengths**2 / len(X)
        rest = np.clip((within.var(axis=0).sum() - variances.sum()) / max(X.shape[1] - len(axes), 1), 0, variances[-1])
        return cls(mean, components, centres, spread, axes * np.sqrt(1 - (rest + RIDGE) / (variances + RIDGE))[:, None])

    def of(self, X: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        features = _features(X, self.mean, self.components)
        within = ((features if self.axes is None else X - self.mean) - self.centres[predicted]) / self.spread.astype(
            float
        )
        discount = 0 if self.axes is None else np.square(within @ self.axes.T).sum(axis=1)
        return np.column_stack([features, np.sqrt(np.maximum(np.square(within).sum(axis=1) - discount, 0))])


@dataclass(frozen=True)
class Distances:
    """Of each item from its class's centre, with that class and a number for its group."""

    values: np.ndarray
    predicted: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, measured: np.ndarray, predicted: np.ndarray, groups: np.ndarray) -> "Distances":
        """They are rounded, so that equal items tie on any machine."""
        values = np.log1p(measured[:, -1]).round(3).astype(np.float32)
        return cls(values, predicted.astype(np.int32), np.unique(groups, return_inverse=True)[1].astype(np.int32))


@dataclass(frozen=True)
class Counts:
    """By stratum: all items first, and then those predicted to be of each class that has quantiles."""

    above: np.ndarray  # (strata, quantiles, measures): how many items lie above each cut
    items: np.ndarray
    group_size: np.ndarray  # that of the group that a typical item is in
    predicted: np.ndarray  # items, for every class


@dataclass(frozen=True)
class Reference:
    measures: Measures
    classes: np.ndarray  # of the strata after the first
    cuts: np.ndarray  # like `Counts.above`; NaN where a quantile repeats the one before
    counts: Counts
    distances: Distances | None  # None where the measures have no axes

    @classmethod
    def fit(
        cls,
        X: np.ndarray,
        predicted: np.ndarray,
        groups: np.ndarray,
        n_classes: int,
        reduce: bool,
        left_out: Sequence[int] = (),
    ) -> "Reference":
        """A third of the groups set the measures. The others are counted, so that they are as new to those as any."""
        groups = np.unique(groups, return_inverse=True)[1]
        fitted = (np.random.default_rng(0).permutation(groups.max() + 1) % 3 == 0)[groups]
        measures = Measures.fit(X[fitted], predicted[fitted], n_classes, reduce, left_out)
        values, predicted = measures.of(X[~fitted], predicted[~fitted]), predicted[~fitted]
        classes = np.flatnonzero(np.bincount(predicted) >= FEWEST_COUNTED)
        cuts = np.array([np.quantile(values[inside], QUANTILES, axis=0) for inside in _strata(predicted, classes)])
        cuts[:, 1:][cuts[:, 1:] == cuts[:, :-1]] = np.nan
        cuts += 1e-4 * values.std(axis=0)  # so that a value which many items share is not split by rounding
        counted = values, predicted, groups[~fitted]
        return cls(measures, classes, cuts, count(*counted, classes, cuts, n_classes), Distances.of(*counted))

    def to_tree(self) -> dict[str, object]:
        return vars(self) | {name: vars(getattr(self, name)) for name in ("measures", "counts", "distances")}

    @classmethod
    def from_tree(cls, tree: dict) -> "Reference":
        distances = Distances(**tree["distances"]) if "distances" in tree else None
        return cls(Measures(**tree["measures"]), tree["classes"], tree["cuts"], Counts(**tree["counts"]), distances)


def count(
    values: np.ndarray, predicted: np.ndarray, groups: np.ndarray, classes: np.ndarray, cuts: np.ndarray, n_classes: int
) -> Counts:
    strata = _strata(predicted, classes)
    above = [(values[inside][:, None] > own).sum(axis=0) for inside, own in zip(strata, cuts, strict=True)]
    return Counts(
        np.array(above, np.int32),
        np.array([inside.sum() for inside in strata]),
        np.array([typical_size(groups[inside]) for inside in strata]),
        np.bincount(predicted, minlength=n_classes),
    )


def typical_size(groups: np.ndarray) -> float:
    """That of the group that a typical item is in."""
    sizes = np.unique(groups, return_counts=True)[1]
    return max(float(sizes @ sizes / max(sizes.sum(), 1)), 1)


def _strata(predicted: np.ndarray, classes: np.ndarray) -> list[np.ndarray]:
    return [np.ones(len(predicted), bool), *(predicted == column for column in classes)]


def _features(X: np.ndarray, mean: np.ndarray, components: np.ndarray | None) -> np.ndarray:
    if components is None:
        return X - mean
    along = (X - mean) @ components.T
    return np.column_stack([along, np.linalg.norm(X - mean - along @ components, axis=1)])
