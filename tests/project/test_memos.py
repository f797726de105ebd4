"""A model is fitted once for all processes, and again whenever anything changes that it depends on."""

import shutil
from dataclasses import asdict

import numpy as np
import pytest
from projects import answer, blobs, make_project, true_class

from shoreup import Project
from shoreup.learner.target import Target
from shoreup.store import memos

ITEMS = blobs(60, 5, 0.6)[0]


@pytest.fixture
def project(tmp_path):
    project = make_project(tmp_path)
    answer(project, project.query(20).questions)
    answer(project, project.query(10, "cat").questions)
    return project


def seen(path):
    """What a new process shows."""
    project = Project(path)
    rows = project.model.predict_proba(ITEMS).tolist(), project.model.predict(ITEMS).tolist()
    review = [(one.event.key, one.belief) for one in project.review()]
    return *rows, review, project.diagnose(), project.periods(), project.status(), project.version(), project.advice()


def afresh(path):
    shutil.rmtree(path / memos.MEMOS)
    return seen(path)


def count_fits(monkeypatch):
    """Every fit begins by making a training set."""
    calls, real = [], Target.training_set
    monkeypatch.setattr(Target, "training_set", lambda self, said, *rest: calls.append(said) or real(self, said, *rest))
    return lambda: sum(map(bool, calls))


@pytest.mark.parametrize("strategy", ["default", "paper", "duc"])
def test_with_no_new_answers_nothing_is_fitted_and_all_is_the_same(tmp_path, monkeypatch, strategy):
    project = make_project(tmp_path, strategy=strategy)
    answer(project, project.query(12, "cat").questions)
    first, picks, report = seen(project.path), project.learner().query(5, "dog"), asdict(project.report().facts)
    fits = count_fits(monkeypatch)
    assert seen(project.path) == first
    assert asdict(Project(project.path).report().facts) == report
    assert not fits()
    assert np.array_equal(Project(project.path).learner().query(5, "dog").scores, picks.scores)
    monkeypatch.setattr(memos, "CODE", "another release")
    before = fits()
    assert seen(project.path) == first
    assert fits() > before


@pytest.mark.filterwarnings("ignore:This changes the class")
def test_every_change_is_seen(project, tmp_path):
    answered = [event.id for event in project.answers()]
    np.savez(tmp_path / "more.npz", X=blobs(30, 7, 0.6)[0], id=[f"m{row}" for row in range(30)])
    changes = [
        lambda: project.teach(answered[:1], ["dog" if true_class(answered[0]) != "dog" else "cat"]),
        lambda: project.withdraw(answered[1:3]),
        lambda: project.add_class("fox"),
        lambda: project.teach(answered[3:6], ["fox"] * 3),
        lambda: project.aim("cat", precision=0.8),
        lambda: project.add(tmp_path / "more.npz"),
        lambda: project.remove_class("fox"),
    ]
    last = seen(project.path)
    for change in changes:
        change()
        now = seen(project.path)
        assert now != last
        assert now == (last := afresh(project.path))


def test_other_answers_under_the_same_event_numbers(project, tmp_path):
    backup, ids = shutil.copy(project.database.path, tmp_path), [event.id for event in project.answers()][:6]
    project.teach(ids, ["(none)"] * 6)
    event, first = project.ledger.last_event(), seen(project.path)
    shutil.copy(backup, project.database.path)
    Project(project.path).teach(ids, ["dog" if true_class(ids[0]) != "dog" else "cat", *["(none)"] * 5])
    assert project.ledger.last_event() == event
    assert first != seen(project.path) == afresh(project.path)


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data[:-4] + b"\1\2\3\4"])
@pytest.mark.parametrize("pattern", ["*.npy", "*.json"])
def test_a_damaged_memo_is_made_again(project, monkeypatch, damage, pattern):
    first = seen(project.path)
    for path in (project.path / memos.MEMOS).rglob(pattern):
        path.write_bytes(damage(path.read_bytes()))
    assert seen(project.path) == first
    fits = count_fits(monkeypatch)
    assert seen(project.path) == first
    assert not fits()


def test_memos_are_few_and_are_done_without_if_they_cannot_be_written(project):
    for number in range(30):
        assert memos.recall(project.database, "square", lambda n=number: str(n), lambda n=number: n * n) == number**2
    assert 6 <= len(list(project.path.glob("memos/square-*"))) <= 12
    first = afresh(project.path)
    shutil.rmtree(project.path / memos.MEMOS)
    (project.path / memos.MEMOS).touch()
    assert seen(project.path) == first


def test_a_result_whose_inputs_changed_meanwhile_is_not_kept(project):
    state = ["old"]
    assert memos.recall(project.database, "state", lambda: state[-1], lambda: state.append("new") or "new") == "new"
    assert memos.recall(project.database, "state", lambda: "old", lambda: "old") == "old"
