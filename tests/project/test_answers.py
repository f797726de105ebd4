import sqlite3
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from projects import answer, blobs, filled, make_project, read_csv, true_class, write_csv

from shoreup import Project, ShoreupError
from shoreup.project import Conflict, Reply
from shoreup.store import Draft


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path)


@pytest.fixture
def sheet(project, tmp_path):
    project.query(4, "cat", out=tmp_path / "batch.csv")
    return tmp_path / "batch.csv"


def proba(project, at=None):
    return project.learner(at).proba(np.arange(len(project.target)))


def test_ids_name_the_right_rows_and_no_question_comes_back(project):
    asked = []
    for _ in range(3):
        questions = project.query(10, "CAT ").questions
        answer(project, questions)
        asked += questions
    assert len({question.id for question in asked}) == 30
    assert all(question.id.startswith(f"t{question.item.row}:") for question in asked)
    assert not project.target.reserved[[question.item.row for question in asked]].any()


def test_the_project_learns_what_a_learner_would(project):
    learner = project.learner()
    for _ in range(2):
        batch, questions = learner.query(8, ["cat", "dog"]), project.query(8, ["cat", "dog"]).questions
        assert [question.item.row for question in questions] == batch.indices.tolist()
        learner.teach_binary(batch.indices, batch.classes, [true_class(q.id) == q.focus for q in questions])
        answer(project, questions)
    assert project.learner().answers == learner.answers
    np.testing.assert_allclose(proba(Project(project.path)), learner.proba(np.arange(150)))


def test_the_open_batch_survives_and_is_topped_up(project):
    first = project.query(6, "cat").questions
    answer(project, first[:2])
    again = Project(project.path).query(6, "cat")
    assert (again.questions[:4], again.carried, len(again.questions)) == (first[2:], 4, 6)
    fresh = project.query(3, "dog", new=True)
    assert [question.focus for question in fresh.questions] == ["dog"] * 3
    late = next(question for question in first[2:] if question.id not in {other.id for other in fresh.questions})
    answer(project, [late])  # a late answer to a released question is still taken
    assert (project.status().answers, project.status().pending) == (3, 3)


def test_a_small_pool_runs_out_with_a_notice(tmp_path):
    project = make_project(tmp_path, n=5)
    batch = project.query(6)
    assert len({question.id for question in batch.questions}) == 5
    assert "Only 5" in batch.notes[0]
    answer(project, batch.questions)
    assert "No question is left" in project.query(6).notes[0]


def test_part_of_a_sheet_shuffled_and_imported_twice_counts_once(project, sheet):
    write_csv(sheet, filled(read_csv(sheet))[:0:-2])
    assert (project.import_answers(sheet).new, project.import_answers(sheet).repeated) == (2, 2)
    assert (project.status().answers, project.status().pending, len(project.history())) == (2, 2, 2)


def test_a_repeated_import_undoes_no_correction(project, sheet):
    rows = [row | {"answer": "yes"} for row in read_csv(sheet)]
    project.import_answers(write_csv(sheet, rows))
    project.record([Reply(rows[0]["question"], "no")])
    project.withdraw([rows[1]["id"]])
    assert project.import_answers(sheet).superseded == ["row 2", "row 3"]
    assert sorted(event.kind for event in project.answers()) == ["no", "yes", "yes"]
    rows[2]["answer"] = "no"
    assert project.import_answers(write_csv(sheet, rows)).corrected == 1
    project.import_answers(sheet, overwrite=True)
    assert sorted(event.kind for event in project.answers()) == ["no", "yes", "yes", "yes"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"answer": "maybe"}, "maybe"),
        ({"answer": "", "label": "fox"}, "fox"),
        ({"question": "q-2222222222"}, "never asked"),
        ({"class": "dog"}, "was about 'cat'"),
        ({"class": "", "answer": "yes", "label": "dog"}, "gives the label 'dog'"),
    ],
)
def test_one_bad_row_stops_the_whole_import(project, sheet, cells, cause):
    rows = filled(read_csv(sheet))
    rows[2] |= cells
    with pytest.raises(ShoreupError, match=f"row 4: .*{cause}"):
        project.import_answers(write_csv(sheet, rows))
    assert project.history() == []


def test_a_new_class_is_added_only_on_request(project, sheet):
    rows = [
        row | {"label": label} for row, label in zip(read_csv(sheet), ["Cat ", "fox", "Fox", "(none)"], strict=True)
    ]
    assert project.import_answers(write_csv(sheet, rows), add_classes=True).new_classes == ["fox"]
    assert [event.label for event in project.answers()] == ["cat", "fox", "fox", "(none)"]
    assert "fox" in project.model.classes_
    assert "fox" not in project.learner(at=0).classes


@pytest.mark.parametrize("name", ["b.csv", "b.xlsx", "b.json"])
def test_an_unfilled_sheet_is_simply_replaced(project, tmp_path, name):
    for _ in range(2):
        project.query(3, "cat", new=True, out=tmp_path / name)
    assert not list(tmp_path.glob("*-old*"))


