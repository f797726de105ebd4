"""Questions as a sheet to fill in: CSV, or a workbook with drop-down lists."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shoreup.errors import ShoreupError
from shoreup.exchange.answers import NO_CLASS
from shoreup.exchange.questions import CONTROL, SheetQuestion, without_controls
from shoreup.names import fold
from shoreup.store.files import replacing

_RESERVED = ("question", "id", "class", "answer", "label", "suggestion", "annotation id")
_CELL_CHARACTERS = 32_000  # Excel refuses a little more
_SHOWN_COLUMNS = 250
_NEEDS_ESCAPE = re.compile(rf"{CONTROL.pattern}|_(?=x[0-9A-Fa-f]{{4}}(_|{CONTROL.pattern}))")
_FORMULA = re.compile(r"\s*(?![+-]?[\d.]+(e[+-]?\d+)?\Z)[=+\-@]", re.IGNORECASE)


def write_sheet(
    path: str | Path, questions: Sequence[SheetQuestion], classes: Sequence[str], audit: bool = False
) -> None:
    """Write .csv, .tsv or .xlsx. An audit's sheet asks for the true class alone, and suggests nothing."""
    path = Path(path).expanduser()
    rows = [[cell[:_CELL_CHARACTERS] for cell in row] for row in _rows(questions, audit)]
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        content = _workbook(rows, list(map(str, classes)))
    elif suffix in (".csv", ".tsv"):
        content = _separated(rows, "," if suffix == ".csv" else "\t", classes)
    else:
        raise ShoreupError(f"Cannot tell the format of {path}. End its name with .csv, .tsv or .xlsx.")
    with replacing(path) as file:
        file.write(content)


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


def _separated(rows: list[list[str]], separator: str, classes: Sequence[str]) -> bytes:
    """An apostrophe keeps a text from being run as a formula. Excel takes a file for UTF-8 only with the mark."""
    buffer = io.StringIO()
    for row in rows:
        # Quotes also keep a cell whole where the spreadsheet splits at semicolons and tabs as well.
        splits = any(mark in cell for cell in row for mark in ";\t")
        writer = csv.writer(buffer, delimiter=separator, quoting=csv.QUOTE_ALL if splits else csv.QUOTE_MINIMAL)
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in map(without_controls, row))
    text = buffer.getvalue()
    return text.encode("utf-8" if text.isascii() and "".join(classes).isascii() else "utf-8-sig")


def _workbook(rows: list[list[str]], classes: list[str]) -> bytes:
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
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _fill(sheet: Any, rows: list[list[str]]) -> None:
    """Every cell is text, so that 007 stays 007 and =1+1 stays =1+1."""
    for row_number, row in enumerate(rows, 1):
        for column_number, text in enumerate(row, 1):
            cell = sheet.cell(row_number, column_number, _escaped(text) or None)
            cell.number_format = "@"
            if text:
                cell.data_type = "s"


def _escaped(text: str) -> str:
    """In xlsx, _x0001_ stands for a character by its number. So a text that looks like that has its _ escaped."""
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
