"""A project lives for months: new items arrive, and data moves."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shoreup.encoders import restore_encoder
from shoreup.errors import ShoreupError, some
from shoreup.numerics.rows import unit
from shoreup.project import links
from shoreup.project.creation import CACHE
from shoreup.project.embedding import Embedder, Progress
from shoreup.project.index import RESERVE, check_share
from shoreup.project.intake import Input, register, store_part
from shoreup.project.target import ARRAYS, Target, open_pool
from shoreup.readers import Columns, Items, read_items
from shoreup.store import Link, Part, SetAside
from shoreup.store.files import fresh_name, remove

_CHECKED_IMAGES = 50


@dataclass(frozen=True)
class Added:
    items: int
    reserved: int
    known: int  # items that the project had already
    set_aside: list[SetAside]
    notes: list[str]


def add_items(
    target: Target,
    path: str | Path,
    predictions: str | Path | None,
    features: str | Path | None,
    prefix: str,
    reserve: float | None,
    progress: Progress,
) -> Added:
    folder, settings = target.folder, target.settings
    check_share(reserve, whole_allowed=True)
    if settings.own_model != (predictions is not None):
        raise ShoreupError(
            "This project corrects your own model, so give its probabilities for the new items: --predictions FILE"
            if settings.own_model
            else "This project did not start from your own model's probabilities. Leave out --predictions."
        )
    columns = Columns(**settings.columns)
    items = read_items(path, columns, settings.group_pattern)
    if settings.own_features and features is None and items.kind != "embeddings":
        raise ShoreupError("This project runs on your own embeddings. Give those of the new items: --features FILE")
    whole = Input.attach(items, columns, features, predictions, settings.classes)
    given = _new_items(target, whole, prefix)
    if not (size := len(given.shown)):
        _note_as_read(target, whole)
        return Added(0, 0, len(items), [], whole.notes)

    embedded = given.embed(Embedder(restore_encoder(settings.encoder), folder / CACHE, progress), "new items")
    part = store_part(folder, len(target.parts), len(target), given, embedded)
    index = target.index.extended(
        open_pool(folder, [*target.parts, part]),
        given.digests,
        given.shown.groups,
        given.proba,
        list(embedded.problems),
        settings.reserve if reserve is None else reserve,
        settings.seed,
    )
    index.save(folder / ARRAYS / (name := fresh_name("index")))
    catalogue = target.catalogue
    with catalogue.database.transaction(write=True):
        if (now := catalogue.settings()).arrays != settings.arrays:
            raise ShoreupError("Another command has added items in the meantime. Run this one again.")
        register(catalogue, part, given, embedded.problems)
        catalogue.put_settings(replace(now, arrays=now.arrays | {"index": name}, counts=index.counts()))
        _note_as_read(target, whole)
    remove(folder / ARRAYS / settings.arrays["index"])
    reserved = int((index.roles[part.start :] == RESERVE).sum())
    return Added(size, reserved, len(items) - size, given.set_aside("target", embedded.problems), whole.notes)


def _new_items(target: Target, given: Input, prefix: str) -> Input:
    """Leave out the items that the project has. An id never comes to mean another item."""
    ids = [prefix + id_ for id_ in given.shown.ids]
    found = target.find(ids)
    known = np.array([id_ in found for id_ in ids])
    old_rows, new_rows = np.array([found[id_] for id_ in ids if id_ in found], np.int64), np.flatnonzero(known)
    changed = target.index.digests[old_rows] != given.digests[new_rows]
    changed &= target.index.roles[old_rows] <= RESERVE  # one that was unreadable stays set aside
    if changed.any():
        if not prefix and not given.shown.has_ids:
            return _new_items(target, given, f"{given.shown.path.name}:")
        raise ShoreupError(
            f"{given.shown.path} has ids that the project uses for other content: "
            f"{some([ids[row] for row in new_rows[changed]], 4)}. "
            "If these are new items, put something in front of their ids, as in --prefix march/"
        )
    shown = replace(given.shown, ids=ids)
    renamed = replace(given, shown=shown, encoded=shown if given.encoded is given.shown else given.encoded)
    return renamed.only(np.flatnonzero(~known)) if known.any() else renamed


def _note_as_read(target: Target, given: Input) -> None:
    """A file that has grown, and was added again, is no longer reported as changed."""
    origin = given.origin(target.folder)
    for part in target.parts:
        if str(links.locate(target.folder, part.origin)) == origin.absolute:
            target.catalogue.put_part(replace(part, origin=origin))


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
    origin = links.make_link(target.folder, path, [path] if path.is_file() else [])
    if part.kind == "images":
        rows = np.unique(np.linspace(part.start, part.start + part.size - 1, _CHECKED_IMAGES).astype(int))
        same = [
            replace(item, shown={"path": links.resolve(path, cells[0])})
            for item, (_, cells, _) in zip(
                target.items(rows), map(target.catalogue.items(rows.tolist()).__getitem__, rows.tolist()), strict=True
            )
        ]
        if 2 * sum(item.is_intact() for item in same) > len(same):
            return replace(part, origin=origin)
        if not isinstance(part.vectors, Link):
            return None
    items = read_items(path, Columns(**target.settings.columns))
    if links.checksum(items.digests()) != part.checksum:
        return None
    if isinstance(part.vectors, Link):
        if not (files := links.files_behind(items.content)):
            return None
        part = replace(part, vectors=links.make_link(target.folder, path, files))
    return replace(part, origin=origin) if part.kind == items.kind else part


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
    rows = np.flatnonzero(target.index.roles <= RESERVE)[:8]
    content = np.array([next(iter(item.shown.values())) for item in target.items(rows)], object)
    vectors, _ = encoder.encode(Items(encoder.takes, path, list(map(str, rows)), content))
    stored = target.pool.take(rows)
    if vectors.shape != stored.shape or np.median((unit(vectors) * unit(stored)).sum(axis=1)) < 0.99:
        raise ShoreupError(
            f"The network in {path} gives other vectors than {settings.encoder_name} did. Name that one."
        )
    with target.catalogue.database.transaction(write=True):
        target.catalogue.put_settings(replace(target.catalogue.settings(), encoder=encoder.spec()))
