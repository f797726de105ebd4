"""What every reader returns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.names import Names
from shoreup.readers.clues import Spelling
from shoreup.readers.digests import digest_image, digest_text, digest_vectors
from shoreup.readers.spelling import plain_cells

Kind = Literal["images", "text", "table", "embeddings"]


@dataclass(frozen=True)
class Columns:
    """The user's names for a table's special columns. One that is None goes by the name of its role."""

    id: str | None = None
    label: str | None = None
    text: str | None = None
    group: str | None = None

    def names(self) -> dict[str, str]:
        return {role: name or role for role, name in asdict(self).items()}


class RowNumbers(Sequence[str]):
    """The ids "0", "1", ... of a file that has none, made only when they are looked at."""

    def __init__(self, rows: range) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        return map(str, self.rows)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> "RowNumbers": ...
    def __getitem__(self, index: int | slice) -> "str | RowNumbers":
        return RowNumbers(self.rows[index]) if isinstance(index, slice) else str(self.rows[index])


@dataclass(frozen=True, eq=False)
class Items:
    """The rows of one input, in the file's order. A row that turns out to be unreadable keeps its place.

    `content` holds absolute paths or PIL images (images), strings (text), a matrix of cells whose columns `features`
    names (table), or a matrix of numbers that may be sparse, or far larger than memory (embeddings). An empty label or
    group is "".
    """

    kind: Kind
    path: Path
    ids: Sequence[str]
    content: Any
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None
    features: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    spellings: Mapping[str, Spelling] = field(default_factory=dict)  # of the columns in `features`

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: slice | np.ndarray | Sequence[int]) -> "Items":
        if isinstance(rows, slice):
            ids = self.ids[rows]
        else:
            rows = np.asarray(rows)
            rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp)
            ids = [self.ids[row] for row in rows.tolist()]
        return replace(
            self,
            ids=ids,
            content=self.content[rows],
            labels=None if self.labels is None else self.labels[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    @property
    def has_ids(self) -> bool:
        return not isinstance(self.ids, RowNumbers)

    def digests(self) -> np.ndarray:
        """A uint64 for each item's content. Equal digests mark exact duplicates, and a new one marks changed data."""
        if self.kind == "embeddings":
            return digest_vectors(self.content)
        if self.kind == "images":
            digests = map(digest_image, self.content)
        elif self.kind == "text":
            digests = map(digest_text, self.content)
        else:
            by_name = np.argsort(self.features)
            cells = plain_cells(self.content, [self.spellings.get(name, Spelling()) for name in self.features])
            digests = map(digest_text, ("\x1f".join(row[by_name].tolist()) for row in cells))
        return np.fromiter(digests, np.uint64, len(self))

    def show(self, row: int) -> dict[str, str]:
        """What a person should see of an item. It never holds the item's label."""
        if self.kind == "table":
            return dict(zip(self.features, self.content[row].tolist(), strict=True))
        if self.kind == "embeddings":
            return {}
        return {"path" if self.kind == "images" else "text": str(self.content[row])}

    def require_labels(self) -> np.ndarray:
        """The labels of a source, which needs two classes or more."""
        found = [] if self.labels is None else [name for name in np.unique(self.labels).tolist() if name]
        if self.labels is not None and len(found) >= 2:
            return self.labels
        if self.header:
            remedy = f"Name the column of classes with --label-column; its columns are {some(self.header, 20)}."
        elif self.kind == "images":
            remedy = "Put each class in a folder of its own, or give a list or a table of paths and labels."
        else:
            remedy = "Save the labels as y beside X: np.savez(path, X=X, y=y), or X.npy and y.npy in one folder."
        seen = f"only the class {found[0]!r}" if found else "no labels"
        raise ShoreupError(f"{self.path} has {seen}, and a source needs two classes or more. {remedy}")


def require_columns(columns: Columns, *inputs: Items) -> None:
    """Stop if the user named a column that none of the inputs has."""
    header = list(dict.fromkeys(name for items in inputs for name in items.header))
    for role, name in asdict(columns).items():
        if name is not None and Names(header).find(name) is None:
            remedy = (
                f"The columns are {some(header, 20)}." if header else "None of the inputs is a table: leave it out."
            )
            raise ShoreupError(f"--{role}-column is {name!r}, and there is no such column. {remedy}")


def check_ids(path: Path, ids: Sequence[str], row_numbers: Sequence[int] | np.ndarray) -> None:
    """Answers are stored by id, so each row needs one of its own."""
    distinct = set(ids)
    if "" in distinct:
        rows = [int(number) for number, id_ in zip(row_numbers, ids, strict=True) if not id_]
        raise ShoreupError(f"{path} has no id in row {some(rows)}. Give each row an id, or remove the row.")
    if len(distinct) < len(ids):
        repeated = [id_ for id_, count in Counter(ids).items() if count > 1]
        rows = [int(number) for number, id_ in zip(row_numbers, ids, strict=True) if id_ == repeated[0]]
        others = f" So are {some(repeated[1:])}." if repeated[1:] else ""
        raise ShoreupError(
            f"{path}: the id {repeated[0]!r} is repeated, in rows {some(rows)}.{others} Give each row an id of its own."
        )
