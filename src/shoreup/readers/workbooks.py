"""The sheets of an xlsx file, as numbered rows of text."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shoreup.errors import ShoreupError
from shoreup.readers.decoding import check_size
from shoreup.readers.formats import Rows, cell_text


def workbook_sheets(path: Path) -> Iterator[Rows]:
    """The visible sheets. A formula gives the value that was saved with it."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that are of no use here
            book = _load(path)
    except ShoreupError:
        raise
    except Exception as error:  # a damaged archive fails in many ways
        raise _damaged(path, error) from None
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield _sheet_rows(path, sheet)


def _load(path: Path) -> Any:
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS
    from openpyxl.xml.functions import fromstring

    class Reader(ExcelReader):
        def read_strings(self) -> None:
            """openpyxl half undoes the escapes in shared strings, after which `_x0041_` cannot be told from A."""
            if (part := self.package.find(SHARED_STRINGS)) is not None:
                table = fromstring(self.archive.read(part.PartName[1:]))
                self.shared_strings = [Text.from_tree(node).content for node in table.iterfind("{*}si")]

    reader = Reader(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    reader.read()
    return reader.wb


def _sheet_rows(path: Path, sheet: Any) -> Rows:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record them wrongly
    try:
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, [cell_text(unescape(value) if isinstance(value, str) else value) for value in row]
    except Exception as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> ShoreupError:
    return ShoreupError(
        f"{path} does not open as a workbook ({error}). Save it again as .xlsx or CSV, with no password."
    )
