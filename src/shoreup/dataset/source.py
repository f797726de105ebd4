"""Which items of a source are worth encoding."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shoreup.dataset.encoding import CACHED_KINDS
from shoreup.dataset.inputs import Input
from shoreup.learner import data
from shoreup.numerics.rows import thin


def used_rows(source: Input, labels: Sequence[Any] | np.ndarray, seed: int | None) -> tuple[np.ndarray, list[str]]:
    """Also return notes. A network is spared the items with no label, and those that a learner would thin out."""
    if source.main.kind not in CACHED_KINDS:
        return np.arange(len(source)), []
    rows = np.flatnonzero((names := np.array(labels, str)) != "")
    if len(rows) <= data.SOURCE_ROWS:
        return rows, []
    note = (
        f"The model learns from {data.SOURCE_ROWS:,} of the source's {len(rows):,} items, so only those are embedded. "
        "They are drawn at random, and small classes stay whole."
    )
    classes = np.unique(names[rows], return_inverse=True)[1]
    return rows[thin(classes, data.SOURCE_ROWS, np.random.default_rng(seed))], [note]
