import json
import shutil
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
    for _ in range(4):
        answer(project, project.query(10, "cat").questions)
    return project


def line(verdicts, name, metric):
    return next(line for line in verdicts.lines if (line.name, line.metric) == (name, metric))


def test_a_real_gain_is_called_and_audit_answers_are_never_learned_from(project):
    rows = np.flatnonzero(project.target.reserved)
    before, batch = project.learner().proba(rows), project.audit(100)
    assert all(project.target.reserved[q.item.row] and q.focus is q.suggestion is None for q in batch.questions)
    assert "answers can show a gain" in batch.notes[-1]
    answer(project, batch.questions)
    recall = line(project.verdicts(), "cat", "recall")
    assert recall.verdict == project.verdicts().verdict == "improved"
    assert recall.before.low < 1 / 3 < recall.before.high
    np.testing.assert_array_equal(Project(project.path).learner().proba(rows), before)
    assert (project.status().answers, project.status().audit_answers) == (40, 100)


def test_a_top_up_carries_open_questions_and_equals_one_larger_audit(project, tmp_path):
    first = project.audit(30).questions
    answer(project, first[:5])
    second = project.audit(45)
    assert [q.key for q in second.questions[:25]] == [q.key for q in first[5:]]
    assert (second.carried, len({q.id for q in [*first, *second.questions]})) == (25, 50)
    answer(project, second.questions)
    assert project.verdicts().answers == 50
    assert [path.name for path in (project.path / "audits").iterdir()] == ["1"]


def test_answering_only_the_rows_that_favour_the_new_model_shows_no_gain(project):
    questions = project.audit(240).questions
    predicted = project.learner().proba([q.item.row for q in questions]).argmax(axis=1)
    said = [(q, project.classes[p]) for q, p in zip(questions, predicted, strict=True)]
    project.record(Reply(q.key, "label", name) for q, name in said[2::3])
    assert project.verdicts().verdict == "too few to tell"
    assert "do not count yet" in project.verdicts().notes[0]


def test_asking_stops_once_it_is_decided(project, tmp_path):
    questions = iter(project.audit(100).questions)
    assert (project.next_step().kind, project.report().verdict) == ("answer", None)
    while not project.audit_is_decided():
        answer(project, [next(questions)])
    assert (project.verdicts().answers < 60, project.verdicts().notes) == (True, [])
    assert "no more questions" in run("audit", project.path, "--out", tmp_path / "audit.csv").stdout
    assert (project.status().audit_pending, read_csv(tmp_path / "audit.csv")) == (0, [])
    facts = json.loads(run("report", project.path, "--json").stdout)
    assert (facts["verdict"], facts["claim"], facts["next_step"]["kind"]) == ("improved", "new items", "export")
    assert len(project.audit(10, more=True).questions) == 10


def test_the_main_question_is_about_the_named_classes_or_else_all_items(project, tmp_path):
    assert "on cat?" in project.audit(5).notes[0]
    assert "on all items?" in run("audit", project.path, "--no-focus", "--out", tmp_path / "audit.csv").stdout
    answer(project, project.audit().questions)
    assert [line.name for line in project.verdicts().lines if line.part == "together"] == ["All items"]
    assert project.report().headline[0].startswith("Improved: accuracy on all items rose by")


