"""Questions as a sheet to fill in: CSV, or a workbook with drop-down lists."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shoreup.cells import from_csv
from shoreup.errors import ShoreupError
from shoreup.exchange.answers import NO_CLASS
from shoreup.exchange.questions import SheetQuestion, without_controls
from shoreup.names import fold
from shoreup.readers import Table
from shoreup.store.outputs import writing
from shoreup.store.tables import as_text, write_separated

_RESERVED = ("question", "id", "class", "answer", "label", "suggestion", "annotation id")
_CELL_CHARACTERS = 32_000  # Excel refuses a little more
_SHOWN_COLUMNS = 250


def write_sheet(
    path: str | Path, questions: Sequence[SheetQuestion], classes: Sequence[str], audit: bool = False
) -> None:
    """Write .csv, .tsv or .xlsx. An audit's sheet asks for the true class alone, and suggests nothing."""
    path = Path(path).expanduser()
    rows = [[cell[:_CELL_CHARACTERS] for cell in row] for row in _rows(questions, audit)]
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        with writing(path) as file:
            _workbook(rows, list(map(str, classes))).save(file)
    elif suffix in (".csv", ".tsv"):
        plain = all(cell.isascii() for row in (classes, *rows) for cell in row)
        # Excel takes a file for UTF-8 only with the mark.
        write_separated(path, (list(map(without_controls, row)) for row in rows), "utf-8" if plain else "utf-8-sig")
    else:
        raise ShoreupError(f"Cannot tell the format of {path}. End its name with .csv, .tsv or .xlsx.")


def other_edits(table: Table, questions: Sequence[SheetQuestion]) -> list[tuple[str, str, str]]:
    """What a sheet holds besides its questions and their answers: each cell's question, column and text."""

    def plain(text: str) -> list[str]:
        return without_controls(from_csv(text[:_CELL_CHARACTERS].strip())).split()

    header, *rows = _rows(questions, audit=False)
    written = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    answers = {table.find(name) for name in ("question", "answer", "label")}
    return [
        (key, name, cell)
        for key, row in zip(map(str.lower, table.column("question") or ()), table.cells.tolist(), strict=False)
        for position, (name, cell) in enumerate(zip(table.header, row, strict=True))
        if cell and position not in answers and plain(cell) != plain(written.get(key, {}).get(from_csv(name), ""))
    ]


def _rows(questions: Sequence[SheetQuestion], audit: bool) -> list[list[str]]:
    shown = list(dict.fromkeys(name for question in questions for name in question.shown))[:_SHOWN_COLUMNS]
    suggests = not audit and any(question.suggestion for question in questions)
    header = ["question", "id", *([] if audit else ["class", "answer"]), "label"]
    header += [f"{name} (data)" if fold(name) in _RESERVED else name for name in shown]
    rows = [header + ["suggestion"] * suggests]
    for question in questions:
        row = [question.key, question.id, *([] if audit else [question.focus or "", ""]), ""]
        row += [question.shown.get(name, "") for name in shown]
        rows.append(row + [question.suggestion or ""] * suggests)
    return rows


def _workbook(rows: list[list[str]], classes: list[str]) -> Any:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet = book.active
    sheet.title = "questions"
    _fill(sheet, rows)
    labels = [*classes, NO_CLASS, *([] if "skip" in classes else ["skip"])]
    lists = book.create_sheet("classes")  # a list inside the rule could hold only 255 characters, and no comma
    _fill(lists, [[label] for label in labels])
    lists.sheet_state = "hidden"
    choices = {"answer": '"yes,no,skip"', "label": f"classes!$A$1:$A${len(labels)}"}

    sheet.freeze_panes = "A2"
    bold, tint, wrapped = Font(bold=True), PatternFill("solid", fgColor="FFF8DC"), Alignment(wrap_text=True)
    for title, *cells in sheet.iter_cols():
        title.font = bold
        texts = labels if title.value == "label" else [cell.value or "" for cell in cells]
        width = min(70, 3 + max(6, *map(len, [title.value, *texts])))
        sheet.column_dimensions[title.column_letter].width = width
        if title.value in choices and cells:
            # The rule offers its list and refuses nothing: `y` is quicker to type, and a class may be new.
            rule = DataValidation(type="list", formula1=choices[title.value], allow_blank=True)
            rule.add(f"{cells[0].coordinate}:{cells[-1].coordinate}")
            sheet.add_data_validation(rule)
        for cell in cells:
            if title.value in choices:
                cell.fill = tint
            elif title.value == "text":
                cell.alignment = wrapped
            elif title.value == "path" and Path(cell.value or "").is_absolute():
                cell.hyperlink = Path(cell.value).as_uri()
    return book


def _fill(sheet: Any, rows: list[list[str]]) -> None:
    for row_number, row in enumerate(rows, 1):
        for column_number, text in enumerate(row, 1):
            as_text(sheet.cell(row_number, column_number), text)
