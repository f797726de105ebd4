import csv
import shutil
import subprocess

import openpyxl
import pytest

from shoreup.errors import ShoreupError
from shoreup.exchange import SheetQuestion, read_answers, write_sheet
from shoreup.names import Names
from shoreup.readers import read_table

CLASSES = ["cat", "dog", "007", "NA", "None", "-1", "=sum", "a, b"]
QUESTIONS = [
    SheetQuestion("q-a", "007", "cat", {"text": "=1+1"}, "dog"),
    SheetQuestion("q-b", "1E5", "007", {"text": 'بطاقتي; "x",\ny'}),
    SheetQuestion("q-c", "x_1", None, {"text": "bell\x07"}),
]


def read(tmp_path, text, **options):
    (tmp_path / "filled.csv").write_text(text, encoding="utf-8-sig")
    answers, problems = read_answers(tmp_path / "filled.csv", CLASSES, **options)
    return {answer.key: answer.label or answer.answer for answer in answers}, problems


def test_a_csv_sheet_runs_no_formula_and_keeps_ids(tmp_path):
    write_sheet(tmp_path / "batch.csv", QUESTIONS, CLASSES)
    assert (tmp_path / "batch.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "batch.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["question", "id", "class", "answer", "label", "text", "suggestion"],
            ["q-a", "007", "cat", "", "", "'=1+1", "dog"],
            ["q-b", "1E5", "007", "", "", 'بطاقتي; "x",\ny', ""],
            ["q-c", "x_1", "", "", "", "bell ", ""],
        ]
    assert read_answers(tmp_path / "batch.csv", CLASSES) == ([], [])


def test_an_audit_sheet_gives_no_hint(tmp_path):
    write_sheet(tmp_path / "audit.csv", QUESTIONS, CLASSES, audit=True)
    assert read_table(tmp_path / "audit.csv").header == ("question", "id", "label", "text")


def test_an_items_own_column_is_never_taken_for_an_answer(tmp_path):
    write_sheet(
        tmp_path / "audit.csv", [SheetQuestion("q-a", "1", None, {"Answer": "yes", "size": "-2.5"})], CLASSES, True
    )
    assert read_answers(tmp_path / "audit.csv", CLASSES) == ([], [])
    assert read_table(tmp_path / "audit.csv").column("size") == ["-2.5"]


def filled_workbook(tmp_path):
    write_sheet(tmp_path / "batch.xlsx", QUESTIONS, CLASSES)
    book = openpyxl.load_workbook(tmp_path / "batch.xlsx")
    book.active["D2"], book.active["D3"], book.active["E4"] = True, 0, 7
    book.save(tmp_path / "batch.xlsx")
    return book


def assert_filled(path):
    answers, problems = read_answers(path, CLASSES)
    assert not problems
    assert [(a.place, a.key, a.answer, a.label, a.focus) for a in answers] == [
        ("row 2", "q-a", "yes", None, "cat"),
        ("row 3", "q-b", "no", None, "007"),
        ("row 4", "q-c", None, "007", None),
    ]


def test_a_workbook_has_text_cells_and_drop_downs(tmp_path):
    book = filled_workbook(tmp_path)
    cells = [book.active[name] for name in ("B2", "B3", "F2")]
    assert [(c.value, c.data_type, c.number_format) for c in cells] == [(v, "s", "@") for v in ("007", "1E5", "=1+1")]
    rules = {str(rule.sqref): rule.formula1 for rule in book.active.data_validations.dataValidation}
    assert rules == {"D2:D4": '"yes,no,skip"', "E2:E4": "classes!$A$1:$A$10"}
    assert [cell.value for cell in book["classes"]["A"]] == [*CLASSES, "(none)", "skip"]
    assert_filled(tmp_path / "batch.xlsx")


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_sheet_comes_back_from_libreoffice(tmp_path):
    filled_workbook(tmp_path)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    semicolons = "csv:Text - txt - csv (StarCalc):59,34,76"
    command = ["soffice", profile, "--headless", "--convert-to", semicolons, "--outdir", tmp_path]
    subprocess.run([*command, tmp_path / "batch.xlsx"], check=True, capture_output=True)
    assert_filled(tmp_path / "batch.csv")
    assert read_table(tmp_path / "batch.csv").column("text")[0] == "=1+1"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(typed, "yes") for typed in ("Y", "TRUE", "1", " Yes. ", "WAHR")]
    + [(typed, "no") for typed in ("n", "FALSE", "0", "NO")]
    + [("Skip", "skip")],
)
def test_ways_to_answer(tmp_path, typed, meant):
    assert read(tmp_path, f"My batch\n\nAnswer;Question\n;q-b\n{typed};Q-A\n") == ({"q-a": meant}, [])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [*zip(CLASSES, CLASSES, strict=True), ("Cat ", "cat"), ("7", "007"), ("'=sum", "=sum"), ("(None)", "(none)")],
)
def test_ways_to_name_a_class(tmp_path, typed, meant):
    assert read(tmp_path, f"question;label\nq-a;{typed}\n") == ({"q-a": meant}, [])


def test_a_name_that_fits_two_classes_fits_none():
    assert Names(["007", "07"]).find("7") is None
    assert Names(["1", "2"]).find("-1") is None
    assert Names(["A", "a"]).find("a") == "a"


def test_a_new_class_is_added_only_on_request(tmp_path):
    text = "question,label\nq-a,fox\nq-b,Fox\n"
    answers, problems = read(tmp_path, text)
    assert not answers
    assert problems[0].startswith("row 2: the label 'fox' is not a class")
    assert read(tmp_path, text, allow_new=True) == ({"q-a": "fox", "q-b": "fox"}, [])


def test_every_problem_is_named_by_row_and_cause(tmp_path):
    rows = [
        "q-a,cat,maybe,",
        "q-b,cat,yes,dog",
        "q-c,cat,no,cat",
        ",cat,yes,",
        "q-d,cat,y,",
        "q-d,cat,1",
        "q-d,cat,no,",
    ]
    answers, problems = read(tmp_path, "\n".join(["question,class,answer,label", *rows, "q-e,cat,no,dog"]))
    assert answers == {"q-d": "yes", "q-e": "dog"}
    causes = {2: "'maybe' is not yes", 3: "says yes to 'cat'", 4: "says no to 'cat'", 5: "no question", 8: "in row 6"}
    for problem, (row, cause) in zip(problems, causes.items(), strict=True):
        assert problem.startswith(f"row {row}: ")
        assert cause in problem


def test_the_wrong_file(tmp_path):
    with pytest.raises(ShoreupError, match="needs question"):
        read(tmp_path, "id,label\n1,cat\n")
    with pytest.raises(ShoreupError, match="Cannot tell the format"):
        write_sheet(tmp_path / "batch.pdf", QUESTIONS, CLASSES)


@pytest.mark.parametrize(("labels", "doubted"), [(["1.1"], 1), (["'1.1"], 0), (["1.1", "1.10"], 0), (["2"], 0)])
def test_a_class_that_a_spreadsheet_may_have_made_of_another(tmp_path, labels, doubted):
    (tmp_path / "a.csv").write_text("question,label\n" + "".join(f"q-{i},{label}\n" for i, label in enumerate(labels)))
    answers, problems = read_answers(tmp_path / "a.csv", ["1.1", "1.10", "2"])
    assert [answer.label for answer in answers] == [label.lstrip("'") for label in labels]
    assert len(problems) == doubted
