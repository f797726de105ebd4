"""How much a validation loss would change if a training row of a logistic regression were removed.

This is Eq. 2 and 4 of Xiao, Gu and Liu (2024), after Koh and Liang (2017). Positive means that the loss would rise:
the row helps.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shoreup.numerics.logistic import Hessian, conjugate_gradients, times
from shoreup.numerics.rows import sigmoid

DEEPEST = 100_000

Solver = Callable[[Hessian, np.ndarray, np.random.Generator], np.ndarray]


def solve_directly(hessian: Hessian, b: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Form the Hessian and factorise it: O(nd² + d³)."""
    from scipy.linalg import solve

    scaled = hessian.X * np.sqrt(hessian.curvature)
    return solve(scaled.T @ scaled + hessian.penalty * np.eye(len(b)), b, assume_a="pos")


def solve_by_gradients(hessian: Hessian, b: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Conjugate gradients: O(nd) a step."""
    return conjugate_gradients(hessian, b, 1e-3)


def solve_by_sampling(hessian: Hessian, b: np.ndarray, rng: np.random.Generator, batch: int = 64) -> np.ndarray:
    """LiSSA (Agarwal, Bullins and Hazan, 2017): x ← x + (b − Ĥx)/scale, with Ĥ estimated from a few rows each step.

    Rows are drawn in proportion to their share of the Hessian's trace. No estimate then exceeds that trace, which gives
    a scale that cannot diverge, and a depth that suffices. The second half of the steps is averaged.
    """
    shares = hessian.curvature[:, 0] * np.einsum("ij,ij->i", hessian.X, hessian.X) + 1e-300
    scale = shares.sum() + hessian.penalty
    if (depth := max(1_000, int(8 * scale / hessian.penalty))) > DEEPEST:
        warnings.warn(f"The stochastic solver stops short, at {DEEPEST:,} of {depth:,} steps.", stacklevel=2)
        depth = DEEPEST
    x, total = np.zeros_like(b), np.zeros_like(b)
    chance = shares / shares.sum()
    for step, rows in enumerate(rng.choice(len(chance), (depth, batch), p=chance)):
        estimate = Hessian(hessian.X[rows], hessian.curvature[rows] / (batch * chance[rows, None]), hessian.penalty)
        x += (b - estimate @ x) / scale
        total += x * (step >= depth // 2)
    return total / (depth - depth // 2)


SOLVERS: dict[str, Solver] = {
    "direct": solve_directly,
    "conjugate-gradients": solve_by_gradients,
    "stochastic": solve_by_sampling,
}


@dataclass(frozen=True)
class Fit:
    """One logistic regression with its training rows. `y`, `weights` and `theta` are single columns."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    penalty: float
    theta: np.ndarray

    @cached_property
    def proba(self) -> np.ndarray:
        return sigmoid(times(self.X, self.theta))

    def direction(
        self, X_valid: np.ndarray, y_valid: np.ndarray, solve: Solver, rng: np.random.Generator
    ) -> np.ndarray:
        """H⁻¹·∇L, where L is the summed loss of the validation rows."""
        gradient = times(X_valid.T, sigmoid(times(X_valid, self.theta)) - y_valid)
        return solve(Hessian(self.X, self.weights * self.proba * (1 - self.proba), self.penalty), gradient, rng)

    def influence(self, direction: np.ndarray) -> np.ndarray:
        """For each training row, its gradient times `direction`."""
        return (self.weights * (self.proba - self.y) * times(self.X, direction))[:, 0]