def test_a_sheet_with_answers_is_never_written_over(project, sheet):
    before = write_csv(sheet, filled(read_csv(sheet))).read_bytes()
    with pytest.raises(ShoreupError, match="4 answers that have not been imported"):
        project.query(4, "cat", new=True, out=sheet)
    assert (sheet.read_bytes(), project.status().pending) == (before, 4)
    sheet.write_text("my,own\n1,2\n")
    assert "batch-old1.csv" in project.query(4, "cat", out=sheet).notes[0]
    assert sheet.with_stem("batch-old1").read_text() == "my,own\n1,2\n"


def test_a_skip_teaches_nothing_and_can_be_requeued(project):
    before, (question,) = proba(project), project.query(1, "cat").questions
    project.record([Reply(question.key, "skip")])
    np.testing.assert_array_equal(proba(project), before)
    assert question.id not in [other.id for other in project.query(150, "cat").questions]
    assert project.requeue() == 1
    assert (project.pending()[-1].id, project.status().skipped) == (question.id, 0)


def test_cat_then_dog_then_withdrawn_is_as_if_never_seen(project):
    answer(project, project.query(6).questions)
    before, id_ = proba(project), project.target.items(project.learner().query(1).indices)[0].id
    project.teach([id_], ["cat"])
    project.teach([id_], ["dog"])
    taught, event = proba(project), project.status().event
    assert project.status().answers == 7
    assert not np.allclose(taught, before)
    project.withdraw([id_])
    np.testing.assert_array_equal(proba(project), before)
    np.testing.assert_array_equal(proba(project, at=event), taught)
    assert [event.label or event.kind for event in project.history(id_)] == ["cat", "dog", "withdraw", "withdraw"]


def test_two_tabs_that_disagree_give_a_conflict(project):
    first, second = project.query(2, "cat").questions
    other_tab = Project(project.path)
    project.record([Reply(first.key, "yes", seen=first.seen)])
    other_tab.record([Reply(first.key, "yes", seen=first.seen)])
    with pytest.raises(Conflict) as conflict:
        other_tab.record([Reply(second.key, "no", seen=0), Reply(first.key, "no", seen=first.seen)])
    assert (project.status().answers, len(project.history())) == (1, 1)
    other_tab.record([Reply(first.key, "no", seen=conflict.value.events[0].number)])
    assert [event.kind for event in project.answers()] == ["no"]


def test_threads_share_one_open_batch_and_lose_nothing(project):
    with ThreadPoolExecutor(4) as threads:
        batches = list(threads.map(lambda _: project.query(12, "cat").questions, range(4)))
        assert all(batch == batches[0] for batch in batches)
        list(threads.map(lambda question: answer(project, [question]), batches[0] * 2))
    assert len(project.history()) == len(project.learner().answers) == 12


def test_audit_answers_never_reach_the_model(project, tmp_path):
    before, items = proba(project), project.target.items(np.flatnonzero(project.target.reserved)[:5])
    project.ledger.ask("audit", [Draft(item.row, item.id) for item in items])
    project.query(2, new=True)
    project.write_questions(tmp_path / "audit.csv", project.pending("audit"))
    rows = [row | {"label": "owl"} for row in read_csv(tmp_path / "audit.csv")]
    assert project.import_answers(write_csv(tmp_path / "audit.csv", rows)).audit == 5
    status = project.status()
    assert (status.answers, status.audit_answers, status.event) == (0, 5, 0)
    np.testing.assert_array_equal(proba(Project(project.path)), before)
    with pytest.raises(ShoreupError, match="reserved"):
        project.teach([items[0].id], ["owl"])


def test_labels_in_a_file_are_learned_on_request_and_undo_no_correction(project, tmp_path):
    items = project.target.items(range(30))
    labels = write_csv(tmp_path / "labels.csv", [{"id": item.id, "label": true_class(item.id)} for item in items])
    reserved = project.target.reserved[:30].sum()
    assert project.teach_from(labels) == (30 - reserved, reserved)
    project.teach([project.answers()[0].id], ["(none)"])
    assert project.teach_from(labels)[0] == 0
    assert project.answers()[-1].label == "(none)"


def test_an_aim_is_stored_and_can_be_cleared(project):
    answer(project, project.query(20, "cat").questions)
    before = project.model.predict(X := blobs(150, 2, 0.6)[0])
    with warnings.catch_warnings(action="ignore"):
        project.aim("Cat", recall=0.99)
    assert (Project(project.path).model.predict(X) == "cat").sum() > (before == "cat").sum()
    with pytest.raises(ShoreupError):
        project.aim("cat", recall=95)
    project.aim("cat")
    np.testing.assert_array_equal(project.model.predict(X), before)


def test_events_cannot_be_changed(project):
    answer(project, project.query(1).questions)
    for sql in ("DELETE FROM events", "UPDATE events SET kind = 'no'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            project.database.rows(sql)
