"""Adding target items to a project that is under way."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shoreup.dataset import links
from shoreup.dataset.copies import known_digests
from shoreup.dataset.encoding import Progress
from shoreup.dataset.index import RESERVE, UNREADABLE, check_share
from shoreup.dataset.inputs import Input
from shoreup.dataset.matrices import JoinedPool, as_pool
from shoreup.dataset.near_duplicates import searchable
from shoreup.dataset.parts import NewPart, set_aside
from shoreup.dataset.stored import ARRAYS, CACHE, Dataset, part_vectors
from shoreup.dataset.views import require_readable
from shoreup.errors import ShoreupError, some
from shoreup.readers import Items
from shoreup.store import Link, SetAside
from shoreup.store.files import fresh_name, remove

_New = tuple[np.ndarray, list[str], list[str]]  # the rows that the project lacks, their ids, and notes
_ON_BOTH_SIDES = "it belongs both with items of the reserve and with items that may be learned from"


@dataclass(frozen=True)
class Added:
    items: int
    reserved: int
    known: int  # items that the project had already
    set_aside: list[SetAside]
    notes: list[str]


def add_items(
    target: Dataset, data: Any, predictions: Any, features: Any, prefix: str, reserve: float | None, progress: Progress
) -> Added:
    with target.catalogue.database.changing_items():
        return _add(
            Dataset.open(target.folder, target.catalogue), data, predictions, features, prefix, reserve, progress
        )


def _add(
    target: Dataset, data: Any, predictions: Any, features: Any, prefix: str, reserve: float | None, progress: Progress
) -> Added:
    folder, settings, encoders = target.folder, target.settings, target.encoders
    check_share(reserve, whole_allowed=True)
    if settings.own_model != (predictions is not None):
        raise ShoreupError(
            "This project corrects your own model, so give its probabilities for the new items: --predictions FILE"
            if settings.own_model
            else "This project did not start from your own model's probabilities. Leave out --predictions."
        )
    whole = Input.read(data, "<new items>", encoders.columns, settings.group_pattern)
    whole = encoders.match(whole.with_features(features, encoders.columns))
    whole = encoders.review(whole.with_predictions(predictions, encoders.columns, settings.classes))
    digests = known_digests(target, whole)
    rows, ids, notes = (_new_by_id if whole.shown.has_ids else _new_by_content)(target, whole, digests, prefix)
    given = whole if len(rows) == len(whole) else whole[rows]
    given = replace(given, shown=replace(given.shown, ids=ids))
    notes = whole.notes + notes
    if not (size := len(given)):
        _note_as_read(target, whole)
        return Added(0, 0, len(whole), [], notes)

    encoded = encoders.encode(given, folder / CACHE, progress, "new items")
    require_readable(given, encoded.problems)
    new = NewPart.write(folder, len(target.parts), len(target), given, encoders, encoded)
    index = target.index.extended(
        searchable(JoinedPool([target.pool, as_pool(part_vectors(folder, new.part))]), encoders.main.takes),
        digests[rows],
        given.shown.groups,
        given.proba,
        list(encoded.problems),
        settings.reserve if reserve is None else reserve,
        settings.seed,
    )
    index.save(folder / ARRAYS / (name := fresh_name("index")))
    aside = np.flatnonzero(index.roles[len(target) :] == UNREADABLE).tolist()
    new = replace(new, set_aside=set_aside("target", given, dict.fromkeys(aside, _ON_BOTH_SIDES) | encoded.problems))
    catalogue = target.catalogue
    with catalogue.database.transaction(write=True):
        now = catalogue.settings()
        new.register(catalogue)
        catalogue.put_settings(replace(now, arrays=now.arrays | {"index": name}, counts=index.counts()))
        _note_as_read(target, whole)
    remove(folder / ARRAYS / settings.arrays["index"])
    reserved = int((index.roles[len(target) :] == RESERVE).sum())
    return Added(size, reserved, len(whole) - size, new.set_aside, notes)


def _new_by_id(target: Dataset, given: Input, digests: np.ndarray, prefix: str) -> _New:
    """An id never comes to mean another item."""
    ids = [prefix + id_ for id_ in given.shown.ids]
    found = target.find(ids)
    known = np.array([id_ in found for id_ in ids])
    old_rows, new_rows = np.array([found[id_] for id_ in ids if id_ in found], np.int64), np.flatnonzero(known)
    changed = target.index.digests[old_rows] != digests[new_rows]
    unreadable = target.index.roles[old_rows] == UNREADABLE
    mended, changed = [ids[row] for row in new_rows[changed & unreadable]], changed & ~unreadable
    if changed.any():
        raise ShoreupError(
            f"{given.shown.path} has ids that the project uses for other content: "
            f"{some([ids[row] for row in new_rows[changed]], 4)}. "
            "If these are new items, put something in front of their ids, as in --prefix march/"
        )
    note = f"{some(mended, 4)} were set aside, and have changed since. To add them, give them new names."
    return np.flatnonzero(~known), [id_ for id_ in ids if id_ not in found], [note] * bool(mended)


def _new_by_content(target: Dataset, given: Input, digests: np.ndarray, prefix: str) -> _New:
    """Rows without ids may have moved. A copy is new if the project has fewer."""
    old, order = np.sort(target.index.digests), np.argsort(digests, kind="stable")
    digests = digests[order]
    earlier_copies = np.arange(len(order)) - np.searchsorted(digests, digests)
    rows = np.sort(order[earlier_copies >= np.searchsorted(old, digests, "right") - np.searchsorted(old, digests)])
    content = links.checksum(given.digests)[:8]
    for name in ("", f"{content if given.in_memory else given.shown.path.name}:", f"{content}-{len(target.parts)}:"):
        ids = [f"{prefix}{name}{row}" for row in rows.tolist()]
        if not target.find(ids):
            break
    note = (
        f"{given.shown.path} has no ids, so its rows were recognised by their content. Those that the project had "
        "keep their ids, which may no longer be their row numbers."
    )
    moved = len(rows) > 0 and rows[0] < len(given) - len(rows)
    return rows, ids, [note] * bool(moved)


def _note_as_read(target: Dataset, given: Input) -> None:
    """A file that has grown, and was added again, is no longer reported as changed."""

    def renewed(link: Link, items: Items) -> Link:
        same_file = link.stamp and links.locate(target.folder, link).resolve() == items.path.resolve()
        return links.watch(target.folder, items) if same_file else link

    for part in target.parts:
        features = part.features and renewed(part.features, given.main)
        target.catalogue.put_part(replace(part, origin=renewed(part.origin, given.shown), features=features))
