"""DUC (Xie, Li, Zhang and Liu, 2023): of the rows with the least evidence, those that are the most ambiguous."""

import numpy as np

from shoreup.models.evidential import fit_head, uncertainties
from shoreup.models.one_vs_rest import Recipe, linear
from shoreup.numerics.rows import top
from shoreup.strategies.protocols import Picks, State

SHORTLIST = 10  # κ
UNLABELLED_ROWS = 1024


class Duc:
    """Trains an evidential head of its own, for the focus class against the rest, on the model's features."""

    def select(self, state: State, n: int) -> Picks:
        source, y_source = state.lesson.source()
        answered, member, _ = state.lesson.about(state.focus)
        recipe = Recipe.of_text(source.features)
        parts = [source.features, answered.features, state.X[:UNLABELLED_ROWS]]
        weights = np.concatenate([np.ones(len(part)) / max(len(part), 1) for part in parts])  # three mean losses
        y = np.concatenate([y_source == state.focus, member])
        head = fit_head(recipe.design(*map(recipe.standardise, parts)), np.column_stack([~y, y]), weights)
        distribution, data = uncertainties(linear(recipe.standardise(state.X), head, recipe.constant))
        shortlist = top(distribution, SHORTLIST * n)
        best = Picks.best(data[shortlist], n)
        return Picks(shortlist[best.positions], best.scores)
