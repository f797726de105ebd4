"""The one rule for files that users name: what shoreup did not write, or what was edited since, is never lost.

A hidden file beside each output holds the hash of what was written. A file that does not match it is renamed, and not
replaced.
"""

import hashlib
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, Any

from shoreup.errors import ShoreupError, ShoreupWarning
from shoreup.store.files import put_in_place, staging, sync


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A name to write under. When the block ends, that file becomes `path`."""
    if path.exists() and not path.is_file():
        raise ShoreupError(f"{path} is a folder or a device. Name a file with --out.")
    with staging(path) as draft:
        yield draft
        sync(draft)  # before the check, so that little time passes between that and the swap
        written = _hash(draft)
        notes = make_way(path) if path.is_file() and _hash(path) != written else []
        put_in_place(draft, path)
    with suppress(OSError):  # without its record, the file is only kept once more than it needs to be
        _record(path).write_bytes(written)
    for note in notes:
        warnings.warn(note, ShoreupWarning, stacklevel=2)


@contextmanager
def writing(path: Path, mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    with drafting(path) as draft, draft.open(mode, **options) as file:
        yield file


def must_be_kept(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    return not _record(path).is_file() or _record(path).read_bytes() != _hash(path)


def make_way(path: Path) -> list[str]:
    """Rename the file if it must be kept, and return a note on that."""
    if not must_be_kept(path):
        return []
    return [f"{path} was not written by shoreup, or was edited since. It is kept as {move_aside(path, path.parent)}."]


def move_aside(path: Path, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    names = (folder / f"{path.stem}-old{number}{path.suffix}" for number in count(1))
    shutil.move(path, free := next(name for name in names if not name.exists() and not name.is_symlink()))
    sync(folder)
    return free


def refuse_to_replace(out: Path, inputs: Iterable[Path | None]) -> None:
    """A file that is still needed under its name is not even renamed."""
    if out.exists() and any(path is not None and path.exists() and path.samefile(out) for path in inputs):
        raise ShoreupError(f"{out} is also an input, and would be written over. Choose another file with --out.")


def _record(path: Path) -> Path:
    return path.with_name(f".{path.name}.shoreup")


def _hash(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
