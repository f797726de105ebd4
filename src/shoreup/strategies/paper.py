"""Algorithm 1 of Xiao, Gu and Liu, "Category-Aware Active Domain Adaptation" (2024), as its text gives it."""

from dataclasses import dataclass, replace

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.numerics.influence import SOLVERS
from shoreup.numerics.logistic import Hessian, conjugate_gradients, times
from shoreup.strategies.protocols import Picks, State
from shoreup.strategies.surrogate import Surrogate, half_and_half, is_first_batch

RIDGE = 1e-3  # of the summed squares of the regressor's inputs


@dataclass(frozen=True)
class Paper:
    """Find each labelled row's influence on the answers' loss, regress it on the features, and ask where it is high."""

    solver: str = "conjugate-gradients"
    shortlist: int = 5  # b rows are drawn from the best shortlist·b

    model = "paper"

    def __post_init__(self) -> None:
        if self.solver not in SOLVERS:
            raise ShoreupError(f"There is no solver {self.solver!r}. Choose one of {some(SOLVERS)}.")

    def select(self, state: State, n: int) -> Picks:
        if is_first_batch(state):
            return half_and_half(state, n)
        return self.choose(state, Surrogate.of(state), n)

    def choose(self, state: State, surrogate: Surrogate, n: int) -> Picks:
        return self.draw(state, self.predicted_influence(state, surrogate, slice(None)), n, len(state.open))

    def predicted_influence(self, state: State, surrogate: Surrogate, valid: np.ndarray | slice) -> np.ndarray:
        """Eq. 4 on the answers `valid`, and then Eq. 5, for each open row."""
        fit = replace(surrogate.fit, weights=np.ones_like(surrogate.fit.weights))  # Eq. 4 has no weights
        influence = fit.influence(fit.direction(*surrogate.answers(valid), SOLVERS[self.solver], state.rng))
        slopes = ridge(fit.X, influence - influence.mean())
        predicted = times(surrogate.candidates, slopes[:-1]) + surrogate.constant * slopes[-1] + influence.mean()
        return predicted[state.open]

    def draw(self, state: State, scores: np.ndarray, n: int, eligible: int) -> Picks:
        """n at random from the shortlist, which stays within the `eligible` best rows if they are enough."""
        best = Picks.best(scores, max(n, min(self.shortlist * n, eligible))).positions
        positions = best[np.sort(state.rng.choice(len(best), n, replace=False))]
        return Picks(positions, scores[positions])


@dataclass(frozen=True)
class PaperWithoutSampling(Paper):
    """For Table 3: the best b."""

    shortlist: int = 1


class PaperWithRemedy(Paper):
    """Section 5.3: rank by influence on the members (f1), and pass over rows that would hurt the rest (f0 < 0)."""

    def choose(self, state: State, surrogate: Surrogate, n: int) -> Picks:
        member = surrogate.answers()[1][:, 0] == 1
        if member.all() or not member.any():
            return super().choose(state, surrogate, n)
        f1, f0 = (self.predicted_influence(state, surrogate, part) for part in (member, ~member))
        return self.draw(state, np.where(f0 >= 0, f1 - f1.min(), f0), n, int((f0 >= 0).sum()))


def ridge(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The influence regressor. The text leaves it open but for its cost, O(nd), which makes it linear."""
    penalty = RIDGE * float(np.einsum("ij,ij->", X[:, :-1], X[:, :-1])) + 1e-12
    return conjugate_gradients(Hessian(X, np.ones((len(X), 1)), penalty), times(X.T, y[:, None]), 1e-3)[:, 0]
