"""Files that are either whole and durable, or absent."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from shoreup.errors import ShoreupError


def check_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise ShoreupError(
            f"{path} has format version {found}, and this release of shoreup reads up to version {known}. "
            "Upgrade shoreup to open it."
        )


def fresh_name(stem: str) -> str:
    """New data never takes the name of old data, so a reader of the old is not disturbed."""
    return f"{stem}-{secrets.token_hex(6)}"


def sync(path: Path) -> None:
    """Put a file, or a folder's list of names, on the disk."""
    if path.is_dir() and os.name == "nt":
        return  # Windows cannot open a folder, and journals its names itself
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """A hidden name beside `path` to write under. Whatever still has that name at the end is removed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(fresh_name(f".{path.name}"))
    try:
        yield draft
    except OSError as error:
        raise ShoreupError(
            f"Cannot write {path}: {error.strerror or error}. Check the path and the free space, then try again."
        ) from error
    finally:
        remove(draft)


@contextmanager
def replacing(path: Path, mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path` once it is complete."""
    with staging(path) as draft:
        with draft.open(mode, **options) as file:
            yield file
        put_in_place(draft, path)


def put_in_place(draft: Path, path: Path) -> None:
    sync(draft)
    draft.replace(path)
    sync(path.parent)
