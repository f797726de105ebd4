"""No file replaces an answer that its author could not see."""

import json

import numpy as np
import pytest
from projects import answer, make_project, read_csv, run, true_class, write_csv

from shoreup import ShoreupError
from shoreup.project import Reply
from shoreup.store import Draft


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path)


def said(project, purpose="train"):
    return sorted(event.label or event.kind for event in project.answers(purpose))


def sheet(path, questions, cells):
    path.parent.mkdir(exist_ok=True)
    rows = zip(questions, cells, strict=True)
    columns = ({"answer": "", "label": ""} | {"answer" if c in ("yes", "no", "skip") else "label": c} for c in cells)
    return write_csv(path, [{"question": q.key} | row for (q, _), row in zip(rows, columns, strict=True)])


@pytest.mark.parametrize(
    ("page", "typed", "stands"),
    [
        (("yes",), "skip", "yes"),
        (("label", "dog"), "skip", "dog"),
        (("label", "dog"), "no", "dog"),
        (("label", "cat"), "yes", "cat"),
        (("no",), "dog", "dog"),
        (("skip",), "yes", "yes"),
    ],
)
def test_of_two_answers_that_agree_the_fuller_stands(project, tmp_path, page, typed, stands):
    questions = project.query(1, "cat").questions
    project.record([Reply(questions[0].key, *page)])
    done = project.import_answers(sheet(tmp_path / "old.csv", questions, [typed]))
    assert (said(project), done.superseded) == ([stands], [] if typed == stands else ["row 2"])


@pytest.mark.parametrize("same_keys", [True, False])
@pytest.mark.parametrize(("choice", "stands"), [("--keep", "cat"), ("--overwrite", "dog")])
def test_a_colleague_who_disagrees_is_a_conflict(project, tmp_path, same_keys, choice, stands):
    mine = theirs = project.query(3).questions
    if not same_keys:
        theirs = project.ledger.ask("train", [Draft(q.item.row, q.id) for q in mine])
    project.import_answers(sheet(tmp_path / "batch.csv", mine[:2], ["cat", "cat"]))
    file = sheet(tmp_path / "colleague/batch.csv", theirs, ["dog", "cat", "owl"])
    refusal = run("import", project.path, file, fails=True).stderr
    assert f"row 2: 'dog' for {mine[0].id!r}, which had 'cat' from import batch.csv" in refusal
    assert ("row 3" in refusal, said(project)) == (False, ["cat", "cat"])
    output = run("import", project.path, file, choice).stdout
    assert said(project) == sorted([stands, "cat", "owl"])
    assert ("1 earlier answer corrected" in output) == (choice == "--overwrite")


def test_a_later_question_corrects_an_earlier_answer_and_says_so(project, tmp_path):
    (first,) = project.query(1, "cat").questions
    project.record([Reply(first.key, "no")])
    later = project.ledger.ask("train", [Draft(first.item.row, first.id)])
    done = project.import_answers(sheet(tmp_path / "batch.csv", later, ["cat"]))
    assert (done.new, done.corrections) == (0, [f"row 2: 'cat' for {first.id!r}, which had no to 'cat' from python"])


def test_rows_of_one_file_must_agree(project, tmp_path):
    item = project.query(1).questions[0].item
    both = project.ledger.ask("train", [Draft(item.row, item.id, name) for name in ("cat", "dog")])
    with pytest.raises(ShoreupError, match="row 3: it contradicts row 2"):
        project.import_answers(sheet(tmp_path / "batch.csv", both, ["yes", "yes"]))


def test_in_label_studio_a_person_corrects_only_their_own_answers(project, tmp_path):
    key = project.query(1).questions[0].key

    def export(name, person, label):
        (tmp_path / name).write_text(json.dumps([{"id": 1, "question": key, "annotator": person, "label": label}]))
        return project.import_answers(tmp_path / name)

    export("monday.json", 1, "cat")
    assert export("tuesday.json", 1, "dog").corrected == 1
    with pytest.raises(ShoreupError, match="--keep"):
        export("tuesday.json", 2, "owl")


def test_taught_labels_get_the_same_check(project, tmp_path):
    ids = [question.id for question in project.query(3).questions]

    def labels(name, *cells):
        return write_csv(tmp_path / name, [{"id": id_, "label": cell} for id_, cell in zip(ids, cells, strict=False)])

    project.import_labels(labels("mine.csv", "cat", "cat"))
    assert project.import_labels(labels("mine.csv", "cat", "dog")).corrected == 1
    assert "which had 'cat'" in run("teach", project.path, labels("theirs.csv", "owl", "dog", "owl"), fails=True).stderr
    assert "Took 1 new label" in run("teach", project.path, tmp_path / "theirs.csv", "--keep").stdout
    assert said(project) == ["cat", "dog", "owl"]
    assert "Took 0 new labels" in run("teach", project.path, tmp_path / "theirs.csv", "--overwrite").stdout
    assert said(project) == ["dog", "owl", "owl"]


def test_labels_of_reserved_items_answer_audits_and_teach_nothing(project, tmp_path):
    answer(project, project.query(10, "cat").questions)
    before, items = (
        project.learner().proba(np.arange(150)),
        project.target.items(np.flatnonzero(project.target.reserved)),
    )
    file = write_csv(tmp_path / "labels.csv", [{"id": item.id, "label": true_class(item.id)} for item in items])
    for _ in range(2):
        assert "30 reserved items" in run("teach", project.path, file).stdout
    np.testing.assert_array_equal(project.learner().proba(np.arange(150)), before)
    assert (project.status().audit_answers, len(project.history()), len(project.review("audit"))) == (30, 40, 30)
    run("report", project.path, "--json")
    run("status", project.path)
    assert project.audit(10, pool=False).questions == []
    assert project.verdicts().answers == 30


@pytest.mark.parametrize("column", ["mine", "suggestion"])
def test_answers_in_another_column_are_pointed_out(project, tmp_path, column):
    project.query(3, out=(path := tmp_path / "batch.csv"))
    rows = [row | {column: "dog" if row["suggestion"] == "cat" else "cat"} for row in read_csv(path)]
    assert f"column {column!r}" in run("import", project.path, write_csv(path, rows), fails=True).stderr
    rows[0]["label"] = "owl"
    assert f"column {column!r}" in run("import", project.path, write_csv(path, rows)).stderr
    assert said(project) == ["owl"]
