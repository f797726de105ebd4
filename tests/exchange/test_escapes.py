"""In xlsx, _x0041_ is an escape for A. A text that holds those very characters must come back as it was."""

import zipfile

import pytest

from shoreup.exchange import SheetQuestion, write_sheet
from shoreup.readers import read_table

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
STRINGS = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"


@pytest.mark.parametrize("text", ["_x0041_", "a_x005F_x0041_x0042_", "x005F_", "a\x01b", "_x0041\x01z", "a_x000D_b"])
def test_a_text_survives_a_sheet(tmp_path, text):
    write_sheet(tmp_path / "a.xlsx", [SheetQuestion("q", "1", text, {"text": text})], [text])
    table = read_table(tmp_path / "a.xlsx", ["question", "text"])
    assert table.column("text") == table.column("class") == [text]


def test_shared_strings_as_excel_saves_them(tmp_path):
    write_sheet(tmp_path / "a.xlsx", [], [])
    stored = ["text", "_x005F_x0041_", "_x0041_", "x005F_", "_xD83D__xDE00_"]
    rows = "".join(f'<row r="{n + 1}"><c r="A{n + 1}" t="s"><v>{n}</v></c></row>' for n in range(len(stored)))
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts["xl/worksheets/sheet1.xml"] = f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>'
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{MAIN}">{"".join(f"<si><t>{t}</t></si>" for t in stored)}</sst>'
    if STRINGS not in parts["[Content_Types].xml"]:
        override = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{STRINGS}"/></Types>'
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", override)
    with zipfile.ZipFile(tmp_path / "b.xlsx", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    assert read_table(tmp_path / "b.xlsx", ["text"]).column("text") == ["_x0041_", "A", "x005F_", "😀"]
