"""ISAL (Liu, Ding, Zhong, Li, Dai and He, 2021): the influence that each row would have under its predicted label."""

from shoreup.models.one_vs_rest import linear
from shoreup.numerics.influence import solve_by_gradients
from shoreup.numerics.rows import sigmoid
from shoreup.strategies.protocols import Picks, State
from shoreup.strategies.surrogate import Surrogate, half_and_half, is_first_batch


class Isal:
    """The reference set is the answers so far, after the same first batch as the paper's method."""

    def select(self, state: State, n: int) -> Picks:
        if is_first_batch(state):
            return half_and_half(state, n)
        surrogate = Surrogate.of(state)
        direction = surrogate.fit.direction(*surrogate.answers(), solve_by_gradients, state.rng)
        log_odds, along = (
            linear(surrogate.candidates, vector[:, 0], surrogate.constant)[state.open]
            for vector in (surrogate.fit.theta, direction)
        )
        return Picks.best((sigmoid(log_odds) - (log_odds > 0)) * along, n)
