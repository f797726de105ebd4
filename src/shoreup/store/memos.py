"""Results that are slow to compute, kept on disk under a digest of all that they depend on, the code included."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
import scipy

from shoreup.errors import ShoreupError
from shoreup.store.database import Database
from shoreup.store.files import remove
from shoreup.store.trees import load_tree, save_tree

Tree = TypeVar("Tree")

MEMOS = "memos"
_KEPT = 12  # under each name; a report needs six
_ABANDONED_SECONDS = 3600


def _code() -> str:
    digest = hashlib.sha256(f"{np.__version__} {scipy.__version__}".encode())
    for folder, _, names in sorted(os.walk(Path(__file__).parents[1])):
        for name in sorted(name for name in names if name.endswith(".py")):
            digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()


CODE = _code()  # on import, so that a process which outlives an upgrade is not taken for the new release


def recall(database: Database, name: str, inputs: Callable[[], str], compute: Callable[[], Tree]) -> Tree:
    """`inputs` describes all that the result depends on. If that changes while it is computed, nothing is kept.

    A memo only saves time: one that is damaged is computed again, and one that cannot be written is done without.
    """
    before, folder = inputs(), database.path.with_name(MEMOS)
    path = folder / f"{name}-{hashlib.sha256((CODE + before).encode()).hexdigest()[:24]}"
    with suppress(ShoreupError):
        return load_tree(path, "memo", mapped=False)
    result = compute()
    if database.writable and inputs() == before:
        with suppress(ShoreupError, OSError):
            remove(path)
            _make_room(folder, name)
            save_tree(path, "memo", result, durable=False)
    return result


def _make_room(folder: Path, name: str) -> None:
    memos = sorted(folder.glob(f"{name}-*"), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    drafts = [path for path in folder.glob(".*") if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS]
    for path in memos[_KEPT - 1 :] + drafts:
        remove(path)
