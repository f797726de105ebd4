"""CLUE (Prabhu, Chandrasekaran, Saenko and Hoffman, 2021): k-means weighted by entropy, one row for each cluster."""

import warnings

import numpy as np

from shoreup.strategies.entropy import binary_entropy
from shoreup.strategies.protocols import Picks, State


class Clue:
    """Weighs rows by the entropy of the focus class against the rest."""

    def uncertainty(self, state: State) -> np.ndarray:
        return binary_entropy(state.log_odds)

    def select(self, state: State, n: int) -> Picks:
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        entropy = self.uncertainty(state)
        weights = (entropy + 1e-12) / (entropy.max() + 1e-12)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # centres that coincide still get a row each
            clusters = KMeans(n, random_state=int(state.rng.integers(2**31))).fit(state.X, sample_weight=weights)
        lengths = np.einsum("ij,ij->i", state.X, state.X)
        positions = np.empty(n, dtype=np.int64)
        for i, centre in enumerate(clusters.cluster_centers_):
            positions[i] = np.argmin(lengths - 2 * (state.X @ centre))
            lengths[positions[i]] = np.inf
        return Picks(positions, entropy[positions])


class ClueOverAllClasses(Clue):
    """CLUE as published: the entropy is over all classes, and the focus plays no part."""

    def uncertainty(self, state: State) -> np.ndarray:
        from scipy.special import entr

        return entr(state.class_proba).sum(axis=1)
