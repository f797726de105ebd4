"""The user's own labelled target data, sorted by what it can fairly say about the models."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shoreup.audit.held_out import HeldOut
from shoreup.dataset.copies import known_digests
from shoreup.dataset.encoding import Progress
from shoreup.dataset.index import POOL, RESERVE, Index
from shoreup.dataset.inputs import Input
from shoreup.dataset.matrices import join, main_view
from shoreup.dataset.near_duplicates import searchable
from shoreup.dataset.parts import image_file
from shoreup.dataset.stored import CACHE, Dataset, Item
from shoreup.dataset.views import require_readable
from shoreup.errors import ShoreupError, some
from shoreup.labels.rules import current
from shoreup.learner.classes import Classes
from shoreup.numerics.pool import Pool
from shoreup.numerics.rows import fingerprints
from shoreup.readers import Items
from shoreup.training.history import History


@dataclass(frozen=True)
class Labelled:
    """Items that the project lacks are given rows after its own, for as long as this object lives."""

    items: Items
    labels: np.ndarray  # class indices, for `items`
    rows: np.ndarray  # for `items`
    views: dict[str, Any]
    index: Index
    fair: np.ndarray  # positions of the items that could never have been asked about
    leftovers: np.ndarray  # positions of those that could have been, and were not
    notes: list[str]

    def held_out(self, positions: np.ndarray) -> HeldOut:
        return HeldOut(self.views, self.index, self.rows[positions])

    def item(self, target: Dataset, position: int) -> Item:
        if (row := int(self.rows[position])) < len(target):
            return target.items([row])[0]
        items = self.items
        shown = {"path": image_file(target.folder, items.content[position])} if items.kind == "images" else None
        return Item(row, items.ids[position], items.kind, shown or items.show(position))


def read_labelled(history: History, data: Any, predictions: Any, features: Any, progress: Progress) -> Labelled:
    """`data` holds labelled items like the target's, or is a table of the project's ids and their labels."""
    target = history.dataset
    columns = target.encoders.columns
    given = Input.read(data, "<labelled items>", columns, target.settings.group_pattern)
    items, path = given.shown, given.shown.path
    if items.labels is None or not (items.labels != "").any():
        raise ShoreupError(f"{path} has no labels. Give a folder for each class, or a table with a column named label.")
    only_ids = items.kind == "table" and (target.parts[0].kind != "table" or not items.features)
    if only_ids and not items.has_ids:
        raise ShoreupError(f"{path} has no ids, so its labels cannot be matched to items. Add a column named id.")
    notes: list[str] = []
    if only_ids or (target.settings.own_features and features is None and items.kind != "embeddings"):
        items = items[items.labels != ""]
        rows, views, index = np.array(target.rows(items.ids)), target.views, target.index
    else:
        given = target.encoders.match(given.with_features(features, columns))
        given = given.with_predictions(predictions, columns, target.settings.classes)[
            np.flatnonzero(items.labels != "")
        ]
        notes += target.encoders.review(given).remarks
        items, (rows, views, index) = given.shown, _placed(target, given, progress)

    taught = np.isin(index.groups[rows], index.groups[[event.row for event in current(history.ledger.standing())]])
    taught |= _in_source(target, main_view(views), rows)
    fair, leftovers = (np.flatnonzero(~taught & (index.roles[rows] == role)) for role in (RESERVE, POOL))
    if not len(fair) + len(leftovers):
        raise ShoreupError(f"Every item of {path} was trained on or is unreadable. Give labels for other items.")
    if taught.any():
        notes.append(f"{taught.sum():,} labelled items are left out: they, or items of their group, were trained on.")
    if unreadable := len(rows) - taught.sum() - len(fair) - len(leftovers):
        notes.append(f"{unreadable:,} labelled items are left out: they cannot be read.")
    return Labelled(items, _columns(items, history.classes), rows, views, index, fair, leftovers, notes)


def _placed(target: Dataset, given: Input, progress: Progress) -> tuple[np.ndarray, dict[str, Any], Index]:
    """Items are known by their content. New ones are grouped as `add` would, so a near copy joins its original."""
    index, order = target.index, np.argsort(target.index.digests)
    digests = known_digests(target, given)
    rows = order[np.searchsorted(index.digests, digests, sorter=order).clip(max=len(order) - 1)]
    if not len(new := np.flatnonzero(index.digests[rows] != digests)):
        return rows, target.views, index
    if target.settings.own_model and given.proba is None:
        raise ShoreupError("This project corrects your own model. Give its probabilities too: --predictions FILE")
    given, rows[new] = given[new], len(target) + np.arange(len(new))
    encoded = target.encoders.encode(given, target.folder / CACHE, progress, "labelled items")
    require_readable(given, encoded.problems)
    views = {view: join([target.views[view], X]) for view, X in encoded.views.items()}
    proba = given.proba if target.settings.own_model else None
    groups, unreadable = given.shown.groups, list(encoded.problems)
    near = searchable(main_view(views), target.encoders.main.takes)
    return rows, views, index.extended(near, given.digests, groups, proba, unreadable, 1, 0)


def _in_source(target: Dataset, pool: Pool, rows: np.ndarray) -> np.ndarray:
    if (source := target.source()[0]) is None:
        return np.zeros(len(rows), dtype=bool)
    own = [fingerprints(pool.take(some_rows)) for some_rows in np.array_split(rows, 1 + len(rows) // 4096)]
    return np.isin(np.concatenate(own), main_view(source).map(fingerprints))


def _columns(items: Items, names: list[str]) -> np.ndarray:
    classes, (typed, inverse) = Classes(names), np.unique(np.asarray(items.labels), return_inverse=True)
    if unknown := [text for text in typed.tolist() if classes.find(text) is None]:
        raise ShoreupError(
            f"{items.path} has labels that are not classes: {some(unknown)}. "
            "Correct them, call them (none), or add them with `shoreup add-class`."
        )
    return np.array([classes.index(name) for name in typed.tolist()])[inverse]
