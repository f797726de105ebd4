"""The user's own files: finding them again, and noticing that they have changed."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.readers import Items, Shards
from shoreup.readers.digests import digest_file
from shoreup.store import Link
from shoreup.store.arrays import read_array


def make_link(project: Path, path: Path, files: Iterable[Path] = ()) -> Link:
    """`files` are those to watch: `path` itself, or files below it."""
    path = path.absolute()
    names = [file.absolute().relative_to(path).as_posix() for file in files]
    return Link(os.path.normpath(path), relative_path(path, project), stamp(path, names))


def watch(project: Path, items: Items) -> Link:
    """A link to a file that the project has copied what it needs from, with enough to tell if it changes."""
    link = make_link(project, items.path, files_behind(items.content) or ([items.path] if items.path.is_file() else []))
    return replace(link, content=_hash(items.path, link.stamp))


def restamped(project: Path, link: Link) -> Link | None:
    """The link with its files' present times, or None if their content is not what it was."""
    path = locate(project, link)
    now = stamp(path, link.stamp)
    same_sizes = [size for size, _ in now.values()] == [size for size, _ in link.stamp.values()]
    return replace(link, stamp=now) if same_sizes and _hash(path, now) == link.content else None


def _hash(path: Path, names: Iterable[str]) -> str:
    return ",".join(f"{digest_file(str(path / name)):x}" for name in names)


def relative_path(path: Path | str, start: Path) -> str:
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        path = os.path.relpath(path, start)
    return str(path).replace(os.sep, "/")


def locate(project: Path, link: Link) -> Path:
    """Data that moved along with the project comes before what is left at the old place."""
    beside = Path(os.path.normpath(project / link.relative))
    return beside if beside.exists() else Path(link.absolute)


def stamp(path: Path, names: Iterable[str]) -> dict[str, list[int]]:
    stats = {name: (path / name).stat() for name in names if (path / name).is_file()}
    return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}


def touched(project: Path, link: Link) -> bool:
    return stamp(locate(project, link), link.stamp) != link.stamp


def files_behind(matrix: Any) -> list[Path]:
    """The .npy files that a matrix is read from. There are none if it is in memory."""
    if isinstance(matrix, Shards):
        return matrix.paths
    return [Path(matrix.filename)] if getattr(matrix, "filename", None) else []


def open_linked(project: Path, link: Link) -> Any:
    files = [locate(project, link) / name for name in link.stamp]
    if missing := [file for file in files if not file.is_file()]:
        raise ShoreupError(
            f"The project's embeddings are no longer at {missing[0]}. "
            "Say where they are now: shoreup relink DIR --target PATH"
        )
    return read_array(files[0]) if len(files) == 1 else Shards(files)


def checksum(digests: np.ndarray) -> str:
    return hashlib.sha256(digests.astype("<u8").tobytes()).hexdigest()


def resolve(origin: Path, relative: str) -> str:
    """The inverse of `relative_path`. The origin may be a list file, which ".." then steps out of."""
    return os.path.normpath(origin / relative)