def test_a_small_reserve_gives_way_to_the_items_at_hand_and_the_claim_says_so(tmp_path):
    target, predictions = items(tmp_path / "target", 300, 2, "t")
    project = Project.create(tmp_path / "project", target=target, predictions=predictions, reserve=0.05)
    for _ in range(4):
        answer(project, project.query(10, "cat").questions)
    taught = project.answers()
    answer(project, project.audit(pool=False).questions)
    assert (project.report().verdict, project.next_step().command) == ("too few to tell", ["audit", "DIR", "--pool"])

    answer(project, project.query(2, "cat").questions)
    batch = project.audit(1000)
    assert any("258 items that you have" in note for note in batch.notes)
    assert not {q.id for q in batch.questions} & {q.id for q in taught}
    answer(project, batch.questions[:60])
    assert not {q.id for q in project.query(20, "cat").questions} & {q.id for q in batch.questions}
    answer(project, batch.questions[60:])
    verdicts, trained = project.verdicts(), {event.row for event in project.answers()}
    rows = [row for row in range(300) if row not in trained]
    truth = np.array([true_class(item.id) == "cat" for item in project.target.items(rows)])
    own = project.learner(0).proba(rows)

    def accuracy(learner):
        predicted = learner.predictor.predict(project.target.pool.take(np.array(rows)), own)[0]
        return ((predicted == 0) == truth).mean()

    before, after = accuracy(project.learner(0)), accuracy(project.learner())
    assert (verdicts.verdict, verdicts.claim) == ("improved", "the items that you have")
    assert verdicts.lines[0].change.low == verdicts.lines[0].change.high == pytest.approx(after - before, abs=0.01)
    assert not any(line.verdict for line in verdicts.lines if line.part != "together")
    assert project.status().answers == 42


def test_harm_leads_and_the_model_is_not_exported_unless_told(tmp_path):
    project = make_project(tmp_path, 600, reserve=0.3)
    ids = [item.id for item in project.target.items(np.flatnonzero(~project.target.reserved))][:150]
    wrong = {"cat": "dog", "dog": "owl", "owl": "cat"}
    project.teach(ids, [true_class(id_) if n < 15 else wrong[true_class(id_)] for n, id_ in enumerate(ids)])
    answer(project, project.audit(60).questions)
    shown = run("report", project.path, "--out", page := tmp_path / "r.html").stdout
    assert shown.startswith("Harmed: accuracy on all items fell")
    assert shown.splitlines()[-1].startswith("Next, check the doubtful answers")
    assert project.report().facts.doubts[0].id in page.read_text(encoding="utf-8")
    for audited in ([], ["--audited"]):
        assert "--allow-harm" in run("export", project.path, *audited, "--out", tmp_path / "m", fails=True).output
    assert not (tmp_path / "m").exists()
    assert project.version().id in run("export", project.path, "--allow-harm", "--out", tmp_path / "m").stdout


def test_an_aim_shows_its_cost_first(project):
    version = project.version()
    assert "accuracy goes from" in run("aim", project.path, "dog", "--recall", 0.9999, "--dry-run").stdout
    assert project.version() == version
    with pytest.warns(UserWarning, match="accuracy goes from"):
        cost = project.aim("dog", recall=0.9999)
    views, given = {"features": project.target.pool.take(np.arange(600))}, project.target.index.given(np.arange(600))
    predicted = (project.learner(at).predictor.predict(views, given)[0] for at in (project.status().event - 1, None))
    assert cost.changed == np.not_equal(*predicted).mean() > 0
    assert cost.after < cost.before
    assert not project.aim("dog").is_high


@pytest.mark.filterwarnings("ignore:This changes the class")
def test_whatever_changes_predictions_makes_a_new_version(project):
    ids = [project.version().id]
    project.record(Reply(q.key, "skip") for q in project.query(2, "cat").questions)
    project.audit(5)
    assert Project(project.path).version().id == ids[0]
    for change in (
        lambda: project.add_class("fox"),
        lambda: project.aim("cat", precision=0.8),
        lambda: project.withdraw([project.answers()[0].id]),
    ):
        change()
        ids.append(project.version().id)
        assert not project.audit_is_current()
    assert len(set(ids)) == 4
    assert project.version().answers == 39


