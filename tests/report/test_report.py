import json
import re

import numpy as np
import pytest
from projects import answer, blobs, make_project, run, true_class, write_csv, write_images
from sklearn.metrics import recall_score

from shoreup import Project, ShoreupError
from shoreup.report import wording


@pytest.fixture
def project(tmp_path):
    project = make_project(tmp_path, 450, reserve=0.4)
    answer(project, project.query(20, "cat").questions)
    return project


def test_before_an_audit_there_are_estimates_and_no_verdicts(project):
    report = project.report()
    assert report.headline == ["This model has not been audited."]
    assert 'class="verdict ' not in report.html()
    assert "shoreup&#39;s source model" in report.html()
    assert {row["name"] for row in report.tables()["estimates"]} == {"cat", "dog", "owl"}


def test_the_page_the_json_and_the_tables_agree(project, tmp_path):
    answer(project, project.audit(120).questions)
    facts = json.loads(run("report", project.path, "--json", "--out", page := tmp_path / "r.html").stdout)
    lines, rows = facts["audit"]["measurement"]["lines"], project.report().tables()["verdicts"]
    assert [line["after"]["low"] for line in lines] == [row["after_low"] for row in rows]
    shown = re.findall(r'<span class="verdict [^>]*>([^<]*)', html := page.read_text(encoding="utf-8"))
    assert sorted(shown) == sorted(line["verdict"] for line in lines if line["verdict"])
    assert not re.search(r"<script|<link|https?:|url\(", html)
    assert (facts["answers"], facts["audit_answers"]) == (20, 120)
    assert rows._repr_html_().count("<tr>") == len(lines) + 1


def test_an_audit_with_no_answers_has_a_report(project):
    project.audit(10)
    assert "no answers that count" in project.report().html()


def test_an_audit_before_any_training_shows_where_the_model_stands(tmp_path):
    project = make_project(tmp_path, 300)
    answer(project, project.audit(1000).questions)
    assert "only where the model stands" in project.report().headline[0]
    assert project.audit().questions == []


def test_labels_by_id_leave_out_what_was_trained_on(project, tmp_path):
    items = project.target.items(range(450))
    labels = write_csv(tmp_path / "labels.csv", [{"id": i.id, "label": true_class(i.id).upper()} for i in items])
    facts = project.report(labels).facts
    assert (facts.labelled.measurement.items, facts.leftovers.items) == (180, 250)
    assert facts.notes[0].startswith("20 labelled items are left out")
    assert not any(line.verdict for line in facts.leftovers.lines)
    rows = np.flatnonzero(project.target.reserved)
    y, predicted = [true_class(items[row].id) for row in rows], project.model.predict(project.target.pool.take(rows))
    recall = next(line for line in facts.labelled.measurement.lines if (line.name, line.metric) == ("cat", "recall"))
    assert recall.after.value == pytest.approx(recall_score(y, predicted, labels=["cat"], average="macro"), abs=0.01)
    assert "selection passed over" in project.report(labels).html()
    assert project.status().answers == 20


def test_new_labelled_items_leave_out_copies_of_what_was_trained_on(project, tmp_path):
    (X, y), (source, source_labels), answers = blobs(60, 5, 0.6), blobs(90, 1), project.answers()
    copies = project.target.pool.take(np.array([event.row for event in answers]))
    labels = [*y, *(true_class(event.id) for event in answers), *source_labels[:5]]
    np.savez(tmp_path / "test.npz", X=np.vstack([X, copies, source[:5]]), y=labels)
    facts = project.report(tmp_path / "test.npz").facts
    assert (facts.labelled.measurement.items, facts.leftovers, len(project.target)) == (60, None, 450)
    assert facts.notes[0].startswith("25 labelled")


def test_random_labels_score_near_chance(tmp_path):
    rng = np.random.default_rng(0)
    for name, n in (("source", 20), ("target", 200)):
        np.savez(tmp_path / name, X=rng.normal(size=(n, 50)), y=rng.permutation(n) % 2)
    project = Project.create(tmp_path / "project", tmp_path / "source.npz", tmp_path / "target.npz", reserve=0.5)
    project.teach_from(tmp_path / "target.npz")
    facts = project.report(tmp_path / "target.npz").facts
    overall = next(line for line in facts.labelled.measurement.lines if line.name == "All items")
    assert overall.after.low < 0.5 < overall.after.high < 0.7
    assert facts.leftovers is None


def test_labels_that_cannot_be_used_are_named(project, tmp_path):
    taught, other = project.answers()[0].id, project.target.items(np.flatnonzero(project.target.reserved))[0].id
    for id_, label, message in [
        (taught, "cat", "was trained on"),
        (other, "fox", "'fox'"),
        ("x", "cat", "no item 'x'"),
    ]:
        with pytest.raises(ShoreupError, match=message):
            project.report(write_csv(tmp_path / "labels.csv", [{"id": id_, "label": label}]))
    assert ".html" in run("report", project.path, "--out", tmp_path / "labels.csv", fails=True).output


def test_names_stay_text_and_pictures_are_inside_the_page(tmp_path):
    source, target = write_images(tmp_path / "source", 30, 0), write_images(tmp_path / "target", 90, 1)
    project = Project.create(tmp_path / "project", source, target, encoder="pixels", reserve=0.3)
    project.add_class(name := '<img src=x onerror="alert(1)">')
    cats = [item.id for item in project.target.items(np.flatnonzero(~project.target.reserved)) if "cat" in item.id]
    project.teach(cats, [name] * len(cats))
    answer(project, project.audit(30, ["cat", name]).questions)
    report = project.report()
    assert report.facts.audit.n_broken
    assert "data:image/jpeg;base64," in report.html()
    assert "&lt;img src=x" in report.html()
    assert "<img src=x" not in report.html() + report.tables()["verdicts"]._repr_html_()
    assert report.facts.audit.broken[0].label == "cat"
    assert project.report(write_images(tmp_path / "test", 12, 2)).facts.labelled.measurement.items > 6


def test_no_share_is_shown_as_certain():
    assert [wording.percent(share) for share in (0, 0.5, 0.996, 1)] == ["<1%", "50%", ">99%", ">99%"]
