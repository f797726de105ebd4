"""The default rule: ask what is expected to lower a class's loss most, and keep looking for members that are missed.

With a convex model, the influence that Xiao, Gu and Liu regress from labelled rows has a closed form in expectation.
"""

from collections.abc import Sequence

import numpy as np

from shoreup.models.class_process import MOST_ROWS, OFFSET_VARIANCE, kernel
from shoreup.numerics.rows import sigmoid, top, unit
from shoreup.numerics.variance import VarianceReduction, condition
from shoreup.strategies.protocols import Picks, State

SHORTLIST = 400
PICKS_PER_SHORTLIST = 200
LEAST_SEARCH, MOST_SEARCH = 0.15, 0.6  # shares of a class's questions, after the first batch
DROUGHT = 1 / 16  # the share of yeses below which the search widens
SEARCH_PRECISION = 0.05  # in the search, every answer covers its surroundings alike, however sure the model was


def model_kernel(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return kernel(A, B) + OFFSET_VARIANCE


class ExpectedGain:
    def share(self, states: Sequence[State], n: int) -> list[Picks]:
        """Each question goes to the class that stands to gain most from one."""
        taken = _Taken(states)
        askers = [_Asker(state, taken) for state in states]
        offers = np.full(len(askers), np.inf)  # gains only fall as a batch fills, so an old offer is an upper bound
        while len(taken) < n and offers.max() > -np.inf:
            best = int(offers.argmax())
            offers[best] = askers[best].offer()
            if offers[best] == offers.max() > -np.inf:
                askers[best].ask()
            elif offers.max() == -np.inf and taken.reopen_groups():
                offers[:] = np.inf
        return [Picks(np.array(asker.positions, dtype=np.int64), np.array(asker.scores)) for asker in askers]


class _Taken:
    """The rows of the batch so far. A group gets a second question only when no other group is left."""

    def __init__(self, states: Sequence[State]) -> None:
        self._rows = np.zeros(len(states[0].candidates), dtype=bool)
        self._groups = np.zeros(max(state.groups.max(initial=0) for state in states) + 1, dtype=bool)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def free(self, state: State, positions: np.ndarray | slice) -> np.ndarray:
        return ~(self._rows[state.open[positions]] | self._groups[state.groups[positions]])

    def add(self, state: State, position: int) -> None:
        self._rows[state.open[position]] = self._groups[state.groups[position]] = True
        self._count += 1

    def reopen_groups(self) -> bool:
        closed = bool(self._groups.any())
        self._groups[:] = False
        return closed


class _Queue:
    """Open rows in the order of how much of Σ weight·variance an answer removes, among a shortlist."""

    def __init__(
        self,
        state: State,
        taken: _Taken,
        known: tuple[np.ndarray, np.ndarray],
        priority: np.ndarray,
        weight: np.ndarray,
        precision: np.ndarray,
    ) -> None:
        self._state, self._taken, self._known = state, taken, known
        self._priority, self._weight, self._precision = priority, weight, precision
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
        return self._shortlist[self._best], gains[self._best]

    def take_best(self) -> None:
        self._tracker.read(self._best)
        self._taken.add(self._state, self._shortlist[self._best])

    def _refill(self) -> bool:
        free = np.flatnonzero(self._taken.free(self._state, slice(None)))
        self._shortlist = rows = free[top(self._priority[free], SHORTLIST)]
        if not len(rows):
            return False
        Z, (known, precision) = unit(self._state.candidates.features[self._state.open[rows]]), self._known
        S = condition(model_kernel(Z, Z), model_kernel(known, Z), model_kernel(known, known), precision)
        self._tracker: VarianceReduction = VarianceReduction(
            S, self._weight[rows], self._precision[rows], PICKS_PER_SHORTLIST
        )
        return True


class _Asker:
    """The questions about one class: most sharpen its boundary, and some search where no one has looked."""

    def __init__(self, state: State, taken: _Taken) -> None:
        answered, member, _ = state.lesson.about(state.focus)
        fitted = sigmoid(state.model.log_odds(answered, state.focus))
        hardest = top(fitted * (1 - fitted), MOST_ROWS)
        known, p = unit(answered.features[hardest]), state.proba
        doubt = p * (1 - p)
        self._size = p.sum() + member.sum() + 1  # a loss matters to F1 in proportion to the class's size
        self._sharpen = _Queue(state, taken, (known, (fitted * (1 - fitted))[hardest]), doubt, doubt, doubt)

        # The fewer the yeses, the more of the batch searches, and the more it turns from the rows that the base
        # takes for this class to those that neither the base nor the answers explain.
        drought = np.clip(1 - (member.sum() + 1) / (len(member) + 1) / DROUGHT, 0, 1)
        self._search_share = LEAST_SEARCH + (MOST_SEARCH - LEAST_SEARCH) * drought if len(member) else 0
        log_proba = state.candidates.log_proba
        suspected = np.sqrt(np.exp(log_proba[state.open, state.focus]).clip(1e-4))
        unexplained = -np.expm1(log_proba.max(axis=1)[state.open]).clip(max=-1e-3) * np.sqrt(p)
        hidden = suspected ** (1 - drought) * unexplained**drought * (1 - p)
        priority = np.log(hidden + 1e-30) + 0.2 * drought * state.rng.gumbel(size=len(p))
        self._search = _Queue(
            state,
            taken,
            (known, np.full(len(known), SEARCH_PRECISION)),
            priority,
            hidden,
            np.full(len(p), SEARCH_PRECISION),
        )
        self.positions: list[int] = []
        self.scores: list[float] = []
        self._searches = 0

    def offer(self) -> float:
        self._position, gain = self._sharpen.best()
        self._offer = gain / self._size
        return self._offer

    def ask(self) -> None:
        """Make the question that was last offered, or search in its place when a search is due."""
        queue, position = self._sharpen, self._position
        if self._searches < round(self._search_share * (len(self.positions) + 1)):
            queue, position = self._search, self._search.best()[0]
            self._searches += 1
        queue.take_best()
        self.positions.append(position)
        self.scores.append(self._offer)
