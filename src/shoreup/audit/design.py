"""Which items an audit asks about, and with what chance.

This is priority sampling (Duffield, Lund and Thorup, 2007). Each item has a lot, a uniform draw on (0, 1), and a size
that says how much its answer would tell. Items are asked about in the order of lot / size. Any top part of that order
is a probability sample with known chances, so an audit can be topped up or left unfinished.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from shoreup.audit.levels import Levels

Scope = Literal["focus", "others", "all"]  # of an accuracy

SKIPPED = -2  # in place of a class: the person could not tell
BLANK = -3  # not answered
MOST_BLANKS = 0.05  # of the rows that are counted

# How the answers are shared out. What a small set of items cannot use passes to the others.
DIFFERING, AGREED, SUSPECTED, DIFFERING_ELSEWHERE, ANY = 0.52, 0.05, 0.28, 0.05, 0.10


@dataclass(frozen=True)
class Comparison:
    """Two models' predictions on items that neither was trained on. Classes are indices, and -1 is none of them."""

    before: np.ndarray
    after: np.ndarray
    groups: np.ndarray  # numbered from 0, with no gaps
    focus: tuple[int, ...]
    levels: Levels = field(default_factory=Levels)

    def __len__(self) -> int:
        return len(self.before)

    @cached_property
    def group_size(self) -> float:
        """The size of the group that a typical item is in."""
        return float(np.bincount(self.groups)[self.groups].mean())

    def differing(self, column: int) -> np.ndarray:
        """Mark the items that just one of the models puts in a class."""
        return (self.before == column) != (self.after == column)

    @cached_property
    def scope(self) -> Scope:
        """That of the main question. A focus that holds every class that is predicted is no focus."""
        predicted = np.union1d(self.before, self.after)
        return "focus" if self.focus and len(np.setdiff1d(predicted[predicted >= 0], self.focus)) else "all"

    @property
    def tested(self) -> list[Scope]:
        """What gets a sequential test: the main question, and then harm to all items."""
        return list(dict.fromkeys([self.scope, "all"])) if self.differs("all").any() else []

    def within(self, scope: Scope, classes: np.ndarray) -> np.ndarray:
        """The classes as an accuracy tells them apart. For the focus, all the others are one."""
        return np.where(np.isin(classes, self.focus), classes, -1) if scope == "focus" else classes

    def differs(self, scope: Scope) -> np.ndarray:
        return self.within(scope, self.before) != self.within(scope, self.after)


@dataclass(frozen=True)
class Draws:
    """For each item, a uniform draw of its own and that of its group. They are all that is random in an audit."""

    of_item: np.ndarray
    of_group: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, groups: np.ndarray, seed: Sequence[int]) -> "Draws":
        """With the same seed, a row or a group gets the same draw whichever others there are."""
        streams = np.random.default_rng(seed).spawn(2)
        return cls(*(rng.random(keys.max() + 1)[keys] for rng, keys in zip(streams, (rows, groups), strict=True)))


@dataclass(frozen=True)
class Sample:
    """The answers that count, and the chance that every item had of being among them."""

    comparison: Comparison
    positions: np.ndarray
    labels: np.ndarray  # for `positions`: a class, -1 or SKIPPED
    chances: np.ndarray  # for all items

    @classmethod
    def census(cls, comparison: Comparison, labels: np.ndarray) -> "Sample":
        return cls(comparison, np.arange(len(labels)), labels, np.ones(len(labels)))

    @cached_property
    def weights(self) -> np.ndarray:
        """How many items each answer stands for."""
        return 1 / self.chances[self.positions]


