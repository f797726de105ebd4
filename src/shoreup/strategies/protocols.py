"""What a selection rule sees, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from shoreup.models.protocols import Correction, Lesson, View
from shoreup.numerics.rows import sigmoid, softmax, top


@dataclass(frozen=True)
class State:
    """One focus class, as a strategy may know it. It holds no label of the target but the answers.

    The open rows come in a seeded random order, so that taking the first of equal scores is a fair spread.
    """

    focus: int  # index of the class
    candidates: View  # the pool, or a shortlist of a large one
    open: np.ndarray  # positions in `candidates` that may be asked about this class; picks index into this array
    groups: np.ndarray  # a number for each open row, equal within a group
    model: Correction
    lesson: Lesson  # the answers so far, and the source
    rng: np.random.Generator
    log_odds: np.ndarray  # for each open row, of belonging to the focus class

    @cached_property
    def X(self) -> np.ndarray:
        """The open rows, in the model's own features."""
        return self.candidates.features[self.open]

    @property
    def proba(self) -> np.ndarray:
        """For each open row, the probability that it belongs to the focus class."""
        return sigmoid(self.log_odds)

    @cached_property
    def class_proba(self) -> np.ndarray:
        """For each open row, the probability of every class."""
        return softmax(self.model.logits(self.candidates[self.open]))


class Picks(NamedTuple):
    positions: np.ndarray  # distinct, among the open rows
    scores: np.ndarray  # higher is more wanted

    @classmethod
    def best(cls, scores: np.ndarray, n: int) -> "Picks":
        positions = top(scores, n)
        return cls(positions, scores[positions])


@runtime_checkable
class Strategy(Protocol):
    """A rule for one class. With several focus classes, each gets an even share of the batch."""

    def select(self, state: State, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Return n positions among the open rows, and their scores. There are always at least n open rows."""


@runtime_checkable
class JointStrategy(Protocol):
    """A rule that shares the batch among the focus classes itself."""

    def share(self, states: Sequence[State], n: int) -> list[Picks]:
        """Return picks for each state: n in all, or as many as there are, and no candidate twice."""
