"""How each column of a table spells its numbers and dates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.readers.clues import Clues, Spelling, shown
from shoreup.readers.numbers import (
    bare_spelling,
    marks_in_file,
    number_spelling,
    readings,
    respell,
    shapes_of,
    to_numbers,
)
from shoreup.readers.tables import Table
from shoreup.readers.times import date_clues


def survey(table: Table, positions: Sequence[int]) -> dict[str, Spelling]:
    """By column name. Where a column leaves its convention open, that of the other columns is the likely one."""
    own = {table.header[i]: spelling_of(table.cells[:, i], table.header[i] in table.typed) for i in positions}
    written = [spelling for name, spelling in own.items() if name not in table.typed]
    mark, order = _common([s.numbers for s in written]), _common([s.dates for s in written])
    return {
        name: spelling
        if spelling.bare
        else Spelling(_leaning(spelling.numbers, mark), _leaning(spelling.dates, order), spelling.plain)
        for name, spelling in own.items()
    }


def spelling_of(column: np.ndarray, typed: bool = False) -> Spelling:
    cells = column.tolist()
    shapes = shapes_of("\n".join(cells))
    bare = bare_spelling(cells, shapes, typed)
    return bare or replace(number_spelling(cells, shapes, typed), dates=date_clues(cells, shapes))


def _common(columns: list[Mapping[str, Clues]]) -> str:
    conventions = {shown(clues) for column in columns for clues in column.values()} - {""}
    return conventions.pop() if len(conventions) == 1 else ""


def _leaning(column: Mapping[str, Clues], convention: str) -> dict[str, Clues]:
    return {
        separator: clues._replace(likely=convention) if not clues.likely and convention in clues.possible else clues
        for separator, clues in column.items()
    }


def plain_cells(cells: np.ndarray, spellings: Sequence[Spelling]) -> np.ndarray:
    """With each number as Python spells it, going by the file alone."""
    plain = cells
    for index, spelling in enumerate(spellings):
        marks = {} if spelling.bare else marks_in_file(spelling)
        if not spelling.plain or "," in marks.values():
            plain = cells.copy() if plain is cells else plain
            plain[:, index] = respell(cells[:, index], marks)
    return plain


def numbers_in_file(cells: np.ndarray, spelling: Spelling, place: str) -> np.ndarray:
    """A column that has no schema to go by. NaN stands for a cell that holds no number."""
    marks = marks_in_file(spelling)
    if "," not in marks and "," in spelling.numbers and (doubtful := spelling.numbers[","].doubtful):
        raise ShoreupError(
            f"{place}: {doubtful[0]!r} could be {' or '.join(readings(doubtful[0]).values())}. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    return to_numbers(cells, marks)[0]