@dataclass(frozen=True)
class Design:
    comparison: Comparison
    sizes: np.ndarray
    lots: np.ndarray
    earlier: np.ndarray  # the chances in earlier audits, whose answers count here too

    @cached_property
    def order(self) -> np.ndarray:
        """All items, in the order in which to ask about them."""
        return np.argsort(np.where(self.lots < self.earlier, 0, self.lots / self.sizes), kind="stable")

    @cached_property
    def inherited(self) -> int:
        """How many items, at the top of the order, earlier audits drew."""
        return int((self.lots < self.earlier).sum())

    def reusing(self, lots: np.ndarray, chances: np.ndarray, positions: np.ndarray) -> "Design":
        """Take over the lots that some items had in an earlier audit, and their chances in its sample.

        With the same lot, an item is in either sample just when its lot is below the larger of its two chances.
        """
        own_lots, earlier = self.lots.copy(), self.earlier.copy()
        own_lots[positions], earlier[positions] = lots, np.maximum(earlier[positions], chances)
        return replace(self, lots=own_lots, earlier=earlier)

    def chances(self, n: int) -> np.ndarray:
        """Each item's chance of being among the first n, given the lots of the others."""
        if n >= len(self.order):
            return np.ones(len(self.order))
        first_left = self.order[max(n, self.inherited)]
        threshold = self.lots[first_left] / self.sizes[first_left] * (1 - 1e-12)  # rounding must not let that item in
        return np.clip(self.sizes * threshold, self.earlier, 1)

    def sample(self, answers: np.ndarray) -> Sample:
        """Count the answers, given in the order of `order`, as far down as they have next to no gaps.

        Answers below a long gap wait: which rows a person chooses to do first may depend on their class.
        """
        blank = answers == BLANK
        n = max(answered_top(blank), self.inherited)
        return Sample(self.comparison, self.order[:n], np.where(blank, SKIPPED, answers)[:n], self.chances(n))


def answered_top(blank: np.ndarray) -> int:
    """The length of the longest top part of an order that ends in an answer and has next to no gaps."""
    ends = np.flatnonzero(~blank & (np.cumsum(blank) <= MOST_BLANKS * np.arange(1, len(blank) + 1)))
    return int(ends[-1]) + 1 if len(ends) else 0


def plan(comparison: Comparison, suspicion: Sequence[np.ndarray], draws: Draws) -> Design:
    """Design an audit. `suspicion` scores every item for each focus class: higher is more like a member."""
    before, after = comparison.before, comparison.after
    sizes = np.full(len(comparison), ANY / len(comparison))
    elsewhere = before != after
    for column, score in zip(comparison.focus, suspicion, strict=True):
        # Gained and lost items get the same chance, so that the sample cannot favour either model.
        differing, agreed = comparison.differing(column), (before == column) & (after == column)
        suspected = _suspected(score, ~(differing | agreed))
        parts = DIFFERING * _shares(differing) + AGREED * _shares(agreed) + SUSPECTED * _shares(suspected)
        sizes += parts / len(comparison.focus)
        elsewhere &= ~differing
    sizes += (DIFFERING_ELSEWHERE if comparison.focus else DIFFERING) * _shares(elsewhere)
    lots = _lots(2 * comparison.groups + comparison.differs(comparison.scope), draws)
    return Design(comparison, sizes, lots, np.zeros(len(lots)))


def _shares(amounts: np.ndarray) -> np.ndarray:
    """Scale to a sum of 1. A handful of items counts as ten, or they would all go first at the cost of the rest."""
    return amounts / max(amounts.sum(), 10 * amounts.max(), 1e-12)


def _suspected(score: np.ndarray, unclaimed: np.ndarray) -> np.ndarray:
    """Where members that both models miss may hide. It goes by rank, as the scores need not be calibrated."""
    rank = np.searchsorted(np.sort(-score[unclaimed]), -score, side="right")
    return unclaimed / (rank + max((~unclaimed).sum(), 10))


def _lots(cells: np.ndarray, draws: Draws) -> np.ndarray:
    """Uniform lots, evenly spaced within each cell, so that a sample reaches as many groups as it can.

    A cell is the part of a group on which the models differ, or the rest. Its first item is the sequential test's.
    """
    order = np.lexsort((draws.of_item, cells))
    place = np.empty(len(cells))
    place[order] = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    return (draws.of_group + place) / np.bincount(cells)[cells]
