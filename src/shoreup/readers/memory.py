"""Items that are in memory already: arrays, data frames, Hugging Face data sets, and lists of texts or images."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image
from scipy.sparse import csr_array, issparse

from shoreup.errors import ShoreupError, some
from shoreup.models.arguments import as_matrix
from shoreup.readers.formats import cell_text
from shoreup.readers.images import is_image_name
from shoreup.readers.items import Columns, Items, RowNumbers
from shoreup.readers.rows import table_items
from shoreup.readers.tables import TEXT, Table


def is_raw(data: Any) -> bool:
    """Whether the items need an encoder. Anything else is taken for a matrix of numbers."""
    if isinstance(data, str | Path) or _has_columns(data):
        return True
    is_list = isinstance(data, Sequence) or len(getattr(data, "shape", ())) == 1
    return is_list and any(isinstance(value, str | Path | Image | Mapping) for value in data)


def as_array(X: Any, name: str) -> np.ndarray | csr_array:
    """As `as_matrix`, but a sparse matrix stays sparse."""
    return csr_array(X) if issparse(X) else as_matrix(X, name)


def array_items(X: Any, name: str) -> Items:
    matrix = as_array(X, name)
    return Items("embeddings", Path(name), RowNumbers(range(matrix.shape[0])), matrix)


def memory_items(data: Any, name: str, columns: Columns, with_ids: bool = True) -> Items:
    """`name` stands in messages where a file's path would. Without ids, items go by their row numbers."""
    if not is_raw(data):
        return array_items(data, name)
    if not _has_columns(data):
        data = _columns(data.to_frame(), name).popitem()[1] if hasattr(data, "to_frame") else list(data)
        if not all(isinstance(value, Mapping) for value in data):
            return _list_items(data, Path(name), with_ids)
    values = _columns(data, name)
    table = as_table({key: column for key, column in values.items() if not _holds_images(column)}, name, len(data))
    if not with_ids and (position := table.find(columns.names()["id"])) is not None:
        table.cells[:, position] = np.arange(len(data)).astype(TEXT)
    items = table_items(table, columns)
    if images := next(filter(_holds_images, values.values()), None):
        return replace(items, kind="images", content=_images(images), features=())
    return items


def as_table(data: Any, name: str, n_rows: int | None = None) -> Table:
    """A data frame, or a mapping of names to columns, with its cells as a file would hold them."""
    values = _columns(data, name)
    n_rows = max(map(len, values.values()), default=0) if n_rows is None else n_rows
    if not n_rows or any(len(column) != n_rows for column in values.values()):
        raise ShoreupError(f"{name} has no rows, or columns of unequal length. Give one row for each item.")
    cells = np.empty((n_rows, len(values)), TEXT)
    for position, column in enumerate(values.values()):
        cells[:, position] = as_texts(column)
    typed = frozenset(key.strip() for key, column in values.items() if any(map(_is_fraction, column)))
    return Table(Path(name), tuple(key.strip() for key in values), cells, np.arange(n_rows), typed=typed)


def _has_columns(data: Any) -> bool:
    return hasattr(data, "columns") or hasattr(data, "column_names")


def _columns(data: Any, name: str) -> dict[str, list[Any]]:
    if isinstance(data, Mapping):
        return {str(key): list(column) for key, column in data.items()}
    if isinstance(data, list):
        return {str(key): [row.get(key) for row in data] for key in dict.fromkeys(key for row in data for key in row)}
    if not hasattr(data, "columns"):
        return {key: _named(data.features[key], column) for key, column in data.with_format(None)[:].items()}

    import narwhals

    try:
        frame = narwhals.from_native(data, eager_only=True)
    except (TypeError, ValueError) as error:
        raise ShoreupError(f"{name} cannot be read as a data frame: {error}") from None
    return {
        str(column.name): [
            None if gap else v for v, gap in zip(column.to_list(), column.is_null().to_list(), strict=True)
        ]
        for column in frame.iter_columns()
    }


def _named(feature: Any, column: list[Any]) -> list[Any]:
    """A Hugging Face data set stores a class as its number, and no class as -1."""
    if not hasattr(feature, "names"):
        return column
    return [None if code is None or code < 0 else feature.names[code] for code in column]


def as_texts(values: Iterable[Any]) -> list[str]:
    return ["" if isinstance(value, float) and value != value else cell_text(value).strip() for value in values]


def _is_fraction(value: Any) -> bool:
    return isinstance(value, float | np.floating | Decimal) and value == value


def _holds_images(values: list[Any]) -> bool:
    return isinstance(next((value for value in values if value is not None), None), Image | Path)


def _images(values: list[Any]) -> np.ndarray:
    content = np.empty(len(values), object)
    for row, value in enumerate(values):
        if isinstance(value, Image):
            value.load()  # before several threads read it
        content[row] = value if isinstance(value, Image) else str(Path(value or "").expanduser().absolute())
    return content


def _list_items(values: list[Any], path: Path, with_ids: bool) -> Items:
    """Strings are texts, unless every one of them is the name of an image, and some of those exist."""
    numbers = RowNumbers(range(len(values)))
    could_be = all(isinstance(v, Image | Path) or (isinstance(v, str) and is_image_name(v)) for v in values)
    if could_be and any(not isinstance(v, str) or os.path.isfile(v) for v in values):  # noqa: PTH113 (long texts)
        named = with_ids and not any(isinstance(value, Image) for value in values)
        return Items("images", path, [Path(v).as_posix() for v in values] if named else numbers, _images(values))
    if strays := {type(value).__name__ for value in values if not isinstance(value, str | float | None)}:
        raise ShoreupError(f"{path} holds texts beside {some(strays)}. Give only texts, or only images.")
    return text_items(values, path)


def text_items(values: list[Any], path: Path) -> Items:
    return Items("text", path, RowNumbers(range(len(values))), np.array(as_texts(values), object))
