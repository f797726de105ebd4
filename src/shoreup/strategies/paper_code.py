"""The paper's method with the settings of its authors' code (wxxiaoss/Category_Aware_DA), where the two differ."""

from dataclasses import dataclass

from shoreup.numerics.influence import solve_directly
from shoreup.strategies.protocols import Picks, State
from shoreup.strategies.surrogate import Surrogate, is_first_batch


@dataclass(frozen=True)
class PaperCode:
    """Validates on the newest batch alone, regresses influence with boosted trees, and takes the best b."""

    trees: int = 1000

    model = "paper-code"

    def select(self, state: State, n: int) -> Picks:
        from sklearn.ensemble import GradientBoostingRegressor

        if is_first_batch(state):
            return _predicted_members(state, n)
        surrogate = Surrogate.of(state, authors_code=True)
        fit, newest = surrogate.fit, surrogate.rounds == surrogate.rounds.max()
        influence = fit.influence(fit.direction(*surrogate.answers(newest), solve_directly, state.rng))
        regressor = GradientBoostingRegressor(
            n_estimators=self.trees,
            learning_rate=0.05,
            max_depth=6,
            max_features=0.1,
            min_samples_leaf=25,
            min_samples_split=25,
            random_state=int(state.rng.integers(2**31)),
        ).fit(fit.X[:, :-1], influence)
        return Picks.best(regressor.predict(surrogate.candidates[state.open]), n)


def _predicted_members(state: State, n: int) -> Picks:
    """Predicted members at random, and then other rows at random. If none is predicted, the likeliest."""
    predicted = state.log_odds > 0
    order = predicted + state.rng.random(len(predicted)) if predicted.any() else state.log_odds
    positions = Picks.best(order, n).positions
    return Picks(positions, state.proba[positions])
