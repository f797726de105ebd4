"""Which shares differ between the reference and new items.

Every comparison is Fisher's exact test of two shares, with Bonferroni's correction. Counts are first divided by the
size of a typical group, as if the items of a group were copies. A shift must also be large enough to matter.
"""

from dataclasses import dataclass

import numpy as np

from shoreup.drift.reference import Counts, Reference

SIGNIFICANCE = 0.025  # the tests in `ranks` have the other half of 5%
FAMILIES = 3  # that share it: the classes' shares, the measures of all items, and those of each class's
SMALLEST_EFFECT = 0.2  # Cohen's h, as from 50% to 60%, or from 1% to 4%
RARE, MOST = 0.03, 0.5  # a shift is plain if most new items lie where so few of the reference did


@dataclass(frozen=True)
class Shifts:
    """Shares of items, in arrays of one shape."""

    before: np.ndarray
    now: np.ndarray
    effect: np.ndarray  # 0 unless the shift is significant, and large enough

    @property
    def plain(self) -> np.ndarray:
        beyond = (self.before <= RARE) & (self.now >= MOST) | (self.before >= 1 - RARE) & (self.now <= 1 - MOST)
        return beyond & (self.effect > 0)


def of_classes(reference: Reference, new: Counts) -> Shifts:
    """The share of the items that is predicted to be of each class."""
    old = reference.counts
    sides = [(side.predicted, side.items[0], side.group_size[0]) for side in (old, new)]
    return _shifts(*sides, tests=np.array(len(old.predicted)))


def of_measures(reference: Reference, new: Counts, tested: np.ndarray) -> Shifts:
    """The share of each stratum that lies above each cut. `tested` marks the measures."""
    live = ~np.isnan(reference.cuts) & tested
    tests = np.full(live.shape, live[1:].sum())
    tests[0] = live[0].sum()
    sides = [(c.above * live, c.items[:, None, None], c.group_size[:, None, None]) for c in (reference.counts, new)]
    return _shifts(*sides, tests=tests)


def _shifts(*sides: tuple[np.ndarray, np.ndarray, np.ndarray], tests: np.ndarray) -> Shifts:
    """Each side has the items that count, all its items, and the size of a typical group."""
    from scipy.stats import hypergeom

    before, now = (hits / np.maximum(items, 1) for hits, items, _ in sides)
    effect = 2 * np.abs(np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(before)))
    large = effect >= SMALLEST_EFFECT
    old, new = (np.broadcast_to(np.round(items / size), large.shape)[large] for _, items, size in sides)
    old_hits, new_hits = np.round(before[large] * old), np.round(now[large] * new)
    law = hypergeom(old + new, old_hits + new_hits, new)
    p = np.ones(large.shape)
    p[large] = 2 * np.minimum(law.cdf(new_hits), law.sf(new_hits - 1))
    return Shifts(before, now, np.where(p * tests <= SIGNIFICANCE / FAMILIES, effect, 0))
