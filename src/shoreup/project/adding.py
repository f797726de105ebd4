"""Adding target items to a project that is under way."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shoreup.encoders import restore_encoder
from shoreup.errors import ShoreupError, some
from shoreup.project import links
from shoreup.project.creation import CACHE
from shoreup.project.embedding import Embedder, Progress
from shoreup.project.index import RESERVE, UNREADABLE, check_share
from shoreup.project.intake import Input, register, store_part
from shoreup.project.target import ARRAYS, Target, open_pool
from shoreup.readers import Columns, Items, read_items
from shoreup.store import Link, SetAside
from shoreup.store.files import fresh_name, remove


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
    encoder = restore_encoder(settings.encoder)
    whole = Input.attach(items, columns, features, predictions, settings.classes).reviewed(encoder)
    given, mended = _new_items(target, whole, prefix)
    notes = whole.notes
    if mended:
        notes.append(f"{some(mended, 4)} were set aside, and have changed since. To add them, give them new names.")
    if not (size := len(given.shown)):
        _note_as_read(target, whole)
        return Added(0, 0, len(items), [], notes)

    embedded = given.embed(Embedder(encoder, folder / CACHE, progress), "new items")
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
    return Added(size, reserved, len(items) - size, given.set_aside("target", embedded.problems), notes)


def _new_items(target: Target, given: Input, prefix: str) -> tuple[Input, list[str]]:
    """Leave out the items that the project has. An id never comes to mean another item.

    Also return the ids of those that were unreadable, and whose content is now another.
    """
    ids = [prefix + id_ for id_ in given.shown.ids]
    found = target.find(ids)
    known = np.array([id_ in found for id_ in ids])
    old_rows, new_rows = np.array([found[id_] for id_ in ids if id_ in found], np.int64), np.flatnonzero(known)
    changed = target.index.digests[old_rows] != given.digests[new_rows]
    unreadable = target.index.roles[old_rows] == UNREADABLE
    mended, changed = [ids[row] for row in new_rows[changed & unreadable]], changed & ~unreadable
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
    return renamed.only(np.flatnonzero(~known)) if known.any() else renamed, mended


def _note_as_read(target: Target, given: Input) -> None:
    """A file that has grown, and was added again, is no longer reported as changed."""

    def renewed(link: Link, items: Items) -> Link:
        same_file = link.stamp and links.locate(target.folder, link).resolve() == items.path.resolve()
        return links.watch(target.folder, items) if same_file else link

    for part in target.parts:
        features = part.features and renewed(part.features, given.encoded)
        target.catalogue.put_part(replace(part, origin=renewed(part.origin, given.shown), features=features))
