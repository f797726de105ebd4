"""Chunks that travel as paths and row numbers, so that workers read the data for themselves."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.cluster.connection import Result, connected, spread
from shoreup.numerics.pool import ArrayPool, chunk_rows, map_rows
from shoreup.readers import Items, Shards

CHUNKS_PER_TASK = 128  # a chunk is sized for the processor's cache, and a task to be worth sending


class FilePool(ArrayPool):
    """A pool in .npy files. Workers scan the same chunks as this process would, and so get the same results."""

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if (shards := _for_workers(self.array)) is None:
            return super().map(function)
        step = CHUNKS_PER_TASK * chunk_rows(self.shape[1])
        tasks = (range(start, min(start + step, len(shards))) for start in range(0, len(shards), step))
        return np.concatenate(list(spread(partial(map_rows, shards, function), tasks)))


def map_items(function: Callable[..., Result], items: Items, step: int, *beside: Iterable[Any]) -> Iterator[Result]:
    """Apply a function to the items, `step` at a time. As with `map`, `beside` gives further arguments for each."""
    check = items.kind == "images" and connected()
    image = next(filter(Path.is_file, (Path(p) for p in items.content if isinstance(p, str))), None) if check else None
    return spread(partial(_call, function, image), zip(_pieces(items, step), *beside, strict=True))


def _pieces(items: Items, step: int) -> Iterator[Items]:
    shards = _for_workers(items.content)
    for start in range(0, len(items), step):
        if shards is None:
            yield items[start : start + step]
        else:
            ids = items.ids[start : start + step]
            yield replace(items, ids=ids, content=_Unread(shards, start, len(ids)), labels=None, groups=None)


@dataclass(frozen=True)
class _Unread:
    """Rows that are read by whoever unpickles them."""

    shards: Shards
    start: int
    count: int

    def __reduce__(self) -> tuple[Any, ...]:
        return Shards.__getitem__, (self.shards, slice(self.start, self.start + self.count))


def _for_workers(matrix: Any) -> Shards | None:
    """The matrix as paths, if there are workers and it is the whole of some files."""
    if not connected():
        return None
    if isinstance(matrix, Shards):
        return matrix
    file = getattr(matrix, "filename", None) or getattr(getattr(matrix, "base", None), "filename", None)
    return shards if file and (shards := Shards([Path(file)])).shape == matrix.shape else None


def _call(function: Callable[..., Result], image: Path | None, arguments: tuple[Any, ...]) -> Result:
    """A worker that lacks the images must fail, or it would set its share of them aside as unreadable."""
    if image is not None:
        image.stat()
    return function(*arguments)
