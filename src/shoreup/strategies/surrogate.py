"""The convex stand-in that the influence rules reason about, whatever model the learner has."""

from dataclasses import dataclass

import numpy as np

from shoreup.models.one_vs_rest import Recipe, RefittedRegressions, require_source
from shoreup.numerics.influence import Fit
from shoreup.numerics.logistic import fit_logistic
from shoreup.strategies.protocols import Picks, State


@dataclass(frozen=True)
class Surrogate:
    """A binary logistic regression for the focus class (Eq. 3 and 6)."""

    fit: Fit  # on the source, and then the answers about the class
    rounds: np.ndarray  # of those answers
    candidates: np.ndarray  # all of the state's candidates, in the same features, less the constant
    constant: float

    @classmethod
    def of(cls, state: State, authors_code: bool = False) -> "Surrogate":
        """The learner's own classifier if that is the paper's, or else a new one on the model's features."""
        lesson, model = state.lesson, state.model
        source = require_source(lesson.source()[0].features)
        answered, _, rounds = lesson.about(state.focus)
        parts, theta = [source, answered.features, state.candidates.features], None
        if isinstance(model, RefittedRegressions):
            recipe, theta = model.recipe, model.theta[:, [state.focus]]
        else:
            recipe = Recipe.of_code(source) if authors_code else Recipe.of_text(source)
            parts = [recipe.standardise(part) for part in parts]
        y, weights = recipe.labels(lesson, state.focus)
        X, y, weights = recipe.design(*parts[:2]), y[weights > 0, None], weights[weights > 0, None]
        if theta is None:
            theta = fit_logistic(X, y, weights, recipe.penalty)
        return cls(Fit(X, y, weights, recipe.penalty, theta), rounds, parts[2], recipe.constant)

    def answers(self, chosen: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """The answered rows and their labels: the paper's validation set V, or a part of it."""
        first = len(self.fit.X) - len(self.rounds)
        return self.fit.X[first:][chosen], self.fit.y[first:][chosen]


def is_first_batch(state: State) -> bool:
    """Influence needs answers to validate on. A missing source is reported now, before anyone gives one."""
    require_source(state.lesson.source()[0].features)
    return not len(state.lesson.answers.about(state.focus).rows)


def half_and_half(state: State, n: int) -> Picks:
    """A random half among predicted members and half among the rest. Each side makes up for what the other lacks."""
    draw = state.rng.random(len(state.open))
    predicted = state.log_odds > 0
    members = min(max(-(-n // 2), n - int((~predicted).sum())), int(predicted.sum()))
    positions = np.concatenate(
        [Picks.best(draw + predicted, members).positions, Picks.best(draw + ~predicted, n - members).positions]
    )
    return Picks(positions, state.proba[positions])
