"""Projects and models that a release stored open whole in every later one. The archives hold made-up data."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import shoreup
from shoreup.project import Reply

ARCHIVES = [Path(__file__).parents[1] / "fixtures" / "format-1.zip"]


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def expected(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


@pytest.mark.parametrize("name", ["table", "paper", "images"])
def test_a_stored_model_predicts_as_it_did(name, expected):
    shutil.rmtree(name)
    predicted = shoreup.load(f"{name}-model").predict_files(expected[name]["new"])
    np.testing.assert_allclose(predicted.proba, expected[name]["proba"], atol=2e-3)


@pytest.mark.parametrize("name", ["table", "paper", "images"])
def test_a_stored_project_has_all_it_had_and_goes_on(name, expected):
    project, then = shoreup.Project(name), expected[name]
    assert [[event.id, event.kind] for event in project.answers()] == then["answers"]
    assert [question.key for question in project.pending()] == then["pending"]
    assert len(project.history()) == then["events"]
    np.testing.assert_allclose(project.learner(at=0).proba(range(8)), then["before"], atol=2e-3)

    project.record(Reply(question.key, "no") for question in project.query(4, project.classes[0], new=True).questions)
    assert len(project.answers()) == len(then["answers"]) + 4


def test_a_stored_audit_keeps_its_answers_and_its_decisions(expected):
    project = shoreup.Project("table")
    assert project.verdicts().answers == 15
    assert project.classes[-1] == "wasp"
    assert project.learner().aims == {"ant": ("recall", 0.8)}
