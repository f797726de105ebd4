"""Finding the user's data again after it has moved."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shoreup.encoders import restore_encoder
from shoreup.errors import ShoreupError, some
from shoreup.numerics.rows import unit
from shoreup.project import links
from shoreup.project.index import UNREADABLE
from shoreup.project.target import Target
from shoreup.readers import Columns, Items, read_items
from shoreup.readers.digests import digest_file
from shoreup.store import Link, Part

_CHECKED_IMAGES = 50


def relink_target(target: Target, path: Path) -> int:
    """Point every part whose content is at `path` there, and return how many items that makes."""
    if not path.exists():
        raise ShoreupError(f"{path} does not exist. Check the path.")
    moved = [found for part in target.parts if (found := _moved(target, part, path))]
    if not moved:
        places = [part.origin.absolute for part in target.parts]
        raise ShoreupError(f"{path} does not hold the items that were at {some(places)}. Name what that was moved to.")
    with target.catalogue.database.transaction(write=True):
        for part in moved:
            target.catalogue.put_part(part)
    return sum(part.size for part in moved)


def _moved(target: Target, part: Part, path: Path) -> Part | None:
    if part.kind == "images":
        rows = np.unique(np.linspace(part.start, part.start + part.size - 1, _CHECKED_IMAGES).astype(int))
        stored = target.catalogue.items(rows.tolist()).values()
        same = [digest_file(links.resolve(path, cells[0])) == (digest or 0) % 2**64 for _, cells, digest in stored]
        if 2 * sum(same) > len(same):
            return replace(part, origin=links.make_link(target.folder, path))
        if not isinstance(part.vectors, Link):
            return None
    items = read_items(path, Columns(**target.settings.columns))
    if links.checksum(items.digests()) != part.checksum:
        return None
    if isinstance(part.vectors, Link):
        if not (files := links.files_behind(items.content)):
            return None
        return replace(part, vectors=links.make_link(target.folder, path, files))
    link = links.watch(target.folder, items)
    return replace(part, features=link) if part.features else replace(part, origin=link)


def relink_source(target: Target, path: Path) -> None:
    """Only the examples that are shown beside questions are ever read from the source again."""
    settings = target.settings
    if settings.source is None:
        raise ShoreupError("This project has no source. Leave out --source.")
    examples = [shown for name in settings.classes for shown in target.catalogue.examples(name)]
    images = [Path(links.resolve(path, shown["path"])) for shown in examples if settings.source_kind == "images"]
    if not any(file.exists() for file in images or [path]):
        raise ShoreupError(f"{path} does not hold what was at {settings.source.absolute}. Name what that was moved to.")
    with target.catalogue.database.transaction(write=True):
        target.catalogue.put_settings(replace(target.catalogue.settings(), source=links.make_link(target.folder, path)))


def relink_encoder(target: Target, path: Path) -> None:
    """The network in the new folder must give the vectors that the project holds."""
    settings = target.settings
    if settings.encoder.get("revision", "") is not None:
        raise ShoreupError(f"The encoder {settings.encoder_name} is not a folder of yours. Leave out --encoder.")
    encoder = restore_encoder(settings.encoder | {"model": str(path.resolve())})
    rows = np.flatnonzero(target.index.roles != UNREADABLE)[:8]
    content = np.array([next(iter(item.shown.values())) for item in target.items(rows)], object)
    vectors, _ = encoder.encode(Items(encoder.takes, path, list(map(str, rows)), content))
    stored = target.pool.take(rows)
    if vectors.shape != stored.shape or np.median((unit(vectors) * unit(stored)).sum(axis=1)) < 0.99:
        raise ShoreupError(
            f"The network in {path} gives other vectors than {settings.encoder_name} did. Name that one."
        )
    with target.catalogue.database.transaction(write=True):
        target.catalogue.put_settings(replace(target.catalogue.settings(), encoder=encoder.spec()))
