"""Stored .npy files, each with a CRC-32 by which damage is noticed."""

import re
import zlib
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.store.files import fresh_name, replacing, sync

_IN_NAME = re.compile(r"\.([0-9a-f]{8})\.npy$")


def write_rows(path: Path, blocks: Iterable[np.ndarray], n_rows: int) -> None:
    """Write an .npy file a block at a time. A writable memory map would crash on a full disk."""
    blocks = iter(blocks)
    first = next(blocks)
    header = {"descr": first.dtype.str, "fortran_order": False, "shape": (n_rows, *first.shape[1:])}
    with replacing(path) as file:
        np.lib.format.write_array_header_1_0(file, header)
        for block in chain([first], blocks):
            file.write(block.astype(first.dtype, copy=False).tobytes())


def store_rows(folder: Path, stem: str, blocks: Iterable[np.ndarray], n_rows: int) -> Path:
    """Write an .npy file under a new name, which ends with its checksum."""
    write_rows(draft := folder / f"{fresh_name(stem)}.npy", blocks, n_rows)
    path = draft.rename(draft.with_suffix(f".{crc32(draft)}.npy"))
    sync(folder)
    return path


def crc32(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"{value:08x}"


def checksum_in_name(path: Path) -> str | None:
    """That of a file from `store_rows`. Format 1 has none."""
    return found[1] if (found := _IN_NAME.search(path.name)) else None


def is_whole(path: Path, checksum: str | None) -> bool:
    """A process reads each file once for this, unless it changes."""
    stat = path.stat()
    return (
        checksum is None
        or _known_crc32(path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) == checksum
    )


@lru_cache(4096)
def _known_crc32(path: Path, *stamp: int) -> str:
    return crc32(path)


def read_array(path: Path, mapped: bool = True, checksum: str | None = None) -> np.ndarray:
    try:
        if not is_whole(path, checksum):
            raise ValueError("its checksum is not the one that it was written with")
        return np.asarray(np.load(path, mmap_mode="r" if mapped else None, allow_pickle=False))
    except (OSError, ValueError, EOFError) as error:
        raise ShoreupError(f"{path} is missing or damaged ({error}). Copy the whole folder again.") from error
