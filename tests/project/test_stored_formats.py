"""Projects and models of formats 2 to 4 open whole, and give the models that they gave. The data is made up."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from projects import answer, run

import shoreup
from shoreup.audit import stored
from shoreup.audit.levels import UNSHARED
from shoreup.store.database import VERSION

pytestmark = pytest.mark.parametrize(("version", "name"), [(2, "table"), (2, "images"), (3, "table"), (4, "table")])


@pytest.fixture
def then(version, name, tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / f"format-{version}.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())[name]


def test_a_stored_model_predicts_as_it_did(name, then):
    shutil.rmtree(name)
    predicted = shoreup.load(f"{name}-model").predict_files(then["new"])
    np.testing.assert_allclose(predicted.proba, then["proba"], atol=2e-3)
    assert predicted.labels.tolist() == then["labels"]


def test_a_stored_model_can_be_checked(name, then):
    assert not json.loads(run("check", f"{name}-model", then["new"], "--json").stdout)["drift"]


def test_a_stored_project_has_all_it_had_and_fits_the_same_model(version, name, then):
    project = shoreup.Project(name)
    assert [[event.id, event.kind] for event in project.answers()] == then["answers"]
    assert project.database.version() == VERSION
    assert [question.key for question in project.pending()] == then["pending"]
    assert len(project.answers("audit")) == then["audit_answers"]
    unshared = [audit.design.comparison.levels == UNSHARED for audit in stored.every(project.path)]
    assert unshared == [version == 2] * (name == "table")
    np.testing.assert_allclose(project.model.predict_files(then["new"]).proba, then["proba"], atol=0.03)
    answer(project, project.pending())
    assert len(project.answers()) == len(then["answers"]) + 3
