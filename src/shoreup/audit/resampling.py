"""What the counts behind a metric might be on new items: a Bayesian bootstrap over groups (Rubin, 1981).

Each group gets one random multiplier, which scales both its items in the reserve and its weighted answers. That
carries the reserve's own sampling error and the audit's together.

A bootstrap cannot produce what it never saw, so alone it would turn 5 right of 5 into a sure 100%. Each count thus
gets part of one unseen group as well, placed where it is least welcome. With equal weights and a whole unseen group,
this gives the intervals of Clopper and Pearson.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from shoreup.audit.design import SKIPPED, Sample, Scope

BOTH, GAINED, LOST, NEITHER = range(4)  # by which models put an item in the class
BUCKETS = 256  # more groups than this share multipliers, which leaves the spread of a ratio as it is

# Whether the unseen group of each kind of item is in the class. The four cases favour one model or the other, and
# flatter both or neither. An interval reaches to the most extreme of them.
_UNSEEN_IS_MEMBER = np.array([[1, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 1]], dtype=np.float32).T[..., None]


@dataclass(frozen=True)
class Multipliers:
    groups: np.ndarray  # (buckets, draws)
    unseen: np.ndarray  # (kinds, 1, draws)


@cache
def multipliers(draws: int, unseen_groups: float) -> Multipliers:
    """Always the same, so that the same answers give the same verdicts."""
    rng = np.random.default_rng(0)
    groups = rng.standard_exponential((BUCKETS, draws), dtype=np.float32)
    return Multipliers(groups, rng.standard_gamma(unseen_groups, (4, 1, draws), dtype=np.float32) + 1e-6)


AS_SEEN = Multipliers(np.ones((BUCKETS, 1), dtype=np.float32), np.full((4, 1, 1), 0.2, dtype=np.float32))


@dataclass(frozen=True)
class Counts:
    """Items by kind (the first axis), for each case and draw."""

    members: np.ndarray
    others: np.ndarray

    def metric(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Precision, recall or F1, before and after. Accuracy is the recall of an `accuracy_tally`."""
        return self._of(name, LOST), self._of(name, GAINED)

    def _of(self, name: str, own: int) -> np.ndarray:
        right = self.members[BOTH] + self.members[own]
        if name == "precision":
            return right / (right + self.others[BOTH] + self.others[own])
        members = self.members.sum(axis=0)
        if name == "f1":
            return 2 * right / (members + right + self.others[BOTH] + self.others[own])
        return right / members


@dataclass(frozen=True)
class Tally:
    """All that a sample says about one class, for each kind of item and bucket of groups."""

    table: np.ndarray  # (4, kinds, buckets): the weights of members, of others and of all answers; all items
    unseen_weight: np.ndarray  # (kinds, 1, 1), like the next two: how many items an answered group stands for
    unseen_size: np.ndarray  # how many items of the kind a group has
    known: np.ndarray  # whether the number of such items is known without labels

    def counts(self, by: Multipliers) -> Counts:
        totals = self.table.reshape(16, -1) @ by.groups[: self.table.shape[2]]
        members, others, answered, items = totals.reshape(4, 4, 1, -1)
        unseen = by.unseen * self.unseen_weight
        scale = np.where(self.known, (items + by.unseen * self.unseen_size) / (answered + unseen), 1)
        unseen_members = unseen * _UNSEEN_IS_MEMBER
        return Counts(scale * (members + unseen_members), scale * (others + (unseen - unseen_members)))


def kinds(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The kind of each item, from whether each model claims it."""
    return np.where(before, np.where(after, BOTH, LOST), np.where(after, GAINED, NEITHER))


def class_tally(sample: Sample, column: int) -> Tally:
    comparison = sample.comparison
    kind = kinds(comparison.before == column, comparison.after == column)
    member, answered_kind = sample.labels == column, kind[sample.positions]
    telling = member | (answered_kind != NEITHER)
    claimed = np.flatnonzero(kind != NEITHER)
    flags = np.array([member, ~member & (sample.labels != SKIPPED), telling])
    table = _table(sample, telling, answered_kind, flags, claimed, kind[claimed])
    return _tally(sample, table, [kind == k for k in range(4)], np.arange(4) != NEITHER)


def accuracy_tally(sample: Sample, scope: Scope) -> Tally:
    """Every item in the scope is a member, and a model claims those that it gets right."""
    comparison = sample.comparison
    before, after, truth = (comparison.within(scope, c) for c in (comparison.before, comparison.after, sample.labels))
    kind = kinds(before[sample.positions] == truth, after[sample.positions] == truth)

    def inside(classes: np.ndarray) -> np.ndarray:
        return ~np.isin(classes, comparison.focus) | (scope != "others")

    member, nothing = inside(sample.labels) & (sample.labels != SKIPPED), np.empty(0, dtype=np.int64)
    table = _table(sample, member, kind, member[None], nothing, nothing)
    same = before == after
    places = [same & inside(after), ~same & inside(after), ~same & inside(before), np.ones_like(same)]
    return _tally(sample, table, places, np.zeros(4, dtype=bool))


def _table(
    sample: Sample, telling: np.ndarray, kind: np.ndarray, flags: np.ndarray, items: np.ndarray, item_kind: np.ndarray
) -> np.ndarray:
    """Sum the flagged weights of the telling answers, and count `items`, by kind and bucket."""
    groups = sample.comparison.groups
    answered, counted = groups[sample.positions[telling]], groups[items]
    # Groups with answers carry most of the spread, so they are the first to get buckets of their own. The rest is
    # left to chance: dealing out a target that is sorted by class would make the buckets alike, and the spread small.
    shuffled = np.random.default_rng(0).permutation
    in_order = np.concatenate([shuffled(np.unique(answered)), shuffled(np.setdiff1d(counted, answered))])
    bucket = np.zeros(len(groups), dtype=np.int64)
    bucket[in_order] = np.arange(len(in_order)) % BUCKETS
    table = np.zeros((4, 4, np.clip(len(in_order), 1, BUCKETS)), dtype=np.float32)
    for sums, flag in zip(table, flags, strict=False):
        np.add.at(sums, (kind[telling], bucket[answered]), (sample.weights * flag)[telling])
    np.add.at(table[3], (item_kind, bucket[counted]), 1)
    return table


def _tally(sample: Sample, table: np.ndarray, places: list[np.ndarray], known: np.ndarray) -> Tally:
    """`places` marks, for each kind, the items among which an unseen group of that kind could be."""
    comparison, sizes, weights = sample.comparison, [], []
    for place in places:
        # A group seldom changes as a whole. One typical group is mixed in, for a kind that has few items or none.
        parts = np.append(np.bincount(comparison.groups[place]), comparison.group_size)
        sizes.append(parts @ parts / parts.sum())
        weights.append(max((1 / sample.chances[place]).mean() if place.any() else 0, sizes[-1]))
    weight, size = np.array([weights, sizes], dtype=np.float32)[..., None, None]
    return Tally(table, weight, size, known[:, None, None])
