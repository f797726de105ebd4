"""Projects of items in memory, and of several views."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from networks import dual_network, text_network, texts
from PIL import Image
from projects import answer, blobs, make_project, read_csv, run, write_csv, write_images
from scipy import sparse

import shoreup
from shoreup import Learner, Project, ShoreupError
from shoreup.dataset.inputs import Input
from shoreup.dataset.matrices import take_rows
from shoreup.project import Reply
from shoreup.readers import Columns


def all_rows(project):
    return take_rows(project.target.views, np.arange(len(project.target)))


def test_frames_make_the_same_project_as_their_files(tmp_path):
    def frame(n, seed):
        X, y = blobs(n, seed)
        return pd.DataFrame(X[:, :6].astype(float), columns=list("abcdef")).assign(
            id=[f"r{seed}x{row}:{name}" for row, name in enumerate(y)], label=y
        )

    frames = frame(90, 1), frame(80, 2), frame(20, 3)
    files = [tmp_path / f"{number}.csv" for number in range(3)]
    for table, file in zip(frames, files, strict=True):
        table.to_csv(file, index=False)
    outcomes = []
    for name, (source, target, more) in {"frames": frames, "files": files}.items():
        project = Project.create(tmp_path / name, source, target)
        assert (project.add(more).items, project.add(frames[2]).known, project.status().notes) == (20, 20, [])
        answer(project, questions := project.query(10).questions)
        project.export(tmp_path / "model")
        proba = shoreup.load(tmp_path / "model").predict_proba(frames[2].iloc[:, ::-1])
        outcomes.append(([question.id for question in questions], proba.round(5).tolist()))
        assert project.report(frame(30, 4)).facts.labelled.measurement.answers == 30
    assert outcomes[0] == outcomes[1]


def test_pil_images_are_kept_to_be_shown_and_move_with_the_project(tmp_path):
    source, target = (sorted(write_images(tmp_path / str(seed), 12, seed).glob("*/*")) for seed in (1, 2))
    labels, images = [path.parent.name for path in source], [Image.open(path).copy() for path in target]
    Project.create(tmp_path / "p", source, images[:8], labels=labels, encoder="pixels")
    project = Project((tmp_path / "p").rename(tmp_path / "moved"))
    assert [project.add(items).items for items in (images[8:10], images[8:10], images[10:])] == [2, 0, 2]
    shutil.rmtree(tmp_path / "2")
    batch = project.query(12)
    assert batch._repr_html_().count("<img") == 12
    assert "<img" in project.diagnose()._repr_html_()
    for question in batch.questions:
        assert Image.open(question.item.shown["path"]).convert("L").tobytes() == images[question.item.row].tobytes()
    assert project.examples("dog")[0]["path"] in map(str, source)
    assert project.status().notes == []


def test_a_project_of_texts_keeps_every_view_and_exports_its_encoders(tmp_path):
    (source, y), (target, _) = texts(45, 0), texts(40, 1)
    networks = [text_network(tmp_path / "one"), text_network(tmp_path / "two", seed=1)]
    files = write_csv(tmp_path / "s.csv", [{"text": t, "label": c} for t, c in zip(source, y, strict=True)])
    files = files, write_csv(tmp_path / "t.csv", [{"text": text} for text in target[:30]])
    run("init", tmp_path / "p", "--source", files[0], "--target", files[1], *(f"--encoder={n}" for n in networks))
    project = Project(tmp_path / "p")
    project.add(target[30:])
    expected = project.target.encoders.encode(Input.read(target, "texts", Columns())).take(slice(None))
    assert list(expected) == ["one", "two", "characters"]
    for name, rows in all_rows(project).items():
        assert abs(rows - expected[name]).max() == 0
    assert project.target.source()[0]["characters"].shape == (45, 2**15)
    assert [view.class_vectors is not None for view in project.target.view_specs()] == [True, True, False]

    moved = (tmp_path / "two").rename(tmp_path / "elsewhere")
    with pytest.raises(ShoreupError, match="does not hold the network"):
        project.relink(encoder=tmp_path)
    project.relink(encoder=moved)
    project.export(tmp_path / "model")
    before = project.model.predict_proba(target)
    assert (before.argmax(axis=1) == np.arange(40) % 3).mean() > 0.8
    for folder in (tmp_path / "one", moved):
        shutil.rmtree(folder)
    np.testing.assert_array_equal(shoreup.load(tmp_path / "model").predict_proba(target), before)


def test_an_export_of_images_holds_its_network_once_and_needs_no_class_names(tmp_path):
    data = write_images(tmp_path / "source", 12, 1), write_images(tmp_path / "target", 12, 2)
    project = Project.create(tmp_path / "p", *data, encoder=dual_network(tmp_path / "net", "clip"))
    assert list(project.target.views) == ["net", "middle layer", "gradients"]
    project.export(tmp_path / "model")
    stored = json.loads((tmp_path / "model/shoreup.json").read_text())["attached"]["encoders"]
    assert [spec["type"] for spec in stored.values()] == ["image-network", "gradients"]
    predicted = shoreup.load(tmp_path / "model").predict_files(data[1])
    np.testing.assert_allclose(predicted.proba, project.learner().proba(range(12)), atol=1e-3)


def test_a_project_starts_from_class_names_alone(tmp_path):
    target, truth = texts(60, 1)
    file = write_csv(tmp_path / "t.csv", [{"text": text} for text in target])
    names = ["--class=owl", "--class=cat", "--class=dog"]
    run("init", tmp_path / "p", "--target", file, *names, "--encoder", text_network(tmp_path / "net"))
    project = Project(tmp_path / "p")
    project.record(Reply(q.key, "label", str(truth[q.item.row])) for q in project.query(30).questions)
    assert project.model.score(target, truth) > 0.8


def test_class_names_alone_are_refused_where_nothing_can_read_them(tmp_path):
    words = "init", tmp_path / "p", "--target", write_images(tmp_path / "t", 6, 1), "--class=cat", "--class=dog"
    assert "pixels cannot" in run(*words, "--encoder=pixels", fails=True).stderr


def test_each_features_file_is_a_view(tmp_path):
    (X, y), ids = blobs(70, 1), [f"i{row}" for row in range(70)]
    rows = [{"id": id_, "text": f"about {id_}", "label": label} for id_, label in zip(ids, y, strict=True)]
    source, target, more = (write_csv(tmp_path / f"{a}.csv", rows[a:b]) for a, b in ((0, 30), (30, 60), (60, 70)))
    np.savez(tmp_path / "a.npz", X=X[:, :20], id=ids)
    np.savez(tmp_path / "b.npz", X=X[::-1, 20:], id=ids[::-1])
    both = ["--features", tmp_path / "a.npz", "--features", tmp_path / "b.npz"]
    run("init", tmp_path / "p", "--source", source, "--target", target, *both)
    assert "'features 2' are needed" in run("add", tmp_path / "p", more, *both[:2], fails=True).stderr
    run("add", tmp_path / "p", more, *both)
    project = Project(tmp_path / "p")
    np.testing.assert_array_equal(np.hstack(list(all_rows(project).values())), X[30:])
    assert run("export", project.path, "--out", tmp_path / "model").output.count("--features") == 2
    run("predict", tmp_path / "model", more, *both, "--out", tmp_path / "out.csv")
    assert [row["label"] for row in read_csv(tmp_path / "out.csv")] == y[60:].tolist()


def test_a_sparse_matrix_is_stored_and_handed_on_as_one(tmp_path):
    (source, y), (target, truth) = blobs(60, 1), blobs(70, 2)
    source, target = (sparse.csr_matrix(np.maximum(X, 0)) for X in (source, target))
    Project.create(tmp_path / "p", source, target[:50], labels=y).add(target[50:])
    project = Project(tmp_path / "p")
    for stored, given in (project.target.source()[0], source), (project.target.views, target):
        assert (type(stored["features"]), (stored["features"] != given).nnz) == (sparse.csr_array, 0)
    project.record(Reply(q.key, "label", str(truth[q.item.row])) for q in project.query(5).questions)
    assert project.model.score(target, truth) > 0.9


def test_a_batch_for_the_whole_model_has_no_focus_class(tmp_path, monkeypatch):
    project, query = make_project(tmp_path), Learner.query
    monkeypatch.setattr(
        Learner,
        "query",
        lambda self, n, focus, **more: replace(query(self, n, focus, **more), focus=tuple(focus or ())),
    )
    run("query", project.path, "-n", 6, "--out", tmp_path / "batch.csv")
    answer(project, project.pending())
    assert (project.last_plan().focus, project.last_plan().ask, project.advice()) == ((), "label", [])
    assert f"shoreup query {project.path}\n" in run("status", project.path).stdout
    weakest = project.learner().weakest()
    assert {question.focus for question in project.query(6, ask="yes-no").questions} == set(weakest)


def test_an_answer_keeps_its_annotator_and_a_yes_closes_other_questions_about_its_item(tmp_path):
    project = make_project(tmp_path, n=4)
    about_cats = project.query(4, "cat").questions
    project.query(4, "dog", new=True)
    project.record([Reply(about_cats[0].key, "yes", annotator="annotator-1"), Reply(about_cats[1].key, "no")])
    assert {question.id for question in project.pending()} == {question.id for question in about_cats[1:]}
    project.write_answers(tmp_path / "answers.csv")
    assert [row["annotator"] for row in read_csv(tmp_path / "answers.csv")] == ["annotator-1", ""]
