"""Files that add something to items that were already read: the user's own embeddings, or their model's output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.limits import MAX_CLASSES
from shoreup.names import Names
from shoreup.readers.clues import Spelling
from shoreup.readers.items import Columns, Items, check_ids
from shoreup.readers.margins import without_margins
from shoreup.readers.numbers import to_numbers
from shoreup.readers.reading import read_items
from shoreup.readers.spelling import numbers_in_file, survey
from shoreup.readers.tables import Table, read_table

_ID_COLUMNS = ("id", "path", "file_name", "filename", "filepath", "file", "image")
_WINNER_COLUMNS = ("prediction", "predicted", "predicted label", "pred", "label", "class")
_SCORE_COLUMNS = ("probability", "score", "confidence", "prob", "proba")
_SAMPLE_ROWS = 200
_PREFIXES = ("probability_", "proba_", "prob_", "score_", "p_")


@dataclass(frozen=True, eq=False)
class Predictions:
    classes: list[str]
    probabilities: np.ndarray
    notes: tuple[str, ...] = ()


def read_features(path: str | Path, items: Items, columns: Columns | None = None) -> Items:
    """The embeddings of `items`, in their order. The file may hold other rows as well, if it has ids."""
    features = read_items(path, columns)
    if features.features:
        matrix = _numbers(features.path, features.content, features.spellings)
        if wordy := [name for name, column in zip(features.features, matrix.T, strict=True) if np.isnan(column).all()]:
            raise ShoreupError(f"{path}: the column {some(wordy)} holds no numbers. Keep the id and the features only.")
        features = replace(features, kind="embeddings", content=matrix.astype(np.float32), features=())
    if features.kind != "embeddings":
        raise ShoreupError(f"{path} holds no embeddings. Give an .npz or .npy file, or a table of numbers.")
    rows = _rows_of(items, features.ids if features.has_ids else None, len(features), features.path)
    content = features.content if rows is None else features.content[rows]
    return replace(items, kind="embeddings", path=features.path, content=content, features=(), notes=features.notes)


def read_predictions(
    path: str | Path, items: Items, classes: Sequence[str] | None = None, columns: Columns | None = None
) -> Predictions:
    """A model's probabilities for `items`, in their order. Columns are matched to `classes` by name."""
    id_columns = ((columns or Columns()).names()["id"], *_ID_COLUMNS)
    if Path(path).suffix.lower() in (".npy", ".npz"):
        raise ShoreupError(f"{path} has no class names. Save the probabilities as a table: id, then a column a class.")
    table = without_margins(read_table(path, ("id", id_columns[0], *(() if classes is None else classes))))
    id_column = _first(table, id_columns)
    ids = None if id_column is None else table.names_in(id_column)
    if ids is not None:
        check_ids(table.path, ids, table.row_numbers)
    rows = _rows_of(items, ids, len(table.cells), table.path)

    others = [position for position in range(len(table.header)) if position != id_column]
    winner, score = _first(table, _WINNER_COLUMNS), _first(table, _SCORE_COLUMNS)
    known = Names(() if classes is None else classes)
    summaries = {table.find(name) for name in (*_WINNER_COLUMNS, *_SCORE_COLUMNS, "text", "group", "Unnamed: 0")}
    positions = [i for i in others if i not in summaries or known.find(table.header[i])]
    positions, extra = _class_columns(table, positions, known)
    if winner is not None and score is not None and len(positions) < 2:
        found = _from_winners(table, winner, score, classes)
    else:
        found = _from_columns(table, positions, classes)
    notes = (f"{table.path.name}: left out the column {some(extra)}, which holds no probabilities.",) if extra else ()
    probabilities = found.probabilities if rows is None else found.probabilities[rows]
    return Predictions(found.classes, probabilities, table.notes + notes)


