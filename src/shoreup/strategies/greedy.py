"""Fill a batch greedily, each time with the answer that most reduces the Gaussian process's weighted variance."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from shoreup.models.ensemble.gaussian_process import Inputs, Prior
from shoreup.models.protocols import Representation
from shoreup.numerics.rows import top
from shoreup.numerics.variance import VarianceReduction, condition
from shoreup.strategies.protocols import Picks, PoolState

SHORTLIST = 400
PICKS_PER_SHORTLIST = 200


class Taken:
    """The rows of the batch so far. A group gets a second question only when no other group is left."""

    def __init__(self, states: Sequence[PoolState]) -> None:
        self._rows = np.zeros(len(states[0].candidates), dtype=bool)
        self._groups = np.zeros(max(state.groups.max(initial=0) for state in states) + 1, dtype=bool)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def free(self, state: PoolState, positions: np.ndarray | slice) -> np.ndarray:
        return ~(self._rows[state.open[positions]] | self._groups[state.groups[positions]])

    def add(self, state: PoolState, position: int) -> None:
        self._rows[state.open[position]] = self._groups[state.groups[position]] = True
        self._count += 1

    def reopen_groups(self) -> bool:
        closed = bool(self._groups.any())
        self._groups[:] = False
        return closed


class Readings(NamedTuple):
    """To second order, an answer is a noisy reading of a row's logits along one direction."""

    directions: np.ndarray
    precision: np.ndarray


class Objective(NamedTuple):
    """Σ weight·variance over the open rows, given the readings that are known."""

    process: Callable[[Representation], tuple[Prior, Inputs]]
    answered: Representation
    known: Readings  # of `answered`
    offered: Readings  # of the open rows
    weight: np.ndarray
    spread: float  # 0 shortlists the heaviest rows, and 1 a priority sample (Duffield et al., 2007) that stands for all
    size: int = SHORTLIST


class Queue:
    """Open rows in the order of how much of an objective their answers remove, among a shortlist."""

    def __init__(self, state: PoolState, taken: Taken, objective: Objective) -> None:
        self._state, self._taken, self._objective = state, taken, objective
        self._unit = max(float(objective.weight.max(initial=0)), 1e-300)
        self._weight = objective.weight / self._unit + 1e-12
        self._priority = self._weight / (1 - state.rng.random(len(self._weight))) ** objective.spread
        self._shortlist = np.empty(0, dtype=np.int64)

    def best(self) -> tuple[int, float]:
        """The best position and its gain, which is −∞ when no row is left."""
        free = self._taken.free(self._state, self._shortlist)
        if not free.any() or self._tracker.readings == PICKS_PER_SHORTLIST:
            if not self._refill():
                return -1, -np.inf
            free = np.ones(len(self._shortlist), dtype=bool)
        gains = np.where(free, self._tracker.gains, -np.inf)
        self._best = int(gains.argmax())
        return self._shortlist[self._best], self._unit * gains[self._best]

    def take_best(self) -> None:
        self._tracker.read(self._best)
        self._taken.add(self._state, self._shortlist[self._best])

    def _refill(self) -> bool:
        state, (process, answered, (V, known_precision), offered, _, spread, size) = self._state, self._objective
        free = np.flatnonzero(self._taken.free(state, slice(None)))
        rows = free[top(self._priority[free], size + 1)]
        self._shortlist, least = rows[:size], self._priority[rows[size:]].sum()
        if not len(rows := self._shortlist):
            return False
        U, precision = (array[rows] for array in offered)
        (prior, new), old = process(state.candidates[state.open[rows]]), process(answered)[1]
        blocks = prior.covariance(new, U, new, U), prior.covariance(old, V, new, U), prior.covariance(old, V, old, V)
        known_precision, precision = (1 / (1 / p + 2 * prior.noise) for p in (known_precision, precision))
        weight = np.maximum(self._weight[rows], spread * least)
        self._tracker: VarianceReduction = VarianceReduction(
            condition(*blocks, known_precision), weight, precision, PICKS_PER_SHORTLIST
        )
        return True


class Asker:
    """One stream of questions: most refine a boundary, and a share search where no one has looked."""

    def __init__(self, refine: Queue, search: Queue, search_share: float, priority: float = 1) -> None:
        self._priority = priority
        self._refine, self._search, self._search_share, self._searches = refine, search, search_share, 0
        self.positions: list[int] = []
        self.scores: list[float] = []

    def offer(self) -> float:
        """Its claim to the next question, which falls with its share of the batch so that no stream starves."""
        self._position, self._offer = self._refine.best()
        return self._offer * self._priority / (len(self.positions) + 3)

    def ask(self) -> None:
        """Make the question that was last offered, or search in its place when a search is due."""
        queue, position = self._refine, self._position
        if self._searches < round(self._search_share * (len(self.positions) + 1)):
            queue, position = self._search, self._search.best()[0]
            self._searches += 1
        queue.take_best()
        self.positions.append(position)
        self.scores.append(self._offer)


def fill(askers: list[Asker], taken: Taken, n: int) -> list[Picks]:
    offers = np.full(len(askers), np.inf)  # gains only fall as a batch fills, so an old offer is an upper bound
    while len(taken) < n and offers.max() > -np.inf:
        best = int(offers.argmax())
        offers[best] = askers[best].offer()
        if offers[best] == offers.max() > -np.inf:
            askers[best].ask()
        elif offers.max() == -np.inf and taken.reopen_groups():
            offers[:] = np.inf
    return [Picks(np.array(asker.positions, dtype=np.int64), np.array(asker.scores)) for asker in askers]
