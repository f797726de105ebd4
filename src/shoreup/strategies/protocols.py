"""What a selection rule sees, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from shoreup.models.protocols import Correction, Representation, TrainingSet
from shoreup.numerics.rows import sigmoid, softmax, top


@dataclass(frozen=True)
class PoolState:
    """What a strategy may know. It holds no label of the target but the answers.

    The open rows come in a seeded random order, so that taking the first of equal scores is a fair spread.
    """

    candidates: Representation  # the pool, or a shortlist of a large one
    open: np.ndarray  # positions in `candidates` that may be asked about; picks index into this array
    groups: np.ndarray  # a number for each open row, equal within a group
    model: Correction
    lesson: TrainingSet  # the answers so far, and the source
    rng: np.random.Generator

    @cached_property
    def X(self) -> np.ndarray:
        """The open rows, in the model's own features."""
        return self.candidates.features[self.open]

    @cached_property
    def class_proba(self) -> np.ndarray:
        """For each open row, the probability of every class."""
        return softmax(self.model.logits(self.candidates))[self.open]


@dataclass(frozen=True)
class State(PoolState):
    """The pool, as it stands for one focus class."""

    focus: int  # index of the class
    log_odds: np.ndarray  # for each open row, of belonging to that class

    @property
    def proba(self) -> np.ndarray:
        """For each open row, the probability that it belongs to the focus class."""
        return sigmoid(self.log_odds)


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


@runtime_checkable
class OverallStrategy(Protocol):
    """A rule that can aim at the whole model. With no focus, any other rule gets the weakest classes."""

    def select_overall(self, state: PoolState, n: int) -> Picks:
        """Return n picks whose true class is wanted, or as many as there are."""
