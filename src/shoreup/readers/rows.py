"""A table's rows as items: texts, paths of images, or numbers and categories."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.limits import MAX_NAME_CHARACTERS, MAX_TEXT_CHARACTERS
from shoreup.readers.folders import locate_images
from shoreup.readers.images import is_image_name
from shoreup.readers.items import Columns, Items, Kind, RowNumbers, check_ids
from shoreup.readers.labels import read_labels
from shoreup.readers.margins import without_margins
from shoreup.readers.spelling import survey
from shoreup.readers.tables import Table, read_table

_IMAGE_COLUMNS = ("path", "file_name", "filename", "filepath", "file_path", "image", "image_path", "file")
_NUMBER = re.compile(r"[-+\d.,eE]+")
_SAVED_INDEX = re.compile(r"Unnamed: \d+|__index_level_\d+__")


def read_rows(path: Path, columns: Columns) -> Items:
    table = without_margins(read_table(path, columns.names().values()))
    if not len(table.cells):
        raise ShoreupError(f"{path} has the header {some(table.header)} and no rows below it. Check the export.")
    if all(_NUMBER.fullmatch(name) for name in table.header) and not all(map(str.isdigit, table.header)):
        raise ShoreupError(f"{path} starts with the numbers {some(table.header, 3)}. Add a row of column names.")
    return table_items(table, columns)


def table_items(table: Table, columns: Columns) -> Items:
    """The table may come from a file or from a data frame."""
    path, names = table.path, columns.names()
    ids = table.column(names["id"])
    labels, notes = read_labels(table, names["label"])
    if labels is not None:
        _check_lengths(table, labels, "label", MAX_NAME_CHARACTERS)
    kind: Kind
    kept: list[int] = []
    if (texts := replace(table, escaped=False).column(names["text"])) is not None:
        _check_lengths(table, texts, "text", MAX_TEXT_CHARACTERS)
        kind, content = "text", np.array(texts, object)
    elif (files := _image_column(table)) is not None:
        kind, content, ids = "images", locate_images(path, files), ids or files
    else:
        # A column that is called "label" is never a feature, even when the classes are read from another one.
        special = {table.find(name) for name in (*names.values(), "label", "id")}
        kept = [i for i, name in enumerate(table.header) if i not in special and not _SAVED_INDEX.fullmatch(name)]
        kind, content = "table", table.cells[:, kept]
    if ids is not None:
        _check_lengths(table, ids, "id", MAX_NAME_CHARACTERS)
        check_ids(path, ids, table.row_numbers)
    if (groups := table.column(names["group"])) is not None:
        _check_lengths(table, groups, "group", MAX_NAME_CHARACTERS)
    return Items(
        kind,
        path,
        RowNumbers(range(len(content))) if ids is None else ids,
        content,
        None if labels is None else np.array(labels, str),
        None if groups is None else np.array(groups, str),
        tuple(table.header[i] for i in kept),
        table.header,
        table.notes + notes,
        spellings=survey(table, kept),
    )


def _image_column(table: Table) -> list[str] | None:
    for name in _IMAGE_COLUMNS:
        cells = table.column(name)
        if cells and 2 * sum(map(is_image_name, cells)) > len(cells):
            return cells
    return None


def _check_lengths(table: Table, cells: list[str], role: str, limit: int) -> None:
    longest = max(cells, key=len)
    if len(longest) > limit:
        raise ShoreupError(
            f"{table.path}, row {table.row_numbers[cells.index(longest)]}: the {role} has {len(longest):,} characters, "
            f"and the limit is {limit:,}. Shorten it, or check --{role}-column."
        )
