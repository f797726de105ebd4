"""What shoreup did not write, or what was edited since, is never lost. Text stays text in what it writes."""

import json
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook
from projects import answer, blobs, filled, make_project, read_csv, run, write_csv

from shoreup import Project, ShoreupError
from shoreup.cells import for_csv, from_csv
from shoreup.readers import Columns, read_items, read_table
from shoreup.store import tables

WRITERS = [
    ("answers project --out", "a.csv", "a.csv"),
    ("answers project --out", "a.parquet", "a.parquet"),
    ("answers project --out", "a.xlsx", "a.xlsx"),
    ("predict model target.npz --out", "a.jsonl", "a.jsonl"),
    ("query project -n 3 --new --out", "a.csv", "a.csv"),
    ("query project -n 3 --new --out", "a.json", "a.json"),
    ("query project -n 3 --new --out", "a.json", "a.xml"),
    ("audit project -n 3 --out", "a.xlsx", "a.xlsx"),
    ("report project --out", "a.html", "a.html"),
]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_project(tmp_path)


@pytest.mark.parametrize(("command", "out", "name"), WRITERS)
def test_only_an_unedited_output_is_replaced(project, command, out, name):
    project.export("model")
    (path := Path(name)).write_bytes(b"my own\n")
    assert f"kept as {path.with_stem('a-old1')}" in run(*command.split(), out).output
    answer(project, project.query(3).questions)
    project.export("model")
    assert "kept as" not in run(*command.split(), out).output
    path.write_bytes(edited := b"a remark\n" + path.read_bytes()[:40])
    run(*command.split(), out)
    assert [kept.read_bytes() for kept in sorted(Path().glob("*-old*"))] == [b"my own\n", edited]


@pytest.mark.parametrize("name", ["batch.csv", "batch.xlsx"])
def test_an_imported_sheet_goes_into_the_project(project, name):
    project.query(3, "cat", out=name)
    if name.endswith("csv"):
        write_csv(Path(name), filled(read_csv(Path(name))))
    else:
        (book := load_workbook(name)).active["D2"] = "yes"
        book.save(name)
    project.import_answers(name)
    content = Path(name).read_bytes()
    assert project.query(3, "cat", out=name).notes == []
    assert [(path.parent.name, path.read_bytes()) for path in Path().rglob("*-old*")] == [("sheets", content)]


@pytest.mark.parametrize("cells", [{"remark": "blurred"}, {"id": "see me"}])
def test_a_sheet_with_anything_else_in_it_stays_in_sight(project, cells):
    project.query(3, "cat", out=(path := Path("batch.csv")))
    content = write_csv(path, [row | cells for row in filled(read_csv(path))]).read_bytes()
    project.import_answers(path)
    assert "batch-old1.csv" in project.query(3, "cat", out=path).notes[0]
    assert Path("batch-old1.csv").read_bytes() == content


def test_a_command_that_fails_moves_nothing(tmp_path):
    (path := tmp_path / "audit.csv").write_text("mine")
    run("audit", make_project(tmp_path, reserve=0).path, "--out", path, fails=True)
    assert path.read_text() == "mine"


def test_a_folder_is_no_output(project):
    Path("a.csv").mkdir()
    assert "is a folder" in run("answers", "project", "--out", "a.csv", fails=True).stderr


@pytest.fixture
def odd(tmp_path, monkeypatch):
    """A project whose ids and classes a spreadsheet would run or change."""
    monkeypatch.chdir(tmp_path)
    X, y = blobs(30, 1, classes=["=1+1", "-", "שלום"])
    ids = ["@home", "007", "-5", "'=x", "a;=b", "_x0041_", *(f"r{row}" for row in range(24))]
    rows = [{"id": i, "a": float(x[0]), "b": float(x[1]), "label": name} for i, x, name in zip(ids, X, y, strict=True)]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    project = Project.create("project", "rows.jsonl", "rows.jsonl")
    project.teach(ids, y.tolist())
    project.export("model")
    return ids, y.tolist()


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_ids_and_classes_come_back_from_every_format(odd, suffix):
    ids, labels = odd
    notes = run("answers", "project", "--out", f"a.{suffix}").stderr
    assert ("12 cells that a spreadsheet would run" in notes) == (suffix in ("csv", "tsv"))
    table = read_table(f"a.{suffix}")
    assert (table.column("id"), table.column("label")) == (ids, labels)
    assert "30 rows had been recorded" in run("teach", "project", f"a.{suffix}").stdout
    run("predict", "model", "rows.jsonl", "--all", "--out", f"p.{suffix}")
    assert read_table(f"p.{suffix}").column("id") == ids
    run("init", "next", "--target", "rows.jsonl", "--predictions", f"p.{suffix}")
    assert Project("next").classes == sorted(set(labels))


def test_only_formulas_are_escaped_and_numbers_stay_numbers(odd):
    for suffix in ("csv", "xlsx", "parquet"):
        run("predict", "model", "rows.jsonl", "--out", f"p.{suffix}")
    assert [row["id"] for row in read_csv(Path("p.csv"))[:4]] == ["'@home", "007", "-5", "''=x"]
    assert '\n"a;=b",' in Path("p.csv").read_text(encoding="utf-8")
    kinds = {tuple(cell.data_type for cell in row) for row in load_workbook("p.xlsx").active.iter_rows(min_row=2)}
    assert kinds == {("s", "s", "n")}
    assert list(map(str, duckdb.read_parquet("p.parquet").types)) == ["VARCHAR", "VARCHAR", "DOUBLE"]


@pytest.mark.parametrize("command", ["answers", "query"])
def test_a_projects_own_data_is_not_even_renamed(tmp_path, command):
    rows = [{"a": f"{x[0]:.2f}", "label": name} for x, name in zip(*blobs(30, 1), strict=True)]
    Project.create(tmp_path / "p", source := write_csv(tmp_path / "s.csv", rows), write_csv(tmp_path / "t.csv", rows))
    assert "also an input" in run(command, tmp_path / "p", "--out", source, fails=True).stderr
    assert read_csv(source) == rows


def test_too_many_rows_for_a_workbook(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "XLSX_ROWS", 2)
    with pytest.raises(ShoreupError, match="holds 2 rows"):
        tables.write_table(tmp_path / "a.xlsx", {"id": str}, [["a"], ["b"]])
    assert not list(tmp_path.iterdir())


def test_a_text_keeps_its_apostrophe(tmp_path):
    rows = [{"id": "'=1+1", "text": "'-ish' is a suffix"}]
    items = read_items(write_csv(tmp_path / "a.csv", rows), Columns())
    assert (list(items.ids), items.content.tolist()) == (["=1+1"], ["'-ish' is a suffix"])


@given(st.text("'=+-@ 1a.", max_size=5))
@settings(derandomize=True, database=None)
def test_escaping_is_undone(text):
    assert from_csv(for_csv(text)) == text
