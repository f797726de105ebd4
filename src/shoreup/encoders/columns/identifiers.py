"""Columns that name the rows and do not describe them. In a file that is sorted by class, they give the label away.

That the values are distinct, or sorted, is never enough: so are many measurements.
"""

import re
from collections.abc import Sequence

import numpy as np

from shoreup.encoders.columns.base import Cells
from shoreup.readers.numbers import marks_in_file

_FEWEST_ROWS = 20
_DENSE = 0.9  # the least share of its range that a count of rows fills
_KEYS = "id|uid|uuid|guid|pk|rowid|sku|idx"
_THINGS = (
    "account|acct|application|booking|card|case|claim|client|contract|cust|customer|document|employee|entry|invoice|"
    "item|loan|member|order|part|passenger|patient|phone|policy|product|receipt|record|ref|reference|row|sample|"
    "serial|session|student|subject|ticket|tracking|transaction|user"
)
_NUMBERINGS = "no|nr|num|number|code|key|index|ref|#"
_QUANTITIES = (
    "age|amount|angle|cost|count|cycle|date|day|days|depth|distance|duration|elevation|height|hour|hours|income|length|"
    "level|mass|minute|minutes|month|position|pressure|price|rank|rate|salary|score|second|seconds|size|speed|step|t|"
    "temp|temperature|time|timestamp|total|value|volume|wavelength|week|weight|width|year|years|cm|g|hz|kg|km|m|mm|ms|s"
)
_KEY_NAME = re.compile(rf"(.* )?({_KEYS})|id .*|({_THINGS})id")
_NUMBERED_NAME = re.compile(rf"(.* )?({_THINGS}) ?({_NUMBERINGS})|({_THINGS})")
_QUANTITY = re.compile(_QUANTITIES)
_WORD = re.compile(r"[^\W\d_]+|#")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def words_of(name: str) -> list[str]:
    return _WORD.findall(_HUMP.sub(" ", name).lower())


def counts_rows(name: str, inputs: Sequence[Cells]) -> bool:
    """Whole numbers that run on with no repeat and hardly a gap, in the first input or in all of them together."""
    if any(map(_QUANTITY.fullmatch, words_of(name))) or not len(_whole_numbers(inputs[0].glance)):
        return False
    numbers = [_whole_numbers(cells) for cells in inputs]
    return len(numbers[0]) >= _FEWEST_ROWS and (_run_on(numbers[0]) or _run_on(np.concatenate(numbers)))


def may_count_rows(values: np.ndarray, n_rows: int) -> np.ndarray:
    """`values` has a row for each column: some of its numbers in the first input. All the inputs have `n_rows`."""
    steps = np.diff(np.sort(values), axis=1)
    return ~((steps == 0) | (np.floor(steps) < steps)).any(axis=1) & (_DENSE * np.nansum(steps, axis=1) <= n_rows)


def may_name_rows(name: str) -> bool:
    spoken = " ".join(words_of(name))
    return bool(_KEY_NAME.fullmatch(spoken) or _NUMBERED_NAME.fullmatch(spoken))


def identifies_rows(name: str, cells: Cells) -> bool:
    """Whole numbers that hardly repeat, under a name such as order_no."""
    return may_name_rows(name) and nearly_distinct(cells) and len(_whole_numbers(cells)) > 0


def names_a_key(name: str, cells: Cells) -> bool:
    """The numbers in a column such as store_id have no size, so they are categories if they are anything."""
    return _KEY_NAME.fullmatch(" ".join(words_of(name))) is not None and len(_whole_numbers(cells)) > 0


def nearly_distinct(cells: Cells) -> bool:
    filled = cells.filled()
    return len(filled) >= _FEWEST_ROWS and len(set(filled)) >= 0.9 * len(filled)


def _whole_numbers(cells: Cells) -> np.ndarray:
    """Empty, unless the column holds nothing else."""
    values, wrong = cells.numbers(marks_in_file(cells.spelling))
    values = values[~np.isnan(values)]
    return values[:0] if wrong.any() or (values % 1).any() else values


def _run_on(values: np.ndarray) -> bool:
    return len(np.unique(values)) == len(values) >= _DENSE * (np.ptp(values) + 1)
