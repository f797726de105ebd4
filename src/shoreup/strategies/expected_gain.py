"""The default rule."""

from shoreup.strategies.protocols import Picks, State


class ExpectedGain:
    def select(self, state: State, n: int) -> Picks:
        return Picks.best(-abs(state.log_odds), n)
