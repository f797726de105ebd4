"""A summary of the items that a model was fitted on: means, quantiles and counts, and no item."""

from dataclasses import dataclass

import numpy as np

QUANTILES = (0.01, 0.15, 0.5, 0.85, 0.99)
MOST_FEATURES, COMPONENTS = 64, 32  # wider embeddings are reduced to their principal components
FEWEST_FITTED, FEWEST_COUNTED = 5, 15  # items, for a class to have a centre and quantiles of its own


@dataclass(frozen=True)
class Measures:
    """What is measured of an item: its features or components, and last its distance from its class's centre."""

    mean: np.ndarray
    components: np.ndarray | None  # with these, the length of what they leave out is one more feature
    centres: np.ndarray  # (classes, features)
    spread: np.ndarray  # of each feature, within the classes

    @classmethod
    def fit(cls, X: np.ndarray, predicted: np.ndarray, n_classes: int, reduce: bool) -> "Measures":
        mean, components = X.mean(axis=0), None
        if reduce and X.shape[1] > MOST_FEATURES:
            from sklearn.utils.extmath import randomized_svd

            components = randomized_svd(X - mean, min(COMPONENTS, max(len(X) // 10, 1)), random_state=0)[2]
        features = _features(X, mean, components)
        centres = np.tile(features.mean(axis=0), (n_classes, 1))
        for column in np.flatnonzero(np.bincount(predicted) >= FEWEST_FITTED):
            centres[column] = features[predicted == column].mean(axis=0)
        spread = (features - centres[predicted]).std(axis=0)
        return cls(mean, components, centres, np.maximum(spread, 0.1 * spread.mean() + 1e-9))

    def of(self, X: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        features = _features(X, self.mean, self.components)
        return np.column_stack([features, np.linalg.norm((features - self.centres[predicted]) / self.spread, axis=1)])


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

    @classmethod
    def fit(cls, X: np.ndarray, predicted: np.ndarray, groups: np.ndarray, n_classes: int, reduce: bool) -> "Reference":
        """A third of the groups set the measures. The others are counted, so that they are as new to those as any."""
        groups = np.unique(groups, return_inverse=True)[1]
        fitted = (np.random.default_rng(0).permutation(groups.max() + 1) % 3 == 0)[groups]
        measures = Measures.fit(X[fitted], predicted[fitted], n_classes, reduce)
        values, predicted = measures.of(X[~fitted], predicted[~fitted]), predicted[~fitted]
        classes = np.flatnonzero(np.bincount(predicted) >= FEWEST_COUNTED)
        cuts = np.array([np.quantile(values[inside], QUANTILES, axis=0) for inside in _strata(predicted, classes)])
        cuts[:, 1:][cuts[:, 1:] == cuts[:, :-1]] = np.nan
        cuts += 1e-4 * values.std(axis=0)  # so that a value which many items share is not split by rounding
        return cls(measures, classes, cuts, count(values, predicted, groups[~fitted], classes, cuts, n_classes))

    def to_tree(self) -> dict[str, object]:
        return vars(self) | {"measures": vars(self.measures), "counts": vars(self.counts)}

    @classmethod
    def from_tree(cls, tree: dict) -> "Reference":
        return cls(Measures(**tree["measures"]), tree["classes"], tree["cuts"], Counts(**tree["counts"]))


def count(
    values: np.ndarray, predicted: np.ndarray, groups: np.ndarray, classes: np.ndarray, cuts: np.ndarray, n_classes: int
) -> Counts:
    strata = _strata(predicted, classes)
    above = [(values[inside][:, None] > own).sum(axis=0) for inside, own in zip(strata, cuts, strict=True)]
    sizes = [np.unique(groups[inside], return_counts=True)[1] for inside in strata]
    return Counts(
        np.array(above, np.int32),
        np.array([inside.sum() for inside in strata]),
        np.array([max(size @ size / max(size.sum(), 1), 1) for size in sizes]),
        np.bincount(predicted, minlength=n_classes),
    )


def _strata(predicted: np.ndarray, classes: np.ndarray) -> list[np.ndarray]:
    return [np.ones(len(predicted), bool), *(predicted == column for column in classes)]


def _features(X: np.ndarray, mean: np.ndarray, components: np.ndarray | None) -> np.ndarray:
    if components is None:
        return X - mean
    along = (X - mean) @ components.T
    return np.column_stack([along, np.linalg.norm(X - mean - along @ components, axis=1)])
