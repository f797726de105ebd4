import shutil

import numpy as np
import pytest
from projects import CLASSES, answer, blobs, make_project, read_csv, run, write_csv, write_embeddings, write_images
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import shoreup
from shoreup import Learner, Project, ShoreupError


def test_an_export_predicts_from_raw_files_as_the_project_did(tmp_path):
    data = write_images(tmp_path / "source", 12, 1), write_images(tmp_path / "target", 18, 2)
    project = Project.create(tmp_path / "project", *data, encoder="pixels")
    answer(project, project.query(6, "cat").questions)
    expected = project.model.predict_proba(sorted(data[1].glob("*/*")))
    np.testing.assert_allclose(expected, project.learner().proba(np.arange(18)), atol=1e-4)
    project.export(tmp_path / "model")
    shutil.rmtree(tmp_path / "project")
    shutil.rmtree(tmp_path / "source")
    (tmp_path / "target/owl/z.jpg").touch()
    predicted = shoreup.load((tmp_path / "model").rename(tmp_path / "moved")).predict_files(tmp_path / "target")
    np.testing.assert_allclose(predicted.proba[:18], expected, atol=1e-5)
    assert (predicted.labels[18], predicted.problems[0].id) == ("", "owl/z.jpg")
    for name, options in {"plain": [], "cached": ["--cache", tmp_path / "cache"]}.items():
        run("predict", tmp_path / "moved", tmp_path / "target", *options, "--out", tmp_path / f"{name}.csv")
        assert [row["label"] for row in read_csv(tmp_path / f"{name}.csv")] == predicted.labels.tolist()
    assert {path.suffix for path in (tmp_path / "moved").rglob("*") if path.is_file()} == {".json", ".npy"}


def test_a_loaded_model_ends_a_pipeline(tmp_path):
    project, (X, y) = make_project(tmp_path), blobs(30, 5)
    project.export(tmp_path / "model")
    pipeline = clone(make_pipeline(FunctionTransformer(np.negative), shoreup.load(tmp_path / "model"))).fit(-X, y)
    assert pipeline.predict(-X).tolist() == project.model.predict(X).tolist()


@pytest.mark.parametrize("own", [False, True])
def test_a_learners_model_is_saved_and_loaded(tmp_path, own):
    (source, y), X = blobs(60, 1, classes=[-1, 4, 9]), blobs(60, 2)[0]
    base = LogisticRegression().fit(source, y) if own else None
    learner = Learner(source, y, X, base=base)
    learner.teach([0, 1, 2], [-1, 4, 9])
    shoreup.save(learner.model, tmp_path / "model")
    model = shoreup.load(tmp_path / "model", base=base)
    np.testing.assert_array_equal(model.predict_proba(X), learner.model.predict_proba(X))
    assert model.classes_.tolist() == [-1, 4, 9]


@pytest.mark.parametrize("with_source", [True, False])
def test_before_is_the_users_own_model_and_the_export_corrects_it(tmp_path, with_source):
    source, target = write_embeddings(tmp_path)
    ids, X = np.load(target)["id"], np.load(target)["X"]
    own = LogisticRegression(C=0.05).fit(*blobs(90, 1)).predict_proba(X)
    rows = [{"id": id_, "owl": p[2], "cat": p[0], "dog": p[1]} for id_, p in zip(ids, own, strict=True)]
    predictions = write_csv(tmp_path / "own.csv", rows[::-1])
    project = Project.create(tmp_path / "p", source if with_source else None, target, predictions=predictions)
    columns = [project.classes.index(name) for name in CLASSES]
    np.testing.assert_allclose(project.learner().proba(np.arange(150))[:, columns], own, atol=1e-4)

    answer(project, project.query(20, "cat").questions)
    project.export(tmp_path / "model")
    assert "--predictions" in run("predict", tmp_path / "model", target, fails=True).stderr
    run("predict", tmp_path / "model", target, "--predictions", predictions, "--all", "--out", tmp_path / "new.csv")
    corrected = [float(row["probability_cat"]) for row in read_csv(tmp_path / "new.csv")]
    np.testing.assert_allclose(corrected, project.learner().proba(np.arange(150))[:, columns[0]], atol=1e-4)
    assert not np.allclose(corrected, own[:, 0], atol=0.05)

    np.savez(tmp_path / "more.npz", X=X[:1] + 1, id=["new"])
    with pytest.raises(ShoreupError, match="--predictions"):
        project.add(tmp_path / "more.npz")
    project.add(tmp_path / "more.npz", predictions=write_csv(tmp_path / "more.csv", [rows[5] | {"id": "new"}]))
    np.testing.assert_allclose(project.learner(at=0).proba([150])[0, columns], own[5], atol=1e-4)


def test_own_features_are_used_and_the_texts_only_shown(tmp_path):
    (X, y), ids = blobs(60, 1), [f"i{row}" for row in range(60)]
    rows = [{"id": id_, "text": f"about {id_}", "label": label} for id_, label in zip(ids, y, strict=True)]
    files = write_csv(tmp_path / "s.csv", rows[:30]), write_csv(tmp_path / "t.csv", rows[30:])
    np.save(tmp_path / "no-ids.npy", X[30:])
    with pytest.raises(ShoreupError, match="--source-features"):
        Project.create(tmp_path / "p", *files, features=tmp_path / "no-ids.npy")
    np.savez(tmp_path / "f.npz", X=X[::-1], id=ids[::-1])
    project = Project.create(tmp_path / "p", *files, features=tmp_path / "f.npz")
    assert project.item("i31").shown == {"text": "about i31"}
    np.testing.assert_array_equal(project.target.pool.take(np.arange(30)), X[30:])
    with pytest.raises(ShoreupError, match="--features"):
        project.model.predict_files(files[1])
    predicted = project.model.predict_files(files[1], features=tmp_path / "f.npz")
    assert predicted.labels.tolist() == project.model.predict(X[30:]).tolist()
    np.savez(tmp_path / "f.npz", X=X, id=ids[::-1])
    assert "f.npz has changed" in project.status().notes[0]
