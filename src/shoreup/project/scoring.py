"""The user's own labelled target data, sorted by what it can fairly say about the models."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shoreup.encoders import restore_encoder
from shoreup.errors import ShoreupError, some
from shoreup.exchange import match_class
from shoreup.learner.classes import Classes
from shoreup.numerics.pool import ArrayPool, Pool
from shoreup.numerics.rows import fingerprints
from shoreup.project.comparing import HeldOut
from shoreup.project.creation import CACHE
from shoreup.project.embedding import Embedder, Progress
from shoreup.project.index import POOL, RESERVE, Index
from shoreup.project.intake import Input
from shoreup.project.target import ARRAYS, Item, JoinedPool, Target
from shoreup.readers import Columns, Items, read_items
from shoreup.store.files import read_array

if TYPE_CHECKING:
    from shoreup.project.project import Project


@dataclass(frozen=True)
class Labelled:
    """Items that the project lacks are given rows after its own, for as long as this object lives."""

    items: Items
    labels: np.ndarray  # class indices, for `items`
    rows: np.ndarray  # for `items`
    pool: Pool
    index: Index
    fair: np.ndarray  # positions of the items that could never have been asked about
    leftovers: np.ndarray  # positions of those that could have been, and were not
    notes: list[str]

    def held_out(self, positions: np.ndarray) -> HeldOut:
        return HeldOut(self.pool, self.index, self.rows[positions])

    def item(self, target: Target, position: int) -> Item:
        if (row := int(self.rows[position])) < len(target):
            return target.items([row])[0]
        return Item(row, self.items.ids[position], self.items.kind, self.items.show(position))


def read_labelled(
    project: "Project",
    path: str | Path,
    predictions: str | Path | None,
    features: str | Path | None,
    progress: Progress,
) -> Labelled:
    """`path` holds labelled items like the target's, or is a table of the project's ids and their labels."""
    target = project.target
    columns = Columns(**target.settings.columns)
    items = read_items(path, columns, target.settings.group_pattern)
    if items.labels is None or not (items.labels != "").any():
        raise ShoreupError(f"{path} has no labels. Give a folder for each class, or a table with a column named label.")
    only_ids = items.kind == "table" and (target.parts[0].kind != "table" or not items.features)
    if only_ids and not items.has_ids:
        raise ShoreupError(f"{path} has no ids, so its labels cannot be matched to items. Add a column named id.")
    notes: list[str] = []
    if only_ids or (target.settings.own_features and features is None and items.kind != "embeddings"):
        items = items[items.labels != ""]
        rows, pool, index = np.array(target.rows(items.ids)), target.pool, target.index
    else:
        given = Input.attach(items, columns, features, predictions, target.settings.classes)
        notes += given.reviewed(restore_encoder(target.settings.encoder)).remarks
        given = given.only(np.flatnonzero(items.labels != ""))
        items, (rows, pool, index) = given.shown, _placed(target, given, progress)

    taught = np.isin(index.groups[rows], index.groups[[event.row for event in project.answers()]])
    taught |= _in_source(target, pool, rows)
    fair, leftovers = (np.flatnonzero(~taught & (index.roles[rows] == role)) for role in (RESERVE, POOL))
    if not len(fair) + len(leftovers):
        raise ShoreupError(f"Every item of {path} was trained on or is unreadable. Give labels for other items.")
    if taught.any():
        notes.append(f"{taught.sum():,} labelled items are left out: they, or items of their group, were trained on.")
    if unreadable := len(rows) - taught.sum() - len(fair) - len(leftovers):
        notes.append(f"{unreadable:,} labelled items are left out: they cannot be read.")
    return Labelled(items, _columns(items, project.classes), rows, pool, index, fair, leftovers, notes)


def _placed(target: Target, given: Input, progress: Progress) -> tuple[np.ndarray, Pool, Index]:
    """Items are known by their content. New ones are grouped as `add` would, so a near copy joins its original."""
    index, order = target.index, np.argsort(target.index.digests)
    rows = order[np.searchsorted(index.digests, given.digests, sorter=order).clip(max=len(order) - 1)]
    if not len(new := np.flatnonzero(index.digests[rows] != given.digests)):
        return rows, target.pool, index
    if target.settings.own_model and given.proba is None:
        raise ShoreupError("This project corrects your own model. Give its probabilities too: --predictions FILE")
    given, rows[new] = given.only(new), len(target) + np.arange(len(new))
    embedder = Embedder(restore_encoder(target.settings.encoder), target.folder / CACHE, progress)
    embedded = given.embed(embedder, "labelled items")
    vectors = embedded.matrix if embedded.places is None else embedded.matrix[embedded.places]
    pool = JoinedPool([target.pool, ArrayPool(vectors)])
    proba = given.proba if target.settings.own_model else None
    return rows, pool, index.extended(pool, given.digests, given.shown.groups, proba, list(embedded.problems), 1, 0)


def _in_source(target: Target, pool: Pool, rows: np.ndarray) -> np.ndarray:
    if target.settings.source is None:
        return np.zeros(len(rows), dtype=bool)
    source = ArrayPool(read_array(target.folder / ARRAYS / target.settings.arrays["source"]))
    own = [fingerprints(pool.take(some_rows)) for some_rows in np.array_split(rows, 1 + len(rows) // 4096)]
    return np.isin(np.concatenate(own), source.map(fingerprints))


def _columns(items: Items, names: list[str]) -> np.ndarray:
    classes, (typed, inverse) = Classes(names), np.unique(np.asarray(items.labels), return_inverse=True)
    matched = [match_class(text, names) or text for text in typed.tolist()]
    if unknown := [name for name in matched if name not in classes]:
        raise ShoreupError(
            f"{items.path} has labels that are not classes: {some(unknown)}. "
            "Correct them, call them (none), or add them with `shoreup add-class`."
        )
    return np.array([classes.index(name) for name in matched])[inverse]