def test_an_audit_compares_with_any_earlier_model_and_all_stay_listed(tmp_path):
    project = make_project(tmp_path, 600, reserve=0.3)
    ids = [item.id for item in project.target.items(np.flatnonzero(~project.target.reserved))][:150]
    project.teach(ids, ["owl" if true_class(id_) == "cat" else true_class(id_) for id_ in ids])
    bad = project.export(tmp_path / "production")
    assert (
        str(bad) in run("predict", tmp_path / "production", tmp_path / "target.npz", "--out", tmp_path / "p.csv").stdout
    )
    project.teach(ids, list(map(true_class, ids)))
    answer(project, project.audit(60, against=tmp_path / "production").questions)
    project.audit(5)
    project.audit(5, against=bad.id)
    (first,) = project.audits()
    assert (first.against, first.model, first.verdict) == (bad, project.version(), "improved")

    project.audit(5, against=project.version().id)
    assert (project.verdicts().verdict, project.verdicts(1).verdict) == (None, "improved")
    assert not any(line.verdict for line in project.verdicts().lines)
    shutil.rmtree(tmp_path / "production")
    project.audit(5, "cat", against=bad.id)
    assert [audit.against.id for audit in project.audits()] == [bad.id, project.version().id, bad.id]
    assert run("report", project.path, "--out", tmp_path / "r.html").stdout.count(bad.id) == 3
    with pytest.raises(ShoreupError, match=f"neither an exported model nor.*{bad.id}"):
        project.audit(against="nothing")


def test_a_model_of_another_project_reads_the_items_in_its_own_way(tmp_path):
    def table(name, n, seed, scale=1.0, classes=("cat", "dog", "owl")):
        X, y = blobs(n, seed)
        rows = [
            {"id": f"{row}:{y[row]}", "label": y[row]} | {f"x{j}": scale * x for j, x in enumerate(X[row])}
            for row in range(n)
        ]
        return write_csv(tmp_path / name, [row for row in rows if row["label"] in classes])

    other = Project.create(
        tmp_path / "other", table("two.csv", 90, 4, classes=("dog", "owl")), table("u.csv", 90, 5, 3)
    )
    shoreup.save(other.model, tmp_path / "model")
    project = Project.create(tmp_path / "project", table("s.csv", 90, 1), table("t.csv", 400, 2))
    answer(project, project.audit(80, against=tmp_path / "model").questions)
    verdicts = project.verdicts()
    assert (verdicts.verdict, verdicts.against.answers) == ("improved", None)
    assert line(verdicts, "cat", "recall").before.low == 0
    assert line(verdicts, "owl", "recall").before.value > 0.7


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
    assert facts["verdict"] is None
    assert run("report", project.path, "--out", tmp_path / "r.html").stdout.startswith("The present model has not")
    assert "earlier model" in run("export", project.path, "--out", tmp_path / "new").output
    assert "40 answers" in run("export", project.path, "--audited", "--out", tmp_path / "old").output
    X, proba = blobs(20, 7)[0], np.full((20, 3), 1 / 3)
    old, new = (shoreup.load(tmp_path / name).predictor.predict(X, proba)[1] for name in ("old", "new"))
    np.testing.assert_allclose(old, audited.predictor.predict(X, proba)[1])
    assert not np.allclose(old, new)
    assert "1 to 1" in run("export", project.path, "--audited", 2, "--out", tmp_path / "old", fails=True).output


def test_a_newer_model_and_a_larger_reserve_reuse_every_answer(project, tmp_path):
    answer(project, first := project.audit(60).questions)
    answer(project, project.query(10, "cat").questions)
    path, predictions = items(tmp_path / "more", 90, 3, "m")
    project.add(path, predictions=predictions, reserve=1)
    batch = project.audit(20, more=True)
    assert "answers from earlier audits" in batch.notes[0]
    assert not {q.id for q in first} & {q.id for q in batch.questions}
    answer(project, batch.questions)
    assert (project.verdicts().current, project.verdicts().answers, project.verdicts().items) == (True, 80, 330)
    assert {q.id[0] for q in project.audit(20, added=True, more=True).questions} == {"m"}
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
    assert not project.verdicts().current  # a new class makes a new version
    project.audit(1)
    assert line(project.verdicts(), "fox", "precision").verdict == "undefined"
    assert "Taken for" in project.report().html()


def test_status_advises_from_what_each_model_said_before_its_batch(project):
    for _ in range(8):
        answer(project, project.query(30, "cat").questions)
    (advice,) = project.advice()
    for batch, trial in zip(project.ledger.batches(), advice.trials, strict=True):
        asked = project.ledger.in_batch(batch.number)
        rows = np.array([q.row for q in asked])
        given = project.target.pool.take(rows), project.target.index.given(rows)
        predicted = project.learner(batch.after_event).predictor.predict(*given)[0] == 0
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
