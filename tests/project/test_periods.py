"""After `add`, the base model, the diagnosis and the questions follow items that have drifted."""

import json

import numpy as np
import pytest
from projects import answer, run

from shoreup import Project, ShoreupError
from shoreup.training.history import History

NAMES = np.array(["cat", "dog", "owl"])


def items(n, seed, drift=0.0):
    y = np.arange(n) % 3
    X = np.random.default_rng(seed).normal(size=(n, 8)) + 5 * np.eye(8)[y]
    return X + drift * np.outer(y == 0, [-3, 3, 0, 0, 0, 0, 0, 4]), NAMES[y]


def write(path, n, seed, drift=0.0):
    X, y = items(n, seed, drift)
    np.savez(path, X=X, y=y, id=[f"{seed}-{row}:{name}" for row, name in enumerate(y)])
    return path


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "p", write(tmp_path / "s.npz", 300, 0), write(tmp_path / "t.npz", 600, 1))


def test_drifted_items_begin_a_period_and_earlier_answers_still_count(project, tmp_path):
    answer(project, project.query(20).questions)
    assert "differ from the earlier ones" in project.add(write(tmp_path / "later.npz", 900, 2, 1)).notes[-1]
    (X, y), (X_old, y_old) = items(600, 3, 1), items(600, 4)
    weakest = project.diagnose()[0]
    assert weakest.name == "cat" and weakest.expected_f1 < 0.9
    questions = project.query(30).questions
    assert all(question.id.startswith("2-") for question in questions)
    answer(project, questions)
    assert len(project.learner().answers) == 50
    assert min(project.model.score(X, y), project.model.score(X_old, y_old)) > 0.93
    assert len(list((project.path / "arrays").glob("foundation-*"))) == 1


@pytest.mark.parametrize(("size", "refitted"), [(200, False), (900, True)])
def test_more_of_the_same_changes_the_model_only_once_it_doubles_the_pool(project, tmp_path, size, refitted):
    X = items(60, 3)[0]
    before, notes = project.model.predict_proba(X), project.add(write(tmp_path / "more.npz", size, 2)).notes
    assert any("doubled" in note for note in notes) == refitted
    assert np.array_equal(project.model.predict_proba(X), before) != refitted
    assert project.learner().foundation.start == 0


def test_an_add_that_stops_before_the_refit_is_finished_by_the_next_call(project, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(History, "follow_new_items", lambda _: None)
        project.add(write(tmp_path / "later.npz", 900, 2, 1))
    assert Project(project.path).learner().foundation.start == 600


def test_each_period_has_a_diagnosis_in_python_in_the_terminal_and_in_the_report(project, tmp_path):
    answer(project, project.query(20).questions)
    project.add(write(tmp_path / "later.npz", 900, 2, 1))
    first, last = Project(project.path).periods()
    assert [(p.origins, p.items, p.answers) for p in (first, last)] == [(["t.npz"], 600, 20), (["later.npz"], 900, 0)]
    assert last.expected_f1("cat") < 0.9 < first.expected_f1("cat")
    assert (first.diagnosis, last.diagnosis) == (project.diagnose(1), project.diagnose())
    early = json.loads(run("diagnose", project.path, "--period", 1, "--json").stdout)
    assert {id_[:2] for row in early for id_ in row["examples"]} == {"1-"}
    report = project.report()
    for shown in (run("diagnose", project.path).stdout, report.html()):
        assert "Period 2" in shown and "later.npz, with 900 items and 0 answers" in shown
    assert {"period": 2, "name": "cat", "expected_f1": last.expected_f1("cat")} in report.tables()["periods"]
    with pytest.raises(ShoreupError, match="no period 3"):
        project.diagnose(3)


def test_a_period_begins_with_the_items_that_drifted_and_the_earlier_ones_stay_listed(project, tmp_path):
    for name, n, seed, drift in [("same", 300, 2, 0), ("later", 300, 3, 1), ("last", 300, 4, -2)]:
        project.add(write(tmp_path / f"{name}.npz", n, seed, drift))
    assert [period.origins for period in project.periods()] == [["t.npz", "same.npz"], ["later.npz"], ["last.npz"]]


def test_a_class_that_a_period_lacks_is_not_its_weakest_for_having_answers_in_another(project):
    answer(project, project.query(30).questions)
    X, y = items(900, 2, 1)
    project.add(X[y != "owl"], prefix="new-")
    ids = [question.id for question in project.query(40).questions]
    project.teach(ids, [y[y != "owl"][int(id_.removeprefix("new-"))] for id_ in ids])
    assert [period.expected_f1("owl") is None for period in project.periods()] == [False, True]


def test_the_advice_on_stopping_and_the_focus_of_an_audit_start_anew_with_a_period(project, tmp_path):
    for _ in range(2):
        answer(project, project.query(40, "cat").questions)
    assert not project.advice()[0].more
    assert project.audit(5).focus == ("cat",)
    project.add(write(tmp_path / "later.npz", 900, 2, 1))
    assert project.advice()[0].more
    assert "ask more" in project.report().html()
    assert project.audit(5).focus == ()


@pytest.mark.parametrize("size", [60, 300])
def test_a_class_that_came_with_new_items_and_was_taught_shows_its_level(project, size):
    foxes = np.random.default_rng(5).normal(size=(size + 200, 8)) + 7 * np.eye(8)[5]
    X = np.vstack([foxes[:size], items(size // 3, 6)[0]])
    project.add(X, prefix="new-", reserve=0)
    project.add_class("fox")
    project.teach([f"new-{row}" for row in range(15)], ["fox"] * 15)
    for _ in range(2):
        questions = project.query(15).questions
        rows = [q.item.row - 600 for q in questions]
        labels = [NAMES[row % 3] if row < 0 else "fox" if row < size else NAMES[(row - size) % 3] for row in rows]
        project.teach([q.id for q in questions], labels)
    assert (project.model.predict(foxes[size:]) == "fox").mean() > 0.9
    assert project.periods()[-1].expected_f1("fox") > 0.85
