"""Reading answers back, from whichever tool they were given in."""

from collections.abc import Sequence
from pathlib import Path

from shoreup.errors import ShoreupError, some
from shoreup.exchange import label_studio
from shoreup.exchange.answers import Entry, SheetAnswer, interpret
from shoreup.names import Names
from shoreup.readers import Table, read_table

_COLUMNS = ("question", "answer", "label", "class")


def read_answers(
    path: str | Path, classes: Sequence[str], allow_new: bool = False
) -> tuple[list[SheetAnswer], list[str]]:
    """The answers in a sheet or a Label Studio export, and a message for each problem, which names its row or task.

    Rows that were left blank are in neither list. A label that is no class is a problem, unless `allow_new`.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() == ".json":
        entries = label_studio.read_export(path)
    else:
        table = read_sheet(path)
        if table.find("annotation_id") is not None:
            entries = label_studio.flat_entries(
                [dict(zip(table.header, row, strict=True)) for row in table.cells.tolist()]
            )
        else:
            entries = _sheet_entries(table)
    answers, problems = interpret(entries, classes, allow_new)
    return answers, problems + (_renumbered(entries, classes) if path.suffix.lower() in (".csv", ".tsv") else [])


def read_sheet(path: Path) -> Table:
    return read_table(path, ("id", *_COLUMNS))


def _renumbered(entries: list[Entry], classes: Sequence[str]) -> list[str]:
    """A spreadsheet saves 1.10 as 1.1. If both are classes, only a 1.10 elsewhere in the file shows that it did not."""
    names = Names(classes)
    typed = {cell for entry in entries for cell in (entry.label, entry.focus)}
    doubtful = {}
    for label in typed:
        twins = names.fitting(label)
        if twins[:1] == [label] and not any(map(str.isalpha, label)) and typed.isdisjoint(twins[1:]):
            doubtful[label] = twins[1:]
    return [
        f"{entry.place}: a spreadsheet also saves {some(doubtful[entry.label])} as {entry.label}. "
        f"Write '{entry.label} with the apostrophe if that is meant, or ask for the sheet as .xlsx."
        for entry in entries
        if doubtful.get(entry.label)
    ]


def _sheet_entries(table: Table) -> list[Entry]:
    columns = [table.column(name) for name in _COLUMNS]
    keys, replies, labels, _ = columns
    if keys is None or (replies is None and labels is None):
        raise ShoreupError(
            f"{table.path} has the columns {some(table.header)}, and needs question, with answer or label. "
            "Fill in a sheet from `shoreup query` or `shoreup audit`, and keep those columns."
        )
    cells = [[""] * len(keys) if column is None else column for column in columns]
    return [Entry(f"row {number}", *row) for number, *row in zip(table.row_numbers.tolist(), *cells, strict=True)]
