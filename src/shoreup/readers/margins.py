"""Rows of a spreadsheet that are not items: units under the header, and totals at the end."""

import re
from dataclasses import replace

from shoreup.names import fold
from shoreup.readers.numbers import is_missing, readings
from shoreup.readers.tables import Table

_UNIT = re.compile(r"[^\d\s]{1,8}[23]?")
_COMPARED_ROWS = 3


def without_margins(table: Table) -> Table:
    if _starts_with_units(table):
        table = _without(table, 0, "units")
    return _without(table, -1, "totals") if _ends_with_totals(table) else table


def _starts_with_units(table: Table) -> bool:
    """It has no number, and its few letters or signs stand only above numbers."""
    if len(table.cells) <= _COMPARED_ROWS or table.find("id") is None:  # without ids, dropping a row renumbers the rest
        return False
    first, below = table.cells[0].tolist(), table.cells[1 : 1 + _COMPARED_ROWS].T.tolist()
    filled = [(cell, column) for cell, column in zip(first, below, strict=True) if cell]
    return all(
        _UNIT.fullmatch(cell)
        and not readings(cell)
        and all(readings(c) or is_missing(c) for c in column)
        and any(column)
        for cell, column in filled
    ) and all((table.cells[1:, position] != cell).all() for position, cell in enumerate(first) if cell)


def _ends_with_totals(table: Table) -> bool:
    words = [cell for cell in table.cells[-1:].ravel().tolist() if any(map(str.isalpha, cell))]
    is_total = len(words) == 1 and fold(words[0]).rstrip(":") in ("total", "totals", "grand total", "sum")
    return is_total and (table.cells == words[0]).sum() == 1


def _without(table: Table, row: int, what: str) -> Table:
    note = f"{table.path.name}: row {table.row_numbers[row]} is a row of {what}, and was left out."
    kept = slice(None, -1) if row else slice(1, None)
    return replace(table, cells=table.cells[kept], row_numbers=table.row_numbers[kept], notes=(*table.notes, note))
