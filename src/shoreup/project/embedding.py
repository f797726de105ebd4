"""From items to vectors. What a network embeds is cached by content, so that interrupted work is never repeated."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.cluster import map_items
from shoreup.encoders import Encoder, Problem
from shoreup.readers import Items, Shards
from shoreup.store.files import fresh_name, read_array, write_rows

Progress = Callable[[str, int, int], None]  # what is being done, how much of it is done, and of how much

_CHUNK_ITEMS = {"images": 256, "text": 2048}
CACHED_KINDS = tuple(_CHUNK_ITEMS)
_BLOCK_VALUES = 1 << 22


def silent(task: str, done: int, total: int) -> None:
    """The progress display that shows nothing."""


def chunk_size(items: Items) -> int:
    return _CHUNK_ITEMS.get(items.kind) or 1 + _BLOCK_VALUES // max(1, items.content.shape[1])


@dataclass(frozen=True)
class Embedded:
    """The vectors of some items. That of an item with a problem means nothing."""

    matrix: Any
    places: np.ndarray | None  # each item's row in the matrix, unless the two are in the same order
    problems: dict[int, str]

    def take(self, rows: np.ndarray) -> np.ndarray:
        return self.matrix[rows if self.places is None else self.places[rows]]

    def encoded(self, chunk: Items, start: int) -> tuple[np.ndarray, list[Problem]]:
        """What the encoder gave for the items from `start` on."""
        bad = [row for row in range(len(chunk)) if start + row in self.problems]
        problems = [Problem(row, chunk.ids[row], self.problems[start + row]) for row in bad]
        return self.take(start + np.arange(len(chunk))), problems

    def write(self, path: Path, rows: np.ndarray) -> None:
        step = 1 + _BLOCK_VALUES // self.matrix.shape[1]
        blocks = (self.take(rows[start : start + step]) for start in range(0, max(len(rows), 1), step))
        write_rows(path, blocks, len(rows))


@dataclass(frozen=True)
class Embedder:
    encoder: Encoder
    cache: Path
    progress: Progress = silent

    def embed(self, items: Items, digests: np.ndarray, side: str) -> Embedded:
        if items.kind in CACHED_KINDS:
            return self._through_cache(items, digests, f"Embedding the {side}")
        blocks, problems = [], dict[int, str]()
        for rows, vectors, reasons in self._encode(items, np.arange(len(items)), f"Reading the {side}"):
            problems |= {int(rows[at]): reason for at, reason in reasons.items()}
            if items.kind == "table":
                blocks.append(vectors)
        return Embedded(np.concatenate(blocks) if blocks else items.content, None, problems)

    def _encode(
        self, items: Items, rows: np.ndarray, task: str
    ) -> Iterator[tuple[np.ndarray, np.ndarray, dict[int, str]]]:
        step = chunk_size(items)
        encoded = map_items(
            partial(_encode_chunk, self.encoder), items if len(rows) == len(items) else items[rows], step
        )
        for start in range(0, len(rows), step):
            self.progress(task, start, len(rows))
            chunk, (vectors, problems) = rows[start : start + step], next(encoded)
            yield chunk, vectors, {problem.row: problem.reason for problem in problems}
            self.progress(task, start + len(chunk), len(rows))

    def _through_cache(self, items: Items, digests: np.ndarray, task: str) -> Embedded:
        """Copies are embedded once. Failures are not cached, since a file may be readable next time."""
        folder = self.cache / hashlib.sha256(json.dumps(self.encoder.spec(), sort_keys=True).encode()).hexdigest()[:16]
        first_copies = np.sort(np.unique(digests, return_index=True)[1])
        wanted = first_copies[~np.isin(digests[first_copies], _cached(folder)[1])]
        failed: dict[int, str] = {}
        for rows, vectors, reasons in self._encode(items, wanted, task):
            failed |= {int(digests[rows[at]]): reason for at, reason in reasons.items()}
            good = np.setdiff1d(np.arange(len(rows)), list(reasons))
            if len(good):
                name = fresh_name("chunk")
                write_rows(folder / f"{name}.npy", [vectors[good]], len(good))
                write_rows(folder / f"{name}.digests", [digests[rows[good]]], len(good))  # this one makes it count
        problems = {row: failed[digest] for row, digest in enumerate(digests.tolist()) if digest in failed}
        files, known = _cached(folder)
        if not files:
            return Embedded(np.zeros((len(items), 1)), None, problems)
        order = np.argsort(known)
        places = order[np.searchsorted(known, digests, sorter=order).clip(max=len(known) - 1)]
        return Embedded(Shards(files), places, problems)


def _encode_chunk(encoder: Encoder, chunk: Items) -> tuple[np.ndarray, list[Problem]]:
    """Embeddings are only checked, so there is no need to hand them back."""
    vectors, problems = encoder.encode(chunk)
    return vectors[:0] if chunk.kind == "embeddings" else vectors, problems


def _cached(folder: Path) -> tuple[list[Path], np.ndarray]:
    lists = sorted(folder.glob("*.digests"))
    digests = [read_array(path, mapped=False) for path in lists]
    return [path.with_suffix(".npy") for path in lists], np.concatenate([np.empty(0, np.uint64), *digests])