def _class_columns(table: Table, positions: list[int], known: Names) -> tuple[list[int], list[str]]:
    """The columns that belong to a class, and the names of the others, such as remarks or a row's weight."""
    if not positions or not len(table.cells):
        return positions, []
    sample = replace(table, cells=table.cells[:: 1 + len(table.cells) // _SAMPLE_ROWS])
    values = np.column_stack([to_numbers(sample.cells[:, i], {",": ","})[0] for i in positions])
    named = np.array([known.find(table.header[i]) is not None for i in positions])
    prefixed = np.array([table.header[i].lower().startswith(_PREFIXES) for i in positions])
    numeric = named | (np.isfinite(values).mean(axis=0) > 0.5)
    in_range = named | (numeric & (((values >= 0) & (values <= 1.0001)).mean(axis=0) > 0.95))
    values = np.nan_to_num(values)
    surplus = values[:, in_range].sum(axis=1, keepdims=True) - 1
    all_but_one = in_range & (np.arange(len(positions)) != np.abs(values - surplus).mean(axis=0).argmin())
    for kept in (in_range, named, in_range & prefixed, all_but_one | named):
        if kept.sum() > 1 and np.median(np.abs(values[:, kept].sum(axis=1) - 1)) <= _rounding(kept.sum()):
            break
    else:
        kept = numeric
    chosen = [i for i, keep in zip(positions, kept, strict=True) if keep]
    return chosen, [table.header[i] for i, keep in zip(positions, kept, strict=True) if not keep]


def _rounding(classes: int) -> float:
    """Rounding to two decimals can move a sum by half a hundredth for each class."""
    return min(0.02 + 0.005 * classes, 0.5)


def _numbers(path: Path, cells: np.ndarray, spellings: Mapping[str, Spelling]) -> np.ndarray:
    pairs = zip(cells.T, spellings.items(), strict=True)
    return np.column_stack([numbers_in_file(c, spelling, f"{path}, column {name!r}") for c, (name, spelling) in pairs])


def _first(table: Table, names: Sequence[str]) -> int | None:
    return next((position for position in map(table.find, names) if position is not None), None)


def _rows_of(items: Items, ids: Sequence[str] | None, count: int, path: Path) -> np.ndarray | None:
    """Where each item is in the file, or None if the file is in the items' order."""
    if ids is None:
        if count != len(items):
            raise ShoreupError(
                f"{path} has {count:,} rows and no ids, and {items.path} has {len(items):,} items. "
                "Add the ids, or give one row for each item, in the same order."
            )
        if items.kind == "images" and items.path.is_dir() and count > 1:
            raise ShoreupError(
                f"{path} has no ids, and the images in a folder have no order to go by. "
                f"Add an id for each row, such as {items.ids[0]!r}."
            )
        return None
    row_of = {id_: row for row, id_ in enumerate(ids)}
    if missing := [id_ for id_ in items.ids if id_ not in row_of]:
        raise ShoreupError(
            f"{path} has no row for {len(missing):,} of the items in {items.path}: {some(missing, 4)}. "
            f"Its own ids are {some(ids, 3) or 'missing'}. Give a row for each item, with the same id."
        )
    rows = np.array([row_of[id_] for id_ in items.ids], np.intp)
    return None if np.array_equal(rows, np.arange(count)) else rows


def _probabilities(table: Table, positions: list[int]) -> np.ndarray:
    cells = table.cells[:, positions]
    values = _numbers(table.path, cells, survey(table, positions)).astype(np.float32)
    for row, column in np.argwhere(~((values >= 0) & (values <= 1.0001)))[:1]:
        raise ShoreupError(
            f"{table.path}, row {table.row_numbers[row]}, column {table.header[positions[column]]!r}: "
            f"{cells[row, column]!r:.40} is not a probability. Give numbers from 0 to 1; put logits through a softmax."
        )
    return values


def _from_columns(table: Table, positions: list[int], classes: Sequence[str] | None) -> Predictions:
    names = [table.header[position] for position in positions]
    if not 2 <= len(names) <= MAX_CLASSES:
        raise ShoreupError(
            f"{table.path} has the columns {some(table.header)}. "
            f"Give an id, and one column of probabilities for each class (2 to {MAX_CLASSES:,} of them)."
        )
    known = Names(() if classes is None else classes)
    for prefix in _PREFIXES:
        if all(name.lower().startswith(prefix) and not known.find(name) for name in names):
            names = [name[len(prefix) :] for name in names]
    if classes is not None:
        matched = [known.find(name) for name in names]
        if sorted(map(str, matched)) != sorted(classes):
            missing = [name for name in classes if name not in matched]
            extra = [name for name, match in zip(names, matched, strict=True) if match is None]
            raise ShoreupError(
                f"{table.path} needs one column for each class, under the class's name. "
                f"Classes with no column: {some(missing) or 'none'}. Columns with no class: {some(extra) or 'none'}."
            )
        position_of = dict(zip(matched, positions, strict=True))
        names, positions = [str(name) for name in classes], [position_of[name] for name in classes]
    values = _probabilities(table, positions)
    sums = values.sum(axis=1, keepdims=True)
    for row in np.flatnonzero(np.abs(sums - 1) > _rounding(len(names)))[:1]:
        raise ShoreupError(
            f"{table.path}, row {table.row_numbers[row]}: the probabilities add up to {sums[row, 0]:.3g}, not 1. "
            "Give a column for every class that the model knows."
        )
    return Predictions(names, values / sums)


def _from_winners(table: Table, winner: int, score: int, classes: Sequence[str] | None) -> Predictions:
    """With two classes, the winner's score gives the loser's."""
    winners = table.names_in(winner)
    names = sorted(set(winners)) if classes is None else [str(name) for name in classes]
    known = Names(names)
    matched = {typed: known.find(typed) for typed in set(winners)}
    if len(names) != 2 or not all(matched.values()):
        raise ShoreupError(
            f"{table.path} has only the winning class ({some(sorted(matched))}) and its score, which is enough only "
            "for two known classes. Give one column for each class, named after it, with its probability."
        )
    scores = _probabilities(table, [score])[:, 0]
    for row in np.flatnonzero(scores < 0.5)[:1]:
        raise ShoreupError(
            f"{table.path}, row {table.row_numbers[row]}: {winners[row]!r} wins with {scores[row]:.3g}, so the score "
            "may belong to the other class. Give one column for each class, named after it, with its probability."
        )
    first = np.where([matched[typed] == names[0] for typed in winners], scores, 1 - scores)
    return Predictions(names, np.column_stack([first, 1 - first]).astype(np.float32))
