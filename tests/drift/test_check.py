import json
import pickle
import shutil

import numpy as np
import pytest
from projects import blobs, make_project, run, write_csv
from scipy.sparse import csr_array
from sklearn.base import clone

import shoreup
from shoreup import Project, drift
from shoreup.serving import Export


def table(path, n, seed, year=2024, change=lambda X, y: X):
    (X, y), rng = blobs(n, seed), np.random.default_rng(seed)
    others = [
        {
            "id": f"{row}:{name}",
            "label": name,
            "day": f"{year}-{rng.integers(1, 13):02}-15",
            "site": rng.choice(["a", "b"]),
        }
        for row, name in enumerate(y)
    ]
    rows = zip(others, change(X[:, :6] + 10, y), strict=True)
    return write_csv(path, [row | {f"x{j}": round(float(x), 3) for j, x in enumerate(xs)} for row, xs in rows])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drift")
    Project.create(folder / "p", table(folder / "s.csv", 150, 1), table(folder / "t.csv", 900, 2)).export(folder / "m")
    shutil.rmtree(folder / "p")
    return folder / "m"


def check(model, path):
    return json.loads(run("check", model, path, "--json").stdout)


def test_later_items_of_the_same_kind_are_no_drift(model, tmp_path):
    found = check(model, path := table(tmp_path / "new.csv", 600, 3, year=2025))
    assert (found["drift"], found["classes"], found["columns"], found["items"]) == (False, [], [], 600)
    assert run("check", model, path).stdout.startswith("No drift")
    assert "unlike" not in run("predict", model, path, "--out", tmp_path / "p.csv").stderr


def test_a_column_in_another_unit_is_named_and_predict_warns(model, tmp_path):
    path = table(tmp_path / "new.csv", 200, 3, change=lambda X, y: X * [1, 1, 1, 1, 2.54, 1])
    found = check(model, path)
    assert (found["drift"], found["foreign"], [column["name"] for column in found["columns"]]) == (True, True, ["x4"])
    assert "Check the unit and the source of 'x4'" in run("check", model, path).stdout
    assert "plainly unlike those that the model was fitted on, in 'x4'" in (
        run("predict", model, path, "--out", tmp_path / "p.csv").stderr
    )


def test_a_class_that_moves_is_named_with_examples_of_it(tmp_path):
    make_project(tmp_path, 900).export(tmp_path / "m")
    X, y = blobs(600, 5, 0.6)
    X[y == "owl"] *= 1.6
    np.savez(tmp_path / "new.npz", X=X, id=[f"{row}:{name}" for row, name in enumerate(y)])
    found = check(tmp_path / "m", tmp_path / "new.npz")
    assert (found["drift"], found["classes"][0]["name"], found["classes"][0]["moved"]) == (True, "owl", True)
    assert {id_.split(":")[1] for id_ in found["examples"]} == {"owl"}
    assert "shoreup add DIR" in run("check", tmp_path / "m", tmp_path / "new.npz").stdout


def test_the_summary_holds_no_item(tmp_path):
    project = make_project(tmp_path, 300)
    project.export(tmp_path / "m")
    measures = Export.load(tmp_path / "m").reference["measures"]
    rows = np.vstack([project.target.pool.take(np.arange(300)), project.target.source()[0]["features"]])
    stored = measures["centres"] + measures["mean"]
    assert np.linalg.norm(rows[:, None] - stored, axis=2).min() > 1


@pytest.mark.parametrize("through", [lambda model: model, clone, lambda model: pickle.loads(pickle.dumps(model))])
def test_the_model_of_a_plain_learner_can_be_checked_once_saved(tmp_path, through):
    learner = shoreup.Learner(*blobs(90, 1), blobs(400, 2)[0])
    shoreup.save(through(learner.model), tmp_path / "first")
    shoreup.save(shoreup.load(tmp_path / "first"), model := tmp_path / "again")
    np.save(tmp_path / "same.npy", X := blobs(300, 3)[0])
    np.save(tmp_path / "other.npy", 2 * X)
    assert [check(model, tmp_path / f"{name}.npy")["drift"] for name in ("same", "other")] == [False, True]
    assert "None" not in run("check", model, tmp_path / "other.npy").stdout


def test_a_pickled_model_leaves_the_target_behind():
    learner = shoreup.Learner(*blobs(90, 1), X := blobs(200, 2)[0])
    assert X[0].tobytes() not in pickle.dumps(learner.model)


def test_a_wide_sparse_model_gets_a_small_summary_that_tells_other_words(tmp_path):
    def counts(n, seed, first=0):
        words = first + np.random.default_rng(seed).integers(60, size=(n, 12)) + 40 * (np.arange(n) % 2)[:, None]
        return csr_array((np.ones(words.size), words.ravel(), 12 * np.arange(n + 1)), shape=(n, 20_000))

    shoreup.save(shoreup.Learner(counts(60, 1), np.arange(60) % 2, counts(200, 2)).model, tmp_path / "m")
    export = Export.load(tmp_path / "m")
    assert len(export.reference["measures"]["mean"]) < 3000
    assert [drift.check(export, export.read(counts(150, 3, first))).drift for first in (0, 9000)] == [False, True]


def test_a_model_with_no_summary_says_how_to_get_one(tmp_path):
    shoreup.save(shoreup.Learner(*blobs(90, 1), X := blobs(9, 2)[0]).model, tmp_path / "m")
    np.save(tmp_path / "new.npy", X)
    assert "under 10 groups" in run("check", tmp_path / "m", tmp_path / "new.npy", fails=True).output
