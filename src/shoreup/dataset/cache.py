"""Vectors on disk, by encoder and by the content of each item, so that nothing is embedded twice."""

import hashlib
import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.dataset.matrices import LazyMatrix
from shoreup.encoders import Encoder
from shoreup.readers import Shards
from shoreup.store.files import fresh_name, read_array, write_rows


class Cache:
    """Files are only ever added, so any number of processes may share one folder."""

    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self.folder = folder / hashlib.sha256(json.dumps(encoder.spec(), sort_keys=True).encode()).hexdigest()[:16]

    def missing(self, digests: np.ndarray) -> np.ndarray:
        """The position of the first copy of each digest that is not here."""
        first_copies = np.sort(np.unique(digests, return_index=True)[1])
        return first_copies[~np.isin(digests[first_copies], self._contents()[1])]

    def put(self, digests: np.ndarray, vectors: np.ndarray) -> None:
        if len(digests):
            name = fresh_name("chunk")
            write_rows(self.folder / f"{name}.npy", [vectors], len(digests))
            write_rows(self.folder / f"{name}.digests", [digests], len(digests))  # this one makes it count

    def matrix(self, digests: np.ndarray) -> Any:
        """A row for each digest. That of one which is not here means nothing."""
        files, known = self._contents()
        if not files:
            return np.zeros((len(digests), 1), np.float32)
        order, shards = np.argsort(known), Shards(files)
        places = order[np.searchsorted(known, digests, sorter=order).clip(max=len(known) - 1)]
        return LazyMatrix((len(digests), shards.shape[1]), partial(_gather, shards, places))

    def _contents(self) -> tuple[list[Path], np.ndarray]:
        lists = sorted(self.folder.glob("*.digests"))
        digests = [read_array(path, mapped=False) for path in lists]
        return [path.with_suffix(".npy") for path in lists], np.concatenate([np.empty(0, np.uint64), *digests])


def _gather(shards: Shards, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return shards[places[rows]]
