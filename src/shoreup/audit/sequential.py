"""Is one model right more often than another? A sequential test, on the items where they differ.

For new items, the reserve's groups are independent draws. Each gives the difference of the models' accuracies in it,
estimated without bias from one item. For the items at hand, those are drawn without replacement, and groups
play no part.
"""

from dataclasses import dataclass, replace

import numpy as np

from shoreup.audit.betting import mean_bounds, total_bounds
from shoreup.audit.design import BLANK, SKIPPED, Comparison, Draws, Scope, answered_top
from shoreup.audit.verdicts import ACCURACY_MARGIN, CLASS_MARGIN, Interval, Verdict, verdict_of


@dataclass(frozen=True)
class SequentialTest:
    """It rests on `scores`: 1 where only the new model is right, -1 where only the old one is, NaN with no answer."""

    comparison: Comparison
    scope: Scope
    positions: np.ndarray  # the items to ask about, in order
    size: int  # how many groups, or items, the mean is taken over
    margin: float

    def scores(self, labels: np.ndarray) -> np.ndarray:
        """`labels` are for all items. A skip is a tie."""
        comparison, said = self.comparison, labels[self.positions]
        truth, before, after = (
            comparison.within(self.scope, classes)
            for classes in (said, comparison.before[self.positions], comparison.after[self.positions])
        )
        return np.select([said == BLANK, said == SKIPPED], [np.nan, 0], 1.0 * (after == truth) - (before == truth))

    def sampled(self, scores: np.ndarray) -> np.ndarray:
        """The places in `scores` that are a random sample. Answers further down were asked for another test's sake."""
        blank = np.isnan(scores)
        return np.flatnonzero(~blank[: answered_top(blank)])

    def change(self, scores: np.ndarray) -> Interval:
        """The gain in accuracy."""
        low, high = sorted(self._bounds(scores))  # they cross only where one of them has failed
        guess = self._estimate(scores)
        return Interval(None if guess is None else float(np.clip(guess, low, high)), low, high)

    def verdict(self, scores: np.ndarray) -> Verdict:
        return verdict_of(self.change(scores), self.margin)

    @property
    def _alphas(self) -> tuple[float, float]:
        return self.comparison.levels.main if self.scope == self.comparison.scope else self.comparison.levels.overall

    def _bounds(self, scores: np.ndarray) -> tuple[float, float]:
        raise NotImplementedError

    def _estimate(self, scores: np.ndarray) -> float | None:
        raise NotImplementedError


@dataclass(frozen=True)
class NewItemsTest(SequentialTest):
    places: np.ndarray  # of each item's group, in the order of all groups
    weights: np.ndarray  # the share of its group that it stands for

    @classmethod
    def of(cls, comparison: Comparison, scope: Scope, draws: Draws, whole_groups: bool = False) -> "NewItemsTest":
        """One item of each group in which the models differ, or every such item if all have labels."""
        groups, differing = comparison.groups, np.flatnonzero(comparison.differs(scope))
        sizes = np.bincount(groups)
        turn = np.empty(len(sizes))
        turn[groups] = draws.of_group
        place = np.argsort(np.argsort(turn, kind="stable"))[groups]
        positions = differing[np.lexsort((draws.of_item[differing], place[differing]))]
        stands_for: np.ndarray = np.ones(len(positions))
        if not whole_groups:
            _, first, stands_for = np.unique(place[positions], return_index=True, return_counts=True)
            positions = positions[first]
        weights = stands_for / sizes[groups[positions]]
        return cls(comparison, scope, positions, len(sizes), _margin(comparison, scope), place[positions], weights)

    def repeated(self, copies: int) -> "NewItemsTest":
        """The test of a reserve that holds so many copies of this one."""
        places = (self.places + self.size * np.arange(copies)[:, None]).ravel()
        positions, weights = np.tile(self.positions, copies), np.tile(self.weights, copies)
        return replace(self, positions=positions, size=self.size * copies, places=places, weights=weights)

    def _bounds(self, scores: np.ndarray) -> tuple[float, float]:
        places, group = np.unique(self.places, return_inverse=True)
        return mean_bounds(np.bincount(group, self.weights * scores).clip(-1, 1), places, self.size, self._alphas)

    def _estimate(self, scores: np.ndarray) -> float | None:
        if not len(answered := self.sampled(scores)):
            return None if len(scores) else 0.0
        return np.average(scores[answered], weights=self.weights[answered]) * self.weights.sum() / self.size


@dataclass(frozen=True)
class FiniteTest(SequentialTest):
    known: int  # so many of the first items had answers before the others were put in order

    @classmethod
    def of(cls, comparison: Comparison, scope: Scope, draws: Draws, known: np.ndarray) -> "FiniteTest":
        differing = np.flatnonzero(comparison.differs(scope))
        positions = differing[np.lexsort((draws.of_item[differing], ~known[differing]))]
        return cls(comparison, scope, positions, len(comparison), _margin(comparison, scope), known[differing].sum())

    def sampled(self, scores: np.ndarray) -> np.ndarray:
        return self.known + super().sampled(scores[self.known :])

    def _bounds(self, scores: np.ndarray) -> tuple[float, float]:
        known, (low, high) = scores[: self.known], total_bounds(scores[self.known :], self._alphas)
        total, withdrawn = float(np.nansum(known)), int(np.isnan(known).sum())
        return (total - withdrawn + low) / self.size, (total + withdrawn + high) / self.size

    def _estimate(self, scores: np.ndarray) -> float | None:
        missing, answered = np.isnan(scores).sum(), self.sampled(scores)
        if missing and not len(answered):
            return None
        return (np.nansum(scores) + (missing and missing * scores[answered].mean())) / self.size


def _margin(comparison: Comparison, scope: Scope) -> float:
    """Two points of all items would be the whole of a rare class, so that of the focus goes by their share."""
    if scope == "all":
        return ACCURACY_MARGIN
    share = (np.isin(comparison.before, comparison.focus) | np.isin(comparison.after, comparison.focus)).mean()
    return min(ACCURACY_MARGIN, CLASS_MARGIN * max(float(share), 1 / len(comparison)))
