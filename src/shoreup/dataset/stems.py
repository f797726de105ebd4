"""File names that differ only in a last number, as those of a burst or a clip do."""

import numpy as np

from shoreup.dataset.index import FEWEST_GROUPS
from shoreup.numerics.pool import Pool
from shoreup.readers import Items
from shoreup.readers.images import is_image_name
from shoreup.readers.reading import with_groups

STEM = r"^((?:.*/)?[^/]+)[_ -]\d+\.\w+$"  # a group pattern; the folder is part of the stem
LARGEST_TYPICAL = 40  # files; a stem with more names a class or a camera, and not one object
ALIKE = 0.7  # how often a file must be nearer to one of its stem than to one of another; by chance, 0.5
_PAIRS = 1000


def stem_groups(items: Items, pool: Pool, unreadable: list[int]) -> np.ndarray | None:
    """The stem of each file, if files that share one look alike. It is "" where a name has none."""
    if items.groups is not None or not is_image_name(items.ids[0]):
        return None
    stems = np.asarray(with_groups(items, STEM).groups)
    rows = np.setdiff1d(np.flatnonzero(stems != ""), unreadable)
    names, codes, sizes = np.unique(stems[rows], return_inverse=True, return_counts=True)
    shared = sizes[sizes > 1]
    if len(names) < FEWEST_GROUPS or len(shared) < 10 or np.median(shared) > LARGEST_TYPICAL:
        return None
    folders = {name.rpartition("/")[0] for name in names.tolist()}
    if 2 * len(folders) > len(names):  # as in cat/frame_1.jpg, where the stem says no more than the folder
        return None
    order = np.argsort(codes, kind="stable")
    return stems if _mates_are_nearer(pool, rows[order], codes[order]) >= ALIKE else None


def _mates_are_nearer(pool: Pool, rows: np.ndarray, codes: np.ndarray) -> float:
    """`rows` are sorted by the `codes` of their stems."""
    rng = np.random.default_rng(0)
    first = rng.choice(np.flatnonzero(codes[1:] == codes[:-1]), _PAIRS)
    stranger = rng.integers(len(rows), size=_PAIRS)
    wanted, places = np.unique(rows[[first, first + 1, stranger]], return_inverse=True)
    own, mate, other = pool.take(wanted)[places]
    nearer = np.linalg.norm(own - mate, axis=1) < np.linalg.norm(own - other, axis=1)
    return float(nearer[codes[first] != codes[stranger]].mean())
