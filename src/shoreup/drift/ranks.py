"""Do new items lie farther from their classes than the reference's did? Rank tests, which suit a few items best.

Each side is first thinned by the size of a typical group, as if the items of a group were copies.
"""

from dataclasses import dataclass

import numpy as np

from shoreup.drift.reference import Distances, typical_size

OF_ALL, OF_THE_FARTHEST, OF_CLASSES = 0.005, 0.01, 0.01  # significance levels, which add up to half of 5%
FARTHEST = (4, 8, 16, 32, 64)  # items of both sides together
SMALLEST_EFFECT = 0.06  # on the chance that a new item lies farther than an old one, which is 0.5 with no drift
SMALLEST_EXCESS = 0.005  # of the new items, among the farthest
FEWEST_NAMED = 3  # more items than usual among the farthest, for a class to be named for them
EXACT_PAIRS = 2_500


@dataclass(frozen=True)
class Farther:
    drift: bool
    by_class: np.ndarray  # the size of the effect, where the items that are put in a class were found to lie farther


def compare(old: Distances, new: Distances, n_classes: int, grouped_alike: float | None = None) -> Farther:
    """With `grouped_alike`, the new items are that share of some whose groups are unknown, and like the old ones."""

    def sides(then: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        size = typical_size(old.groups[then])
        new_size = typical_size(new.groups[now]) if grouped_alike is None else 1 + (size - 1) * grouped_alike
        return _thinned(old.values[then], size), _thinned(new.values[now], new_size)

    pairs = {c: sides(old.predicted == c, new.predicted == c) for c in np.intersect1d(old.predicted, new.predicted)}
    pairs = {c: pair for c, pair in pairs.items() if min(map(len, pair)) > 2}
    by_class = np.zeros(n_classes)
    for c, pair in pairs.items():
        by_class[c] = _effect(*pair, OF_CLASSES / len(pairs))
    then, now = sides(np.ones(len(old.values), bool), np.ones(len(new.values), bool))
    overall = _effect(then, now, OF_ALL / 2) or _effect(now, then, OF_ALL / 2)
    if (cut := _outlying(then, now)) is not None and not overall:
        usual, far = (np.bincount(side.predicted[side.values >= cut], minlength=n_classes) for side in (old, new))
        excess = far - usual * len(new.values) / len(old.values)
        by_class = np.maximum(by_class, np.where(excess >= max(FEWEST_NAMED, excess.max() / 2), excess / far.sum(), 0))
    return Farther(bool(overall or cut is not None or by_class.any()), by_class)


def _thinned(values: np.ndarray, group_size: float) -> np.ndarray:
    n = max(round(len(values) / group_size), 1)
    return np.sort(values)[((np.arange(n) + 0.5) * len(values) / n).astype(int)]


def _effect(then: np.ndarray, now: np.ndarray, level: float) -> float:
    """By the one-sided Mann-Whitney test. It is 0 unless that is significant, and large enough."""
    from scipy.stats import mannwhitneyu

    pairs, test = len(then) * len(now), mannwhitneyu(now, then, alternative="greater", method="asymptotic")
    if level < test.pvalue < 0.02 and pairs <= EXACT_PAIRS:  # the normal curve's far tail is too heavy
        test = mannwhitneyu(now, then, alternative="greater", method="exact")
    effect = test.statistic / pairs - 0.5
    return 2 * effect if test.pvalue <= level and effect >= SMALLEST_EFFECT else 0.0


def _outlying(then: np.ndarray, now: np.ndarray) -> float | None:
    """A distance from which on too many of the items are new ones, by Fisher's exact test."""
    from scipy.stats import hypergeom

    both = np.sort(np.concatenate([then, now]))
    cuts = both[[-n for n in FARTHEST if n < len(both)]]
    old_hits, new_hits = ((side >= cuts[:, None]).sum(axis=1) for side in (then, now))
    p = hypergeom.sf(new_hits - 1, len(both), old_hits + new_hits, len(now))
    found = (p * len(cuts) <= OF_THE_FARTHEST) & (new_hits / len(now) - old_hits / len(then) >= SMALLEST_EXCESS)
    return float(cuts[found][p[found].argmin()]) if found.any() else None
