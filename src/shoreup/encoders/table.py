"""Tables of numbers and categories. Columns are found by name, and all that is learned fits in JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shoreup.encoders.base import Encoder
from shoreup.errors import ShoreupError, some
from shoreup.limits import MAX_CATEGORIES
from shoreup.names import Names, fold
from shoreup.readers import Items
from shoreup.readers.numbers import is_missing, to_numbers

_FIT_ROWS = 100_000


@dataclass(frozen=True)
class TableEncoder(Encoder):
    """A number becomes asinh of its standard score, which tames outliers. A category becomes one column of 0 and 1.

    Each of `columns` is {"name", "centre", "scale", "gaps"} or {"name", "categories"}. An empty number takes the
    centre, and raises a flag of its own if the column has `gaps`. A category that was not seen is all zeros.
    """

    type = "table"
    takes = "table"

    columns: list[dict[str, Any]]
    left_out: list[str]

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"Left out the column {reason}." for reason in self.left_out)

    @classmethod
    def fit(cls, inputs: Sequence[Items]) -> Self:
        """The first input decides which columns are features. All of them set the scales and the categories."""
        first, *others = inputs
        names = list(first.features)
        left_out = []
        for items in others:
            present = Names(items.features)
            lacking = [name for name in names if present.find(name) is None]
            if 2 * len(lacking) > len(names) - 1 and lacking:
                raise _missing_columns(items, lacking)
            left_out += [f"{name!r}, which {items.path.name} lacks" for name in lacking]
            names = [name for name in names if name not in lacking]
            known = Names(first.features)
            left_out += [f"{name!r}, which {first.path.name} lacks" for name in items.features if not known.find(name)]

        samples = [_cells(_sample(items), names) for items in inputs]
        columns, prose = [], []
        for position, name in enumerate(names):
            cells = np.concatenate([sample[:, position] for sample in samples])
            if _counts_rows(first.content[:_FIT_ROWS, first.features.index(name)]):
                left_out.append(f"{name!r}, which only counts the rows")
            elif column := _fit_numbers(cells) or _fit_categories(cells):
                columns.append({"name": name, **column})
            else:
                left_out.append(f"{name!r}, whose values hardly repeat")
                prose += [name] if np.strings.count(cells, " ").mean() >= 2 else []
        if not columns or (prose and len(columns) <= 2):
            example = f"--text-column {prose[0]!r}" if prose else "--text-column"
            raise ShoreupError(
                f"{first.path} has no column named text, and too few of numbers or categories: it has "
                f"{some(first.header, 20)}. If the items are texts, name their column with {example}."
            )
        return cls(columns, left_out)

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        blocks = []
        table = _cells(items, [column["name"] for column in self.columns])
        reasons = dict.fromkeys(np.flatnonzero((table == "").all(axis=1)).tolist(), "all its values are empty")
        for column, cells in zip(self.columns, table.T, strict=True):
            if "categories" in column:
                blocks.append(_one_hot(cells, column["categories"]))
                continue
            values, wrong = to_numbers(cells)
            for row in np.flatnonzero(wrong).tolist():
                reasons[row] = f"its {column['name']} is {cells[row]!r:.40}, which is not a finite number"
            scores = np.arcsinh((values - column["centre"]) / column["scale"])
            blocks.append(np.nan_to_num(scores).astype(np.float32))
            if column["gaps"]:
                blocks.append(np.isnan(values))
        return np.column_stack(blocks).astype(np.float32, copy=False), reasons


def _sample(items: Items) -> Items:
    if len(items) <= _FIT_ROWS:
        return items
    return items[np.sort(np.random.default_rng(0).choice(len(items), _FIT_ROWS, replace=False))]


def _cells(items: Items, names: list[str]) -> np.ndarray:
    if list(items.features) == names:
        return items.content
    present = Names(items.features)
    if lacking := [name for name in names if present.find(name) is None]:
        raise _missing_columns(items, lacking)
    position = {name: index for index, name in enumerate(items.features)}
    return items.content[:, [position[str(present.find(name))] for name in names]]


def _missing_columns(items: Items, lacking: list[str]) -> ShoreupError:
    return ShoreupError(
        f"{items.path} lacks the column {some(lacking)}; it has {some(items.header)}. Use the source's column names."
    )


def _counts_rows(cells: np.ndarray) -> bool:
    """In a file that is sorted by class, a row counter would give the label away."""
    return len(cells) >= 20 and cells[0] in ("0", "1") and bool((np.diff(to_numbers(cells)[0]) == 1).all())


def _fit_numbers(cells: np.ndarray) -> dict[str, Any] | None:
    """None for categories, such as 0, 1, 2 and 3+. A stray word among many numbers is a fault of its row."""
    values, wrong = to_numbers(cells)
    numbers = values[~np.isnan(values)]
    words = Counter(cells[wrong].tolist())
    stray = max(words.values(), default=0) <= 1 and len(numbers) >= 2 * len(words)
    if not len(numbers) or not (stray or len(np.unique(numbers)) > 4 * len(words)):
        return None
    low, centre, high = np.quantile(numbers, [0.16, 0.5, 0.84])
    scale = (high - low) / 2 or np.abs(numbers - centre).max() or 1.0
    return {"centre": float(centre), "scale": float(scale), "gaps": bool((np.isnan(values) & ~wrong).any())}


def _category(cell: str) -> str:
    """`NA` and `None` may be real values, and as categories they need no special case."""
    return cell if len(cell) <= 1 else fold(cell)


def _fit_categories(cells: np.ndarray) -> dict[str, Any] | None:
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells.tolist()).items():
        counts[_category(cell)] += count
    kept = [name for name, count in counts.most_common(MAX_CATEGORIES) if count > 1]
    filled = sum(count for name, count in counts.items() if not is_missing(name))
    covered = sum(counts[name] for name in kept if not is_missing(name))
    return {"categories": sorted(kept)} if kept and covered >= 0.2 * filled and len(counts) < 0.8 * len(cells) else None


def _one_hot(cells: np.ndarray, categories: list[str]) -> np.ndarray:
    position = {name: index for index, name in enumerate(categories)}
    code_of = {cell: position.get(_category(cell), -1) for cell in set(cells.tolist())}
    codes = np.array([code_of[cell] for cell in cells.tolist()], np.intp)
    return codes[:, None] == np.arange(len(categories))
