"""After `add`, the base model, the diagnosis and the questions follow items that have drifted."""

import numpy as np
import pytest
from projects import answer

from shoreup import Project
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
