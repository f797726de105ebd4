"""Uncertainty sampling: ask about the rows whose membership of the class is most in doubt."""

import numpy as np

from shoreup.numerics.rows import sigmoid
from shoreup.strategies.protocols import Picks, State


class Entropy:
    def select(self, state: State, n: int) -> Picks:
        return Picks.best(binary_entropy(state.log_odds), n)


def binary_entropy(log_odds: np.ndarray) -> np.ndarray:
    """In nats, and above zero however sure the model is, so that it can serve as a weight."""
    margin = np.minimum(abs(log_odds), 500.0)
    return np.log1p(np.exp(-margin)) + margin * sigmoid(-margin)
