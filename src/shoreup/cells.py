"""Text in a spreadsheet's cell: how it is written so that it stays text, and how that is undone."""

import re

CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # XML cannot hold these

# A number does not run, nor do signs alone, such as the classes + and -.
_RUNS = r"\s*(?![+-][\d.,]+(?:[eE][+-]?\d+)?%?\Z)[=+\-@](?![=+\-@\s]*\Z)"
_FORMULA = re.compile(f"'*{_RUNS}")  # one that looks escaped is escaped again, or it would come back changed
_XLSX_ESCAPES = re.compile(rf"{CONTROL.pattern}|_(?=x[0-9A-Fa-f]{{4}}(_|{CONTROL.pattern}))")


def for_csv(text: str) -> str:
    """An apostrophe keeps a text from being run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_csv(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def for_xlsx(text: str) -> str:
    """In xlsx, _x0001_ stands for a character by its number. So a text that looks like that has its _ escaped."""
    return _XLSX_ESCAPES.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
