"""Vectors on disk, by encoder and by the content of each item, so that nothing is embedded twice."""

import hashlib
import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.dataset.matrices import LazyMatrix
from shoreup.encoders import Encoder
from shoreup.errors import ShoreupError
from shoreup.readers import Shards
from shoreup.store.arrays import checksum_in_name, is_whole, read_array, store_rows, write_rows


class Cache:
    """Files are only ever added, so any number of processes may share one folder. A damaged one is passed over."""

    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self.folder = folder / hashlib.sha256(json.dumps(encoder.spec(), sort_keys=True).encode()).hexdigest()[:16]

    def missing(self, digests: np.ndarray) -> np.ndarray:
        """The position of the first copy of each digest that is not here."""
        first_copies = np.sort(np.unique(digests, return_index=True)[1])
        return first_copies[~np.isin(digests[first_copies], self._contents(digests)[1])]

    def put(self, digests: np.ndarray, vectors: np.ndarray) -> None:
        if len(digests):
            path = store_rows(self.folder, "chunk", [vectors], len(digests))
            write_rows(path.with_suffix(".digests"), [digests], len(digests))  # this one makes it count

    def matrix(self, digests: np.ndarray) -> Any:
        """A row for each digest. That of one which is not here means nothing."""
        files, known = self._contents(digests)
        if not files:
            return np.zeros((len(digests), 1), np.float32)
        order, shards = np.argsort(known), Shards(files)
        places = order[np.searchsorted(known, digests, sorter=order).clip(max=len(known) - 1)]
        return LazyMatrix((len(digests), shards.shape[1]), partial(_gather, shards, places))

    def _contents(self, wanted: np.ndarray) -> tuple[list[Path], np.ndarray]:
        """The whole files that hold any of the wanted digests, and the digest of each of their rows."""
        files, known, wanted = [], [np.empty(0, np.uint64)], np.sort(wanted)
        for listing in sorted(self.folder.glob("*.digests")):
            with suppress(ShoreupError, FileNotFoundError):
                digests, path = read_array(listing, mapped=False), listing.with_suffix(".npy")
                needed = np.searchsorted(wanted, digests, "right") > np.searchsorted(wanted, digests)
                if needed.any() and is_whole(path, checksum_in_name(path)):
                    files.append(path)
                    known.append(digests)
        return files, np.concatenate(known)


def _gather(shards: Shards, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return shards[places[rows]]
