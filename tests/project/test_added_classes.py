import pytest
from projects import answer, make_project, write_csv

from shoreup.errors import ShoreupError
from shoreup.project import Reply


@pytest.fixture
def project(tmp_path):
    """With the class fxo: one label, and then a yes, a no, another true class and an open question about it."""
    project = make_project(tmp_path)
    project.add_class("fxo")
    project.record([Reply(project.query(1).questions[0].key, "label", "fxo", annotator="annotator-1")])
    yes, no, dog, _ = project.query(4, "fxo").questions
    project.record([Reply(yes.key, "yes"), Reply(no.key, "no"), Reply(dog.key, "label", "dog")])
    project.query(4, "fxo")
    return project


def claims(project):
    return sorted((event.label or event.focus, event.kind != "no") for event in project.answers())


def test_a_renamed_class_keeps_its_answers(project):
    ids = {event.id for event in project.answers()}
    assert project.rename_class("fxo", "fox") == 3 and project.classes == ["cat", "dog", "owl", "fox"]
    assert claims(project) == [("dog", True), ("fox", False), ("fox", True), ("fox", True)]
    assert {event.id for event in project.answers()} == ids and "fxo" not in project.model.classes_
    assert "annotator-1" in {event.annotator for event in project.answers()}


def test_a_merge_keeps_the_members(project):
    assert project.rename_class("fxo", "Owl") == 2
    assert claims(project) == [("dog", True), ("owl", True), ("owl", True)]


def test_a_removed_class_leaves_a_project_that_works(project, tmp_path):
    late = project.pending()[0].key
    assert project.remove_class("fxo") == 3 and claims(project) == [("dog", True)]
    with pytest.raises(ShoreupError, match="renamed or removed"):
        project.record([Reply(late, "yes")])
    with pytest.raises(ShoreupError, match="renamed or removed"):
        project.import_answers(write_csv(tmp_path / "late.csv", [{"question": late, "answer": "yes"}]))
    assert project.last_plan().focus == ()
    answer(project, project.query(12, "cat").questions)
    answer(project, project.audit(20).questions)
    assert "fxo" not in project.report().html()


def test_a_refused_change_changes_nothing(project):
    before = project.history()
    for name, new, reason in [("cat", "lion", "began with"), ("fxo", " ", "1 to")]:
        with pytest.raises(ShoreupError, match=reason):
            project.rename_class(name, new)
    project.audit(5)
    with pytest.raises(ShoreupError, match="An audit"):
        project.remove_class("fxo")
    assert project.history() == before and "fxo" in project.classes
