import csv
import io
import json
import re
from types import SimpleNamespace

import duckdb
import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shoreup.errors import ShoreupError
from shoreup.limits import MAX_TEXT_CHARACTERS
from shoreup.readers import Columns, read_features, read_items, read_table, require_columns, text_encoding

ROWS = [
    ["id", "text", "label"],
    ["007", "Où est ma carte, s'il vous plaît ?", "NA"],
    ["7", 'a "quoted" word; and | more; marks; here', "None"],
    ["1E5", "two\nlines", "007"],
    ["x-1", "=1+1 بطاقتي 👩‍🔬", "-1"],
]


def separated(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return buffer.getvalue()


def read(tmp_path, text, name="data.csv", **columns):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_items(tmp_path / name, Columns(**columns))


def numbers(tmp_path, text):
    items = read(tmp_path, text)
    return read_features(items.path, items).content.tolist()


def assert_is_the_sample(items):
    assert items.kind == "text"
    assert [list(row) for row in zip(items.ids, items.content, items.labels, strict=True)] == ROWS[1:]


SPELLINGS = {
    "clean": separated(ROWS),
    "semicolons": separated(ROWS, delimiter=";"),
    "tabs": separated(ROWS, delimiter="\t"),
    "windows": separated(ROWS, lineterminator="\r\n").encode("utf-8-sig"),
    "unicode text": separated(ROWS, delimiter="\t").encode("utf-16"),
    "title": "Export, May\n\n" + separated(ROWS, delimiter=";"),
    "details": separated([["Exported", "May"], ["ID", "12"], [], *ROWS]),
    "code fence": f"```csv\n{separated(ROWS)}```\n",
    "garbled mark": "ï»¿" + separated(ROWS),
    "separator line": "sep=;\n" + separated(ROWS, delimiter=";"),
    "two headers": separated([["key", "content", "class"], *ROWS]),
    "empty rows": separated([*ROWS[:2], [], ["", "", ""], ["  "], *ROWS[2:], ["", "", ""]]),
    "header case": separated([["ID ", " Text", "LABEL"], *ROWS[1:]]),
    "saved index": separated([[number or "", *row] for number, row in enumerate(ROWS)]),
    "reversed columns": separated([row[::-1] for row in ROWS]),
    "trailing separators": separated([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, spelling):
    assert_is_the_sample(read(tmp_path, SPELLINGS[spelling]))


def test_json_lines_and_parquet(tmp_path):
    lines = "\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:])
    assert_is_the_sample(read(tmp_path, lines + "\n\n", "data.jsonl"))
    duckdb.read_json(str(tmp_path / "data.jsonl")).write_parquet(str(tmp_path / "data [1].parquet"))
    assert_is_the_sample(read_items(tmp_path / "data [1].parquet"))
    assert read(tmp_path, '{"id": 1.10, "text": "\\ud83d"}\n{"id": 1E5, "text": "b"}', "n.jsonl").ids == ["1.10", "1E5"]


def test_a_workbook_that_opens_with_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file", "May"])
    sheet = book.create_sheet()
    for row in [["Questions"], [], ["id", "text", "label"], [1, "a", 2.0], [], [2, "b", 4]]:
        sheet.append(row)
    book.save(tmp_path / "data.XLSX")
    items = read_items(tmp_path / "data.XLSX")
    assert (items.ids, items.labels.tolist()) == (["1", "2"], ["2", "4"])


def test_a_windows_code_page(tmp_path):
    texts = ["Où est ma carte ? Elle n'est pas arrivée.", "J'ai déjà payé, très tôt ce matin, à côté du café."]
    assert read(tmp_path, separated([["text"], *zip(texts)]).encode("cp1252")).content.tolist() == texts


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Где моя карта", "cp1251"), ("أين بطاقتي", "cp1256"), ("příjem", "windows-1250"), ("支払い", "shift_jis")],
)
def test_a_code_page_can_be_named_and_leaves_unicode_alone(tmp_path, text, encoding):
    with text_encoding(encoding):
        for saved_as in (encoding, "utf-8", "utf-8-sig", "utf-16"):
            items = read(tmp_path, f"text\n{text}\n".encode(saved_as))
            assert (items.content.tolist(), items.notes) == ([text], ())


def test_an_assumed_code_page_is_said(tmp_path, monkeypatch):
    czech = "text\npříjem\n".encode("cp1250")
    monkeypatch.setattr("shoreup.readers.decoding.sys", SimpleNamespace(platform="linux"))
    assert re.search("read as cp1252.*--encoding", read(tmp_path, czech).notes[0])
    with pytest.raises(ShoreupError, match="--encoding"):
        read(tmp_path, "text\nchuť\n".encode("cp1250"))
    monkeypatch.setattr("shoreup.readers.decoding.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("locale.getencoding", lambda: "cp1250")
    items = read(tmp_path, czech)
    assert items.content.tolist() == ["příjem"]
    assert "read as cp1250" in items.notes[0]
    with pytest.raises(ShoreupError, match="no encoding 'czech'"), text_encoding("czech"):
        pass


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("text\nhello, there\nwell; then, go\n", ["hello, there", "well; then, go"]),
        ("id\ttext\n1\ta, b, c\n2\td, e, f\n", ["a, b, c", "d, e, f"]),
        ('id\ttext\n1\t"a is open\n2\t"b" is shut\n', ['"a is open', '"b" is shut']),
        ("id,text\n1,a|b|c\n2,d|e|f\n", ["a|b|c", "d|e|f"]),
        ("id,text,label\n#1,'tis'\n2,a 5\" disk,x\n", ["'tis'", 'a 5" disk']),
    ],
)
def test_marks_in_a_text_are_not_taken_for_structure(tmp_path, text, expected):
    assert read(tmp_path, text).content.tolist() == expected


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.text("ab ,;|\t\"'\n=é漢ب😀", min_size=1).map(lambda text: f"x{text}x"), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
)
def test_any_text_survives(tmp_path_factory, texts, separator):
    rows = [["id", "text"], *([str(number), text] for number, text in enumerate(texts))]
    assert read(tmp_path_factory.getbasetemp(), separated(rows, delimiter=separator)).content.tolist() == texts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text\n\na,x\na,y\nb,z\n", "'a' is repeated, in rows 3, 4"),
        ("id,text\na,x\n,y\n", "no id in row 3"),
        ("id,text,label\n1,a,x\n2,b,y\n3,c, d,z\n", "row 4 has 4 cells"),
        ('id,text\n1,a\n2,"b\n3,c\n', "row 3: a quotation mark"),
        ("id,text,text\n1,a,b\n", "more than one column named 'text'"),
        ("1.5,2.5\n3.5,4.5\n", "Add a row of column names"),
        ("id,text\n", "no rows"),
        ("", "is empty"),
        pytest.param(f"id,text\n1,{'a ' * MAX_TEXT_CHARACTERS}\n", "row 2: the text has 1,999,999", id="long"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(ShoreupError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet", "a.jsonl", "a.npy", "a.npz", "a.xls", "a.txt"])
def test_a_missing_or_damaged_file_is_the_users_mistake(tmp_path, name):
    with pytest.raises(ShoreupError, match="Cannot read"):
        read_items(tmp_path / name)
    with pytest.raises(ShoreupError, match=name):
        read(tmp_path, np.random.default_rng(0).bytes(5000), name)


@pytest.mark.parametrize(
    "rows",
    [
        "1234.5;0.25\n-2000;3",
        "1234,5;0,25\n-2000;3",
        "1,234.5;0.25\n-2,000;3",
        "1.234,5;0,25\n-2.000;3",
        "1\u00a0234,5;25 %\n−2 000;３",
        "$1,234.50;25%\n-$2,000;3e0",
        "1234.5;0.25\n(2,000);3",
        "1234,5;0,25\n2.000-;3",
        "1234.5;0.25\n-2000;3\nTotal;3.25",
    ],
)
def test_numbers_in_any_spelling(tmp_path, rows):
    assert numbers(tmp_path, f"a;b\n{rows}\n") == [[1234.5, 0.25], [-2000, 3]]


def test_another_column_settles_an_ambiguous_number(tmp_path):
    assert numbers(tmp_path, "a;b;c\n1,125;0,5;1.500\n") == [[1.125, 0.5, 1500]]
    with pytest.raises(ShoreupError, match=r"column 'a': '1,234' could be 1234 or 1\.234"):
        numbers(tmp_path, 'a,b\n"1,234",2\n"5,678",3\n')


def test_special_columns_are_never_features_and_never_shown(tmp_path):
    items = read(tmp_path, "Unnamed: 0,key,Gas,label,site,size\n0,a,x,x,s,1\n", id="key", label="gas", group="site")
    assert (items.ids, items.labels.tolist(), items.groups.tolist()) == (["a"], ["x"], ["s"])
    assert items.show(0) == {"size": "1"}


def test_a_named_column_must_be_in_one_of_the_inputs(tmp_path):
    source, target = read(tmp_path, "gas,size\nx,1\n", label="gas"), read(tmp_path, "size\n1\n", label="gas")
    require_columns(Columns(label="gas"), source, target)
    with pytest.raises(ShoreupError, match=r"--id-column is 'key'.*'gas', 'size'"):
        require_columns(Columns(id="key"), source, target)
    with pytest.raises(ShoreupError, match="no labels"):
        target.require_labels()


def test_one_class_typed_in_two_ways(tmp_path):
    items = read(tmp_path, "text,label\na,Cat \nb,cat\nc,cat\nd,A\ne,a\n")
    assert items.labels.tolist() == ["cat", "cat", "cat", "A", "a"]
    assert "Cat as cat" in items.notes[0]


def test_digests_follow_content_alone(tmp_path):
    first = read(tmp_path, "id,a,b,label\n1,1,x,p\n2,1,x,q\n3,2,x,p\n").digests()
    assert first[0] == first[1] != first[2]
    assert read(tmp_path, "b;a\nx;2\n").digests()[0] == first[2]
    plain = read(tmp_path, "a,b\n1600,0.5\n2.125,3\n").digests()
    assert np.array_equal(read(tmp_path, "a;b\n1.600;0,5\n2,125;3\n")[[1, 0]].digests(), plain[::-1])


def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path):
    (tmp_path / "a.csv").write_text('Title\n\na,b\n1,"two\nlines"\n\n2,c\n')
    assert read_table(tmp_path / "a.csv").row_numbers.tolist() == [4, 6]


def test_a_table_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["a" * 30_000, "b" * 30_000])
    book.save(tmp_path / "packed.xlsx")
    (tmp_path / "long.csv").write_text("a\n" * 30_000)
    monkeypatch.setattr("shoreup.readers.decoding.MAX_TABLE_BYTES", 50_000)
    for name in ("packed.xlsx", "long.csv"):
        with pytest.raises(ShoreupError, match="limit for a table is 50,000"):
            read_table(tmp_path / name)


