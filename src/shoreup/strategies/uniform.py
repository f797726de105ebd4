"""Random sampling: what every other rule has to beat."""

from shoreup.strategies.protocols import Picks, State


class Uniform:
    def select(self, state: State, n: int) -> Picks:
        return Picks.best(state.rng.random(len(state.open)), n)
