import json
import subprocess
import sys

import numpy as np
import pytest
from projects import answer, blobs, make_project, read_csv, run, true_class, write_csv

import shoreup
from shoreup import Project, ShoreupError
from shoreup.project import Reply


def own_model(ids, classes=("cat", "dog", "owl")):
    """It takes two cats in three for dogs."""
    said = ["dog" if true_class(id_) == "cat" and row % 9 else true_class(id_) for row, id_ in enumerate(ids)]
    return [
        {"id": id_} | {name: 0.6 if name == s else 0.2 for name in classes} for id_, s in zip(ids, said, strict=True)
    ]


def items(path, n, seed, prefix):
    X, y = blobs(n, seed)
    ids = [f"{prefix}{row}:{name}" for row, name in enumerate(y)]
    np.savez(path.with_suffix(".npz"), X=X, id=ids)
    return path.with_suffix(".npz"), write_csv(path.with_suffix(".csv"), own_model(ids))


@pytest.fixture
def project(tmp_path):
    target, predictions = items(tmp_path / "target", 600, 2, "t")
    project = Project.create(tmp_path / "project", target=target, predictions=predictions, reserve=0.4)
    for _ in range(2):
        answer(project, project.query(20, "cat").questions)
    return project


def line(verdicts, name, metric):
    return next(line for line in verdicts.lines if (line.name, line.metric) == (name, metric))


def test_a_real_gain_is_called_and_audit_answers_are_never_learned_from(project):
    rows = np.flatnonzero(project.target.reserved)
    before, batch = project.learner().proba(rows), project.audit(100)
    assert all(project.target.reserved[q.item.row] and q.focus is q.suggestion is None for q in batch.questions)
    assert "answers can show a gain" in batch.notes[0]
    answer(project, batch.questions)
    recall = line(project.verdicts(), "cat", "recall")
    assert recall.verdict == "improved"
    assert recall.before.low < 1 / 3 < recall.before.high
    np.testing.assert_array_equal(Project(project.path).learner().proba(rows), before)
    assert (project.status().answers, project.status().audit_answers) == (40, 100)


def test_a_top_up_carries_open_questions_and_equals_one_larger_audit(project, tmp_path):
    first = project.audit(30).questions
    answer(project, first[:20])
    second = project.audit(30)
    assert [q.key for q in second.questions[:10]] == [q.key for q in first[20:]]
    assert (second.carried, len({q.id for q in [*first, *second.questions]})) == (10, 50)
    answer(project, second.questions)
    assert project.verdicts().answers == 50
    assert [path.name for path in (project.path / "audits").iterdir()] == ["1"]


def test_a_sheet_that_was_sorted_and_half_filled_gives_no_verdict(project):
    answer(project, sorted(project.audit(100).questions, key=lambda q: true_class(q.id))[50:])
    verdicts = project.verdicts()
    assert verdicts.answers < 15
    assert "do not count yet" in verdicts.notes[0]


def test_skips_are_counted_apart(project):
    questions = project.audit(40).questions
    project.record(Reply(q.key, "skip") for q in questions[:4])
    answer(project, questions[4:])
    assert (project.verdicts().answers, project.verdicts().skipped, project.audit_questions()) == (36, 4, [])


def test_a_verdict_stays_with_the_audited_model(project, tmp_path):
    answer(project, project.audit(100).questions)
    audited, verdicts = project.model, project.verdicts()
    project.record(Reply(q.key, "skip") for q in project.query(2, "cat").questions)
    assert project.audit_is_current()
    answer(project, project.query(10, "dog").questions)
    assert not project.verdicts().current
    assert project.verdicts().lines == verdicts.lines
    facts = json.loads(run("report", project.path, "--json").stdout)
    assert (facts["audit"], facts["earlier_audit"]["measurement"]["trained_on"]) == (None, 40)
    assert "improved" not in run("report", project.path, "--out", tmp_path / "r.html").stdout.lower()
    assert "earlier model" in run("export", project.path, "--out", tmp_path / "new").output
    assert "40 answers" in run("export", project.path, "--audited", "--out", tmp_path / "old").output
    X, proba = blobs(20, 7)[0], np.full((20, 3), 1 / 3)
    old, new = (shoreup.load(tmp_path / name).predictor.proba(X, proba) for name in ("old", "new"))
    np.testing.assert_allclose(old, audited.predictor.proba(X, proba))
    assert not np.allclose(old, new)
    assert "1 to 1" in run("export", project.path, "--audited", 2, "--out", tmp_path / "old", fails=True).output


def test_a_newer_model_and_a_larger_reserve_reuse_every_answer(project, tmp_path):
    answer(project, first := project.audit(60).questions)
    answer(project, project.query(10, "cat").questions)
    path, predictions = items(tmp_path / "more", 90, 3, "m")
    project.add(path, predictions=predictions, reserve=1)
    batch = project.audit(20)
    assert "60 answers from earlier audits" in batch.notes[0]
    assert not {q.id for q in first} & {q.id for q in batch.questions}
    answer(project, batch.questions)
    assert (project.verdicts().current, project.verdicts().answers, project.verdicts().items) == (True, 80, 330)
    assert {q.id[0] for q in project.audit(20, added=True).questions} == {"m"}
    assert project.verdicts().items == 90


def test_an_audit_without_items_says_how_to_get_some(tmp_path):
    project = make_project(tmp_path, reserve=0)
    with pytest.raises(ShoreupError, match=r"no reserve.*--reserve 1"):
        project.audit()
    with pytest.raises(ShoreupError, match="cannot be a focus class"):
        project.audit(focus="(none)")
    with pytest.raises(ShoreupError, match="No items were added"):
        project.audit(added=True)
    with pytest.raises(ShoreupError, match="No model has been audited"):
        project.export_audited(tmp_path / "model")


def test_the_sheet_asks_for_the_true_class_and_takes_a_new_one(project, tmp_path):
    run("audit", project.path, "-n", 30, "--out", sheet := tmp_path / "audit.csv")
    rows = read_csv(sheet)
    assert list(rows[0]) == ["question", "id", "label"]
    labels = ["fox", "(none)", *(true_class(row["id"]) for row in rows[2:])]
    write_csv(sheet, [row | {"label": label} for row, label in zip(rows, labels, strict=True)])
    assert "not been imported" in run("audit", project.path, "--out", sheet, fails=True).output
    run("import", project.path, sheet, "--add-classes")
    assert project.verdicts().current
    assert line(project.verdicts(), "fox", "precision").verdict == "undefined"
    assert "Taken for" in project.report().html()


def test_status_advises_from_what_each_model_said_before_its_batch(project):
    for _ in range(8):
        answer(project, project.query(30, "cat").questions)
    (advice,) = project.advice()
    for batch, trial in zip(project.ledger.batches(), advice.trials, strict=True):
        asked = project.ledger.in_batch(batch.number)
        predicted = project.learner(batch.after_event).proba([q.row for q in asked]).argmax(axis=1) == 0
        assert trial.mistakes == sum(predicted != [true_class(q.id) == "cat" for q in asked])
    assert sum(trial.mistakes for trial in advice.trials)
    assert not advice.more
    script = "import sys; from shoreup.cli import main; main(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    shown = subprocess.run(
        [sys.executable, "-c", script, "status", project.path], capture_output=True, check=True
    ).stdout
    assert b"Stop." in shown
    assert b"shoreup audit" in shown
    assert not {b"sklearn", b"jinja2"} & set(shown.split())
