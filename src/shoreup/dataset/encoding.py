"""The one route from items to a matrix, for learners, projects, exported models and the benchmark."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.cluster import map_items
from shoreup.dataset.cache import Cache
from shoreup.dataset.inputs import chunk_size
from shoreup.dataset.matrices import LazyMatrix
from shoreup.encoders import Encoder, Problem
from shoreup.encoders.characters import Characters
from shoreup.readers import Items, RowNumbers

Progress = Callable[[str, int, int], None]  # what is being done, how much of it is done, and of how much
CACHED_KINDS = ("images", "text")


def silent(task: str, done: int, total: int) -> None:
    """The progress display that shows nothing."""


def encode(
    encoder: Encoder,
    items: Items,
    cache: Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    digests: np.ndarray | None = None,
) -> tuple[Any, dict[int, str]]:
    """A matrix that can be indexed by rows, and the reason for each item whose row means nothing.

    The cache goes by `digests`, which spare reading the items again. Failures are not cached, since a file may be
    readable next time.
    """
    if isinstance(encoder, Characters) and items.kind == "text":
        return character_counts(encoder, len(items), items.content.__getitem__), {}
    if cache is None or items.kind not in CACHED_KINDS:
        blocks, problems = [], dict[int, str]()
        for _, vectors, reasons in _chunks(encoder, items, np.arange(len(items)), progress):
            blocks.append(vectors)
            problems |= reasons
        return items.content if items.kind == "embeddings" else np.concatenate(blocks), problems

    store, failed = Cache(cache, encoder), dict[int, str]()
    digests = items.digests() if digests is None else digests
    for rows, vectors, reasons in _chunks(encoder, items, store.missing(digests), progress):
        failed |= {int(digests[row]): reason for row, reason in reasons.items()}
        good = ~np.isin(rows, list(reasons))
        store.put(digests[rows[good]], vectors[good])
    problems = {row: failed[digest] for row, digest in enumerate(digests.tolist()) if digest in failed}
    return store.matrix(digests), problems


def character_counts(encoder: Characters, n_rows: int, texts: Callable[[np.ndarray], Any]) -> LazyMatrix:
    """Counts can take more room than embeddings and are quick to make, so they are made anew from the texts."""
    return LazyMatrix((n_rows, encoder.width), partial(_count, encoder, texts))


def _count(encoder: Characters, texts: Callable[[np.ndarray], Any], rows: np.ndarray) -> Any:
    return encoder.encode(Items("text", Path(), RowNumbers(range(len(rows))), texts(rows)))[0]


def _chunks(
    encoder: Encoder, items: Items, rows: np.ndarray, progress: Callable[[int, int], None]
) -> Iterator[tuple[np.ndarray, np.ndarray, dict[int, str]]]:
    step = chunk_size(items)
    encoded = map_items(partial(_encode_chunk, encoder), items if len(rows) == len(items) else items[rows], step)
    for start in range(0, len(rows), step):
        progress(start, len(rows))
        chunk, (vectors, problems) = rows[start : start + step], next(encoded)
        yield chunk, vectors, {int(chunk[problem.row]): problem.reason for problem in problems}
        progress(start + len(chunk), len(rows))


def _encode_chunk(encoder: Encoder, chunk: Items) -> tuple[np.ndarray, list[Problem]]:
    """Embeddings are only checked, so there is no need to hand them back."""
    vectors, problems = encoder.encode(chunk)
    return np.empty(0) if chunk.kind == "embeddings" else vectors, problems
