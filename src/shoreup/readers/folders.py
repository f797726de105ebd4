"""Images in folders, and in `path label` lists."""

import os
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.readers.images import is_image_name
from shoreup.readers.items import Items, check_ids

_SPLITS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}
_UNLABELLED = {"_unlabeled", "_unlabelled", "unlabeled", "unlabelled"}
_CLUTTER = {"__macosx", "@eadir", "thumbs.db", "desktop.ini"}


def list_files(folder: Path) -> list[str]:
    """Paths below the folder, sorted, without hidden files. Links are followed, except back into their own parents."""
    found = []

    def visit(directory: str, prefix: str, parents: frozenset[str]) -> None:
        real = os.path.realpath(directory)
        if real in parents:
            return
        with os.scandir(directory) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name.lower() in _CLUTTER:
                    continue
                if entry.is_dir():
                    visit(entry.path, f"{prefix}{entry.name}/", parents | {real})
                elif entry.is_file() or not Path(entry.path).exists():  # a broken link is reported later
                    found.append(prefix + entry.name)

    visit(str(folder), "", frozenset())
    return sorted(found)


def read_image_folder(folder: Path, files: list[str]) -> Items:
    ids: list[str] = []
    strays: list[str] = []
    for name in files:
        storable = name.encode(errors="replace").decode()
        (ids if is_image_name(name) and storable == name else strays).append(storable)
    if not ids:
        seen = f"It holds {some(strays, 4)}. To read a table, give the file itself." if strays else "It is empty."
        raise ShoreupError(f"{folder} has no images (JPEG, PNG, WebP, TIFF, BMP, GIF or AVIF). {seen}")
    labels, notes = _labels_from_folders(folder, ids)
    if strays:
        notes += (f"{folder.name}: left out what is not an image with a readable name: {some(strays, 4)}.",)
    root = f"{folder.absolute()}{os.sep}"
    return Items("images", folder, ids, np.array([root + name for name in ids], object), labels, notes=notes)


def _labels_from_folders(folder: Path, ids: list[str]) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """The classes are the first level of folders that branches, past wrappers such as images/ or train/ and test/."""
    directories = [name.rpartition("/")[0] for name in ids]
    parts = {directory: directory.split("/") if directory else [] for directory in set(directories)}
    for level in range(max(map(len, parts.values()))):
        names = {path[level] for path in parts.values() if len(path) > level} - _UNLABELLED
        if len(names) > 1 and not {name.lower() for name in names} <= _SPLITS:
            break
    else:
        return None, ()
    label_of = {directory: path[level] if len(path) > level else "" for directory, path in parts.items()}
    labels = np.array([label_of[directory] for directory in directories], str)
    labels[np.isin(labels, list(_UNLABELLED))] = ""
    if any(len(path) > level + 1 for path in parts.values()):
        return labels, (f"{folder.name}: the classes are {some(sorted(names), 4)}, not the folders inside those.",)
    return labels, ()


def read_image_list(path: Path, text: str) -> Items | None:
    """None if the text is not such a list. Numbered classes take the names of their folders where those agree."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if not lines or _split_line(lines[0][1]) is None:
        return None
    ids, labels = [], []
    for number, line in lines:
        if (entry := _split_line(line)) is None:
            raise ShoreupError(f"{path}, line {number} is {line!r:.80}. Expected an image's path, then its label.")
        ids.append(entry[0])
        labels.append(entry[1])
    check_ids(path, ids, [number for number, _ in lines])

    folders = defaultdict(set)
    for name, label in zip(ids, labels, strict=True):
        folders[label].add(name.rpartition("/")[0].rpartition("/")[2])
    names = {label: min(found) for label, found in folders.items() if label.isdigit() and len(found) == 1}
    if len(set(names.values()) - {""}) == len(folders) > 1:
        labels = [names[label] for label in labels]
    return Items("images", path, ids, locate_images(path, ids), np.array(labels, str) if any(labels) else None)


def _split_line(line: str) -> tuple[str, str] | None:
    """Both the path and the label may hold spaces, so the cut comes after the last image name."""
    for end in [len(line), *(gap.start() for gap in reversed(list(re.finditer(r"\s+", line))))]:
        if is_image_name(line[:end]):
            return line[:end].replace("\\", "/"), line[end:].strip()
    return None


def locate_images(listing: Path, names: list[str]) -> np.ndarray:
    """Paths in a list are relative to its folder, or to one above it, as in the usual domain adaptation sets."""
    names = [name.replace("\\", "/") for name in names]
    sample = [name for name in names[:: 1 + len(names) // 50] if name]
    for root in [*listing.absolute().parents, Path.cwd()]:
        if any(os.path.isfile(root / name) for name in sample):  # noqa: PTH113 (Path.is_file raises on long names)
            return np.array([os.path.join(root, name) for name in names], object)  # noqa: PTH118 (10 times faster)
    raise ShoreupError(
        f"{listing} names images such as {sample[0]!r}, which are neither in its folder nor in one above it. "
        "Move it beside them, or write their full paths."
    )
