"""From a path to its reader."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.readers.decoding import read_text
from shoreup.readers.embeddings import read_embeddings
from shoreup.readers.folders import list_files, read_image_folder, read_image_list
from shoreup.readers.images import is_image_name
from shoreup.readers.items import Columns, Items
from shoreup.readers.rows import read_rows


def read_items(path: str | Path, columns: Columns | None = None, group_pattern: str | None = None) -> Items:
    """Read an image folder or list, a table, or embeddings. Images are not opened, nor an .npy file loaded.

    A column that `columns` names and this file lacks is no error, since a target has no labels: see `require_columns`.
    """
    path = Path(path).expanduser()
    try:
        items = _read(path, columns or Columns())
    except OSError as error:
        raise ShoreupError(f"Cannot read {error.filename or path}: {error.strerror}. Check the path.") from None
    return with_groups(items, group_pattern)


def with_groups(items: Items, pattern: str | None) -> Items:
    return items if pattern is None else replace(items, groups=_groups(items, pattern))


def _read(path: Path, columns: Columns) -> Items:
    path.stat()
    suffix = path.suffix.lower()
    if path.is_dir():
        files = list_files(path)
        arrays = [name for name in files if name.lower().endswith(".npy")]
        if len(arrays) > sum(map(is_image_name, files)):
            return read_embeddings(path, arrays)
        return read_image_folder(path, files)
    if suffix in (".npy", ".npz"):
        return read_embeddings(path)
    if is_image_name(path.name):
        return Items("images", path, [path.name], np.array([str(path.absolute())], object))
    if suffix in (".txt", ".lst", ".list", ""):
        text, notes = read_text(path)
        if listed := read_image_list(path, text):
            return replace(listed, notes=notes)
    if suffix in (".zip", ".tar", ".gz", ".tgz", ".xz", ".bz2", ".7z"):
        raise ShoreupError(f"{path} is an archive. Unpack it first.")
    if suffix in (".pkl", ".pickle", ".pt", ".pth", ".h5", ".hdf5", ".safetensors", ".feather", ".arrow"):
        raise ShoreupError(f"{path} is in a format that shoreup does not read. Save it as .npz, Parquet or CSV.")
    return read_rows(path, columns)


def _groups(items: Items, pattern: str) -> np.ndarray:
    """What the pattern's brackets capture in each file name, or in the whole id if the pattern has a slash."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ShoreupError(f"--group-pattern {pattern!r} is not a regular expression: {error}. Try '(.*)_'.") from None
    names = items.ids if "/" in pattern else [id_.rpartition("/")[2] for id_ in items.ids]
    matches = map(compiled.search, names)
    return np.array(["/".join(match.groups("") or [match[0]]) if match else "" for match in matches], str)
