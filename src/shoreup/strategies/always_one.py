"""Always One (Xiao, Gu and Liu, 2024): ask about the rows most likely to belong to the class."""

from shoreup.strategies.protocols import Picks, State


class AlwaysOne:
    def select(self, state: State, n: int) -> Picks:
        return Picks.best(state.log_odds, n)  # probabilities near 1 would round to ties