def parquet(path, query):
    path.parent.mkdir(exist_ok=True)
    duckdb.sql(query).write_parquet(str(path))
    return read_items(path)


def test_parquet_means_what_it_stores(tmp_path):
    rows = "(1, 7, 0, 'é'), (2, 8, 1, 'b'), (3, 9, 'nan'::DOUBLE, 'c')"
    query = f"SELECT i::DOUBLE id, m AS month, y::DOUBLE AS label, encode(c) c FROM (VALUES {rows}) t(i, m, y, c)"
    items = parquet(tmp_path / "month=3/rows.parquet", query)
    assert (items.ids, items.labels.tolist()) == (["1", "2", "3"], ["0", "1", ""])
    assert (items.features, items.content.tolist()) == (("month", "c"), [["7", "é"], ["8", "b"], ["9", "c"]])
    assert read(tmp_path, '{"a": 1, "label": 2.0}\n{"a": 1, "label": 2.5}', "a.jsonl").labels.tolist() == ["2", "2.5"]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "csv"])
def test_a_label_in_a_list(tmp_path, suffix):
    def saved(*labels):
        if suffix == "csv":
            return read(tmp_path, separated([["text", "label"], *(["t", str(label)] for label in labels)]))
        (tmp_path / "a.jsonl").write_text("".join(json.dumps({"text": "t", "label": x}) + "\n" for x in labels))
        if suffix == "jsonl":
            return read_items(tmp_path / "a.jsonl")
        return parquet(tmp_path / "a.parquet", f"FROM read_json('{tmp_path / 'a.jsonl'}')")

    assert saved(["a, b"], ["it's"], [], ["é", "é"]).labels.tolist() == ["a, b", "it's", "", "é"]
    with pytest.raises(ShoreupError, match=r"row \d: the label is \[.a., .b.\].*one class"):
        saved(["a"], ["a", "b"])
    with pytest.raises(ShoreupError, match="one class"):
        saved({"name": "a"}, {"name": "b"})
    if suffix != "csv":
        assert saved([3], [4]).labels.tolist() == ["3", "4"]
        with pytest.raises(ShoreupError, match="one class"):
            saved([3], [3, 4])


def test_a_range_may_name_a_class(tmp_path):
    assert read(tmp_path, 'a,label\n1,"[0, 10]"\n2,[other]\n').labels.tolist() == ["[0, 10]", "[other]"]


def test_units_below_the_header_are_no_item(tmp_path):
    rows = "".join(f"r{n},{n},{n}.5,a\n" for n in range(4))
    items = read(tmp_path, f"id,mass,area,label\n,kg,m2,\n{rows}")
    assert (items.ids[0], items.notes) == ("r0", ("data.csv: row 2 is a row of units, and was left out.",))
    assert len(read(tmp_path, f"id,mass,area,label\nfirst,NA,NA,a\n{rows}")) == 5


@pytest.mark.parametrize("text", ['[{"text": "a"}]', '{"text": "a"}'])
def test_json_in_a_code_fence(tmp_path, text):
    assert read(tmp_path, f"```json\n{text}\n```\n", "a.json").content.tolist() == ["a"]
