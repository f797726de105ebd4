"""Projects and models that a release stored open whole in every later one. The archives hold made-up data."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from projects import run

import shoreup
from shoreup.project import Reply
from shoreup.serving import Export
from shoreup.store.trees import load_tree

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
    assert "made by shoreup 0.1" in run("diagnose", name).stderr
    assert len(project.learner().answers) == len(then["answers"])
    if name == "paper":  # the default model is fitted anew, as the present release does it
        np.testing.assert_allclose(project.learner(at=0).proba(range(8)), then["before"], atol=2e-3)

    project.record(Reply(question.key, "no") for question in project.query(4, project.classes[0], new=True).questions)
    assert len(project.answers()) == len(then["answers"]) + 4
    assert shoreup.Project(name).notes == []


def test_a_stored_audit_keeps_its_answers_and_its_decisions(expected):
    project = shoreup.Project("table")
    assert project.verdicts().answers == 15
    assert project.classes[-1] == "wasp"
    assert project.learner().aims == {"ant": ("recall", 0.8)}


def test_an_audit_of_an_upgraded_project_stays_about_the_model_that_was_audited(expected):
    audited = load_tree(Path("table/audits/1"), "audit", mapped=False)
    project = shoreup.Project("table")
    lines = project.verdicts().lines
    project.export_audited("audited")
    views = {"features": project.target.pool.take(audited["rows"])}
    columns = Export.load("audited").predictor.predict(views)[0]
    np.testing.assert_array_equal(np.where(columns < len(project.classes), columns, -1), audited["after"])

    facts = project.report().facts
    assert (facts.audit, facts.earlier_audit.measurement.lines, project.audit_is_current()) == (None, lines, False)
    assert "answers from earlier audits count" in project.audit(5).notes[0]
    assert project.audit_is_current()


KILLED = """
import os, sqlite3, sys
import shoreup

left, writing, connect = int(sys.argv[1]), False, sqlite3.connect

def watch(statement):
    global left, writing
    writing = statement == "BEGIN IMMEDIATE" or (writing and statement != "BEGIN")
    left -= writing and statement.split()[0] in ("DELETE", "ALTER", "COMMIT")
    if not left:
        os._exit(9)

def watched(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(watch)
    return connection

sqlite3.connect = watched
shoreup.Project("table").diagnose()
"""


@pytest.mark.parametrize("step", [2, 3, 4], ids=["between changes", "before the commit", "after the fit"])
def test_a_kill_during_the_upgrade_loses_nothing(expected, step):
    assert subprocess.run([sys.executable, "-c", KILLED, str(step)]).returncode == 9
    project = shoreup.Project("table")
    assert [[event.id, event.kind] for event in project.answers()] == expected["table"]["answers"]
    assert len(project.learner().answers) == len(expected["table"]["answers"])
    assert project.verdicts().answers == 15
