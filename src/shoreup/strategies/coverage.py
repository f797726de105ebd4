"""Uncertainty-guided region coverage (Nguyen Huynh and Ta), a successor to the paper's method."""

import heapq

import numpy as np

from shoreup.numerics.rows import top, unit
from shoreup.strategies.entropy import binary_entropy
from shoreup.strategies.protocols import Picks, State
from shoreup.strategies.uniform import Uniform

WIDTH = 0.7  # σ, for rows of unit length
COVERED_ROWS = 2048  # the most uncertain; the published rule weighs every pair of the pool


class Coverage:
    """Greedily take the row that brings the most entropy closer than it is to any known member."""

    def select(self, state: State, n: int) -> Picks:
        answered, member, _ = state.lesson.about(state.focus)
        if not len(member):
            return Uniform().select(state, n)
        entropy = binary_entropy(state.log_odds)
        shortlist = top(entropy, max(COVERED_ROWS, n))
        Z = unit(state.candidates.features[state.open[shortlist]])
        covered, weights = Z[:COVERED_ROWS], entropy[shortlist[:COVERED_ROWS]].astype(np.float32)
        closeness = _kernel(Z, covered)
        cover = _kernel(unit(answered.features[member]), covered).max(axis=0, initial=0)

        # A gain can only shrink, so a row whose fresh gain still heads the queue is the best.
        queue = [(-gain, row) for row, gain in enumerate((np.maximum(closeness - cover, 0) @ weights).tolist())]
        heapq.heapify(queue)
        picked: dict[int, float] = {}
        while len(picked) < n:
            row = heapq.heappop(queue)[1]
            gain = float(np.maximum(closeness[row] - cover, 0) @ weights)
            if queue and -gain > queue[0][0]:
                heapq.heappush(queue, (-gain, row))
            else:
                picked[row], cover = gain, np.maximum(cover, closeness[row])
        return Picks(shortlist[list(picked)], np.array(list(picked.values())))


def _kernel(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    exponent = (A / WIDTH**2) @ B.T
    exponent -= 1 / WIDTH**2
    return np.exp(exponent, out=exponent)
