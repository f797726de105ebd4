"""Which items of a source are worth encoding."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shoreup.dataset.encoding import CACHED_KINDS
from shoreup.dataset.inputs import Input
from shoreup.numerics.rows import shuffle_within_classes

EMBEDDED_ROWS = 52_000  # an expert learns from 50,000, and is judged on 2,000 others
_SMALL_CLASS = 0.2  # of an even share


def used_rows(source: Input, labels: Sequence[Any] | np.ndarray, seed: int | None) -> tuple[np.ndarray, list[str]]:
    """Also return notes. A network is spared the items with no label, and more than the experts would use."""
    if source.main.kind not in CACHED_KINDS:
        return np.arange(len(source)), []
    rows = np.flatnonzero((names := np.array(labels, str)) != "")
    if len(rows) <= EMBEDDED_ROWS:
        return rows, []
    _, classes, counts = np.unique(names[rows], return_inverse=True, return_counts=True)
    quotas = np.ceil(EMBEDDED_ROWS * np.maximum(counts / len(rows), _SMALL_CLASS / len(counts)))
    order, place_in_class = shuffle_within_classes(classes, np.random.default_rng(seed))
    used = np.sort(rows[order[place_in_class < np.repeat(quotas, counts)]])
    note = (
        f"The model learns from {len(used):,} of the source's {len(rows):,} items, so only those are embedded. "
        "They are drawn at random, in the classes' own shares, and small classes stay whole."
    )
    return used, [note]
