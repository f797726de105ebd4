"""A table's column of labels."""

import ast
import re
import warnings
from collections import Counter

from shoreup.errors import ShoreupError, some
from shoreup.names import fold
from shoreup.readers.tables import Table

# As JSON has them, and as pandas saves them in a CSV file. [0, 10] may be the name of a range.
_LIST = re.compile(r"""\[\s*((['"]).*\2\s*|null.*|".*null)?\]""", re.DOTALL)
_OBJECT = re.compile(r"""\{\s*['"].*:.*\}""", re.DOTALL)
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")


def read_labels(table: Table, column: str) -> tuple[list[str] | None, tuple[str, ...]]:
    """`Cat` among many `cat` is one class, under its commonest spelling. The letters `A` and `a` are two."""
    cells = table.column(column)
    if cells is None:
        return None, ()
    names = {cell: _one_name(cell) for cell in set(cells)}
    labels = []
    for number, cell in zip(table.row_numbers.tolist(), cells, strict=True):
        if (name := names[cell]) is None:
            raise ShoreupError(
                f"{table.path}, row {number}: the label is {cell:.60}, and shoreup gives each item one class. "
                "Keep one name in each row, or make a project of two classes for each name."
            )
        labels.append(name)
    commonest: dict[str, str] = {}
    respelled = {}
    for label, _ in Counter(labels).most_common():
        if len(fold(label)) > 2 and commonest.setdefault(fold(label), label) != label:
            respelled[label] = commonest[fold(label)]
    changes = [f"{typed} as {meant}" for typed, meant in respelled.items()]
    notes = (f"{table.path.name}: read the label {some(changes)}.",) if changes else ()
    return [respelled.get(label, label) for label in labels], notes


def _one_name(cell: str) -> str | None:
    """A list of one name is that name, and an empty one is no label. None for several names, or an object."""
    if not _LIST.fullmatch(cell):
        return None if _OBJECT.fullmatch(cell) else cell
    try:
        with warnings.catch_warnings(action="ignore"):  # about unknown escapes
            names = {ast.literal_eval(quoted).strip() for quoted in _QUOTED.findall(cell)}
    except (SyntaxError, ValueError):
        return cell
    return None if len(names) > 1 else min(names, default="")
