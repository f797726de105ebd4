"""Embeddings: one .npy file, an .npz archive, or a folder of .npy files. Nothing is ever unpickled."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.limits import MAX_FEATURES
from shoreup.readers.items import Items, RowNumbers, check_ids

_ROLES = {"x": "X", "y": "y", "label": "y", "labels": "y", "id": "id", "ids": "id", "group": "group", "groups": "group"}
_LOAD_ERRORS = (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error)


class Shards:
    """Several .npy files as one matrix. Only the rows that are asked for are read, and it pickles as its paths."""

    ndim = 2
    _last: tuple[int, np.ndarray] | None = None

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = [path.absolute() for path in paths]
        layouts = [(part.shape, part.dtype) for part in (_check_matrix(path, _load(path)) for path in self.paths)]
        width = layouts[0][0][1]
        for path, (shape, _) in zip(self.paths, layouts, strict=True):
            if shape[1] != width:
                raise ShoreupError(f"{path} has {shape[1]} columns, and {paths[0].name} has {width}. Move it away.")
        self.starts = np.cumsum([0, *(shape[0] for shape, _ in layouts)])
        self.shape = (int(self.starts[-1]), width)
        self.dtype = np.result_type(*{dtype for _, dtype in layouts})

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        if isinstance(rows, slice) and (run := range(len(self))[rows]) and run.step == 1:
            shard = int(np.searchsorted(self.starts, run.start, side="right")) - 1
            if run.stop <= self.starts[shard + 1]:
                first = run.start - self.starts[shard]
                return np.asarray(self._mapped(shard)[first : first + len(run)], self.dtype)
        rows = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.asarray(rows)
        rows = np.where(rows < 0, rows + len(self), rows)
        owners = np.searchsorted(self.starts, rows, side="right") - 1
        taken = np.empty((len(rows), self.shape[1]), self.dtype)
        for shard in np.unique(owners):
            here = owners == shard
            taken[here] = _load(self.paths[shard])[rows[here] - self.starts[shard]]
        return taken

    def _mapped(self, shard: int) -> np.ndarray:
        """A scan reads one shard after another, so the last stays open."""
        if (last := self._last) is None or last[0] != shard:
            self._last = last = shard, np.asarray(_load(self.paths[shard]))
        return last[1]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_last": None}


def read_embeddings(path: Path, files: Sequence[str] = ()) -> Items:
    """`files` are the .npy files of a folder. X.npy, y.npy, id.npy and group.npy mean what they do in an archive."""
    arrays: dict[str, Any]
    if files:
        roles = {name: _ROLES.get(name.lower().removesuffix(".npy")) for name in files}
        arrays = {role: _load(path / name) for name, role in roles.items() if role}
        shards = [path / name for name in sorted(files, key=_natural_order) if not roles[name]]
        if shards and "X" not in arrays:
            arrays["X"] = Shards(shards)
    else:
        loaded = _load(path)
        arrays = {"X": loaded} if isinstance(loaded, np.ndarray) else _unpack(path, loaded)
    if "X" not in arrays:
        raise ShoreupError(f"{path} has no array named X. Save the embeddings with np.savez(path, X=X, y=y).")
    matrix = _check_matrix(path, arrays["X"])
    if not len(matrix):
        raise ShoreupError(f"{path} has no rows. Check the code that saved it.")
    ids, labels, groups = (_as_text(path, name, arrays.get(name), len(matrix)) for name in ("id", "y", "group"))
    if ids is None:
        return Items("embeddings", path, RowNumbers(range(len(matrix))), matrix, labels, groups)
    names = ids.tolist()
    check_ids(path, names, range(len(names)))
    return Items("embeddings", path, names, matrix, labels, groups)


def _natural_order(name: str) -> list[str | int]:
    return [int(part) if position % 2 else part for position, part in enumerate(re.split(r"(\d+)", name))]


def _load(path: Path) -> Any:
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except _LOAD_ERRORS as error:
        raise _unreadable(str(path), error) from None


def _unpack(path: Path, archive: Any) -> dict[str, np.ndarray]:
    arrays = {}
    with archive:
        for name in archive.files:
            if role := "X" if len(archive.files) == 1 else _ROLES.get(name.lower()):
                try:
                    arrays[role] = np.asarray(archive[name])
                except _LOAD_ERRORS as error:
                    raise _unreadable(f"The array {name} in {path}", error) from None
        if "X" not in arrays:
            raise ShoreupError(f"{path} holds {some(archive.files)} but no X. Save it with np.savez(path, X=X, y=y).")
    return arrays


def _unreadable(what: str, error: Exception) -> ShoreupError:
    if "object" in str(error).lower() and "pickled" not in str(error):
        return ShoreupError(f"{what} holds Python objects, which are unsafe to load. Save text as array.astype(str).")
    if isinstance(error, MemoryError):
        return ShoreupError(f"{what} does not fit in memory. Save it as .npy, which is read in pieces.")
    return ShoreupError(f"{what} is cut short, or was not written by NumPy. Save it again with np.save or np.savez.")


def _check_matrix(path: Path, matrix: Any) -> Any:
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiub" or not matrix.shape[1]:
        raise ShoreupError(
            f"{path} holds an array of {matrix.dtype} with shape {matrix.shape}. "
            "Save numbers, with one row for each item and one column for each feature."
        )
    if matrix.shape[1] > MAX_FEATURES:
        raise ShoreupError(f"{path} has {matrix.shape[1]:,} columns, and the limit is {MAX_FEATURES:,}. Keep fewer.")
    return matrix


def _as_text(path: Path, name: str, values: np.ndarray | None, rows: int) -> np.ndarray | None:
    if values is None:
        return None
    if values.shape not in ((rows,), (rows, 1)):
        raise ShoreupError(f"{path}: {name} has shape {values.shape}, and X has {rows:,} rows. Give one value a row.")
    values = np.asarray(values).ravel()
    if values.dtype.kind == "U":
        return values
    if values.dtype.kind == "S":
        return np.strings.decode(values, "utf-8", "replace")
    distinct, positions = np.unique(values, return_inverse=True)
    if values.dtype.kind == "f":  # whole numbers, as pandas stores them beside a NaN
        return np.array(["" if np.isnan(v) else str(v).removesuffix(".0") for v in distinct], str)[positions]
    return np.array(distinct.astype(str).tolist(), str)[positions]
