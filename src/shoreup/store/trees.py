"""Trees of dataclasses and arrays, kept as one JSON file and some .npy files. Nothing is pickled."""

import json
import math
import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from shoreup.errors import ShoreupError
from shoreup.store.arrays import crc32, read_array
from shoreup.store.files import check_version, fresh_name, remove, staging, sync

VERSION = 4
MANIFEST = "shoreup.json"
# Only the dataclasses of these packages are ever built.
PACKAGES = ("shoreup.models", "shoreup.models.ensemble", "shoreup.learner", "shoreup.numerics")
_RENAMED = {"lift": "bias_feature", "pulls": "smoothed_anchors"}  # fields, since format 1
_LEFTOVER = re.compile(r"(files|encoder|\.shoreup\.json)-[0-9a-f]{12}")  # of a save that was killed


def save_tree(
    folder: Path, kind: str, tree: Any, attach: Callable[[Path], Any] | None = None, durable: bool = True
) -> None:
    """Write a folder, or replace the tree in it, atomically.

    `attach` adds subfolders, and returns JSON about them. It names them by their content, so that one which the next
    tree has too stays where a reader of this tree expects it. Unless it is `durable`, a power cut may damage it.
    """
    folder, flush = folder.resolve(), sync if durable else lambda path: None
    exists = folder.is_dir()
    if exists and not all(_LEFTOVER.fullmatch(path.name) for path in folder.iterdir()):
        _read_manifest(folder, kind)  # which refuses a folder of other things
    with staging(folder / MANIFEST if exists else folder) as draft:
        files = draft / fresh_name("files")
        files.mkdir(parents=True)
        writer = _Writer(files)
        manifest = {"format": kind, "version": VERSION, "files": files.name, "tree": writer.write(tree)}
        manifest |= {"modules": writer.modules, "checksums": writer.checksums}
        manifest["attached"] = attach(draft) if attach else None
        manifest["beside"] = sorted(path.name for path in draft.iterdir() if path != files)
        written = sorted(draft.rglob("*"))
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        for path in (*written, draft / MANIFEST, draft):
            flush(path)
        if not exists:
            draft.rename(folder)
            flush(folder.parent)
            return
        # A folder cannot be swapped in one step, but the file that names the live arrays can.
        places = [folder / path.relative_to(draft) for path in written]
        for path, place in zip(written, places, strict=True):
            if path.is_dir():
                place.mkdir(exist_ok=True)
            else:
                path.replace(place)
        for place in (*filter(Path.is_dir, places), folder):
            flush(place)
        old = _subfolders(_read_manifest(folder, kind)) if (folder / MANIFEST).exists() else set()
        (draft / MANIFEST).replace(folder / MANIFEST)
        flush(folder)
        for name in old - _subfolders(manifest):
            remove(folder / name)


def load_tree(folder: Path, kind: str, mapped: bool = True, checked: bool = True) -> Any:
    """Unless it is `checked` against its checksums, a mapped tree opens in the same time whatever its size."""
    return _build(folder, _read_manifest(folder, kind), mapped, checked)


def load_with_attached(folder: Path, kind: str) -> tuple[Any, Any, Path]:
    """The tree in memory, what `attach` returned, and the folder that this refers to.

    All are of one save, even if another is replacing it.
    """
    while True:
        manifest = _read_manifest(folder, kind)
        try:
            home = folder if "beside" in manifest else folder / manifest["files"]  # as in format 1
            return _build(folder, manifest, mapped=False, checked=True), manifest["attached"], home
        except ShoreupError:
            if _read_manifest(folder, kind)["files"] == manifest["files"]:
                raise


def _subfolders(manifest: dict[str, Any]) -> set[str]:
    return {manifest["files"], *filter(_LEFTOVER.fullmatch, manifest.get("beside", ()))}


def _build(folder: Path, manifest: dict[str, Any], mapped: bool, checked: bool) -> Any:
    checksums = manifest.get("checksums", {}) if checked else {}

    def read(node: Any) -> Any:
        match node:
            case list():
                return [read(item) for item in node]
            case {"array": int(number)}:
                return read_array(folder / manifest["files"] / f"{number}.npy", mapped, checksums.get(str(number)))
            case {"csr": parts, "shape": shape}:
                return csr_array(tuple(map(read, parts)), shape=tuple(shape))
            case {"tuple": items}:
                return tuple(map(read, items))
            case {"dict": pairs}:
                return {read(key): read(value) for key, value in pairs}
            case {"float": text}:
                return float(text)
            case {"type": name, "fields": values}:
                found = _find_type(name, manifest["modules"].get(name))
                return found(**{_RENAMED.get(field, field): read(value) for field, value in values.items()})
        return node

    try:
        return read(manifest["tree"])
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ShoreupError(f"{folder} is damaged, or is from a newer shoreup ({error}). Upgrade shoreup.") from error


def _read_manifest(folder: Path, kind: str) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        check_version(folder, manifest["version"], VERSION)
        if manifest["format"] == kind and manifest["files"].removeprefix("files-").isalnum():
            return manifest
    except (OSError, json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    found = f"has no readable {MANIFEST} of that kind" if folder.exists() else "does not exist"
    raise ShoreupError(f"{folder} is not a shoreup {kind}: it {found}. Name another folder.")


class _Writer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.modules: dict[str, str] = {}
        self.checksums: dict[str, str] = {}
        self.arrays: dict[int, tuple[int, np.ndarray]] = {}  # by id; holding the array keeps its id from being reused

    def write(self, value: Any) -> Any:
        match value:
            case np.ndarray():
                if id(value) not in self.arrays:
                    np.save(path := self.folder / f"{len(self.arrays)}.npy", value, allow_pickle=False)
                    self.checksums[path.stem] = crc32(path)
                    self.arrays[id(value)] = len(self.arrays), value
                return {"array": self.arrays[id(value)][0]}
            case csr_array():
                parts = [self.write(part) for part in (value.data, value.indices, value.indptr)]
                return {"csr": parts, "shape": list(map(int, value.shape))}
            case np.generic():
                return self.write(value.item())
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | str() | int() | float():
                return value
            case list():
                return [self.write(item) for item in value]
            case tuple() if type(value) is tuple:
                return {"tuple": [self.write(item) for item in value]}
            case Mapping():
                return {"dict": [[self.write(key), self.write(item)] for key, item in value.items()]}
        name, module = type(value).__name__, type(value).__module__
        if not is_dataclass(value) or module not in _modules():
            raise TypeError(f"{module}.{name} cannot be stored: it is not a dataclass of {', '.join(PACKAGES)}")
        self.modules[name] = module
        values = {field.name: self.write(getattr(value, field.name)) for field in fields(value) if field.init}
        return {"type": name, "fields": values}


@cache
def _modules() -> list[str]:
    return [m.name for name in PACKAGES for m in pkgutil.iter_modules(import_module(name).__path__, f"{name}.")]


def _find_type(name: str, last_seen_in: str | None) -> type:
    """A type goes by its name, wherever it has moved. Looking first where it was avoids importing every module."""
    for module in sorted(_modules(), key=lambda module: module != last_seen_in):
        found = getattr(import_module(module), name, None)
        if isinstance(found, type) and is_dataclass(found) and found.__module__ == module:
            return found
    raise TypeError(f"there is no type {name!r}")
