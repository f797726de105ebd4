import shutil

import numpy as np
import pytest
from projects import answer, blobs, make_project, write_csv, write_embeddings, write_images

from shoreup import Project, ShoreupError
from shoreup.dataset import inputs
from shoreup.encoders.pixels import Pixels
from shoreup.strategies import STRATEGIES


@pytest.fixture
def embedded(monkeypatch):
    """The paths that reach the encoder."""
    paths, encode = [], Pixels._encode
    monkeypatch.setattr(Pixels, "_encode", lambda self, items: paths.extend(items.content) or encode(self, items))
    return paths


def from_images(folder, **options):
    return Project.create(folder / "project", folder / "source", folder / "target", encoder="pixels", **options)


@pytest.fixture
def images(tmp_path):
    write_images(tmp_path / "source", 12, 1)
    write_images(tmp_path / "target", 18, 2)
    return tmp_path


def test_an_interrupted_init_resumes(images, embedded, monkeypatch):
    def interrupt(task, done, total):
        if "target" in task and done == 8:
            raise KeyboardInterrupt

    monkeypatch.setitem(inputs.CHUNK_ITEMS, "images", 4)
    with pytest.raises(KeyboardInterrupt):
        from_images(images, progress=interrupt)
    with pytest.raises(ShoreupError, match="Run it again"):
        Project(images / "project")
    resumed = from_images(images).target.pool.take(np.arange(18))
    assert len(embedded) == len(set(embedded)) == 30
    shutil.rmtree(images / "project")
    np.testing.assert_array_equal(resumed, from_images(images).target.pool.take(np.arange(18)))


def test_unreadable_images_are_listed_and_copies_are_embedded_and_asked_once(images, embedded):
    original = images / "target/cat/2_0.png"
    for name in ("copy1.png", "copy2.png"):
        shutil.copy(original, images / "target/cat" / name)
    (images / "target/cat/empty.jpg").touch()
    (images / "source/dog/cut.png").write_bytes(original.read_bytes()[:60])
    project = from_images(images)
    assert [item[:2] for item in project.set_aside()] == [("source", "dog/cut.png"), ("target", "cat/empty.jpg")]
    assert len(embedded) == 32
    questions = project.query(30).questions
    assert len(questions) == 18
    answer(project, questions)
    assert not project.query(30).questions
    assert len(project.examples("dog")) == 4


def test_a_row_of_nan_is_set_aside_and_the_ids_stay_aligned(tmp_path):
    X = blobs(3, 2)[0]
    X[1, 5] = np.nan
    project = Project.create(tmp_path / "p", *write_embeddings(tmp_path, X=X, id=["007", "7", "x_1"]))
    assert [item.id for item in project.set_aside()] == ["7"]
    assert {(q.item.row, q.id) for q in project.query(3).questions} == {(0, "007"), (2, "x_1")}


def test_the_targets_labels_change_nothing(tmp_path):
    def outcome(name, **labels):
        project = Project.create(tmp_path / name, *write_embeddings(tmp_path, **labels))
        return [q.id for q in project.query(10).questions], project.learner().proba(np.arange(150)).tolist()

    assert outcome("without") == outcome("with", y=blobs(150, 2)[1])


def test_init_replaces_only_a_project_that_was_never_used(tmp_path):
    make_project(tmp_path)
    files = len(list(tmp_path.rglob("*")))
    project = make_project(tmp_path, reserve=0)
    assert (project.target.reserved.sum(), len(list(tmp_path.rglob("*")))) == (0, files)
    project.query(1)
    with pytest.raises(ShoreupError, match="already has questions"):
        make_project(tmp_path)


def test_a_table_with_named_columns_and_an_unlabelled_row(tmp_path):
    def rows(n, seed):
        X, y = blobs(n, seed)
        return [{"key": f"r{i}", "a": X[i, 0], "b": X[i, 1], "shop": i // 5, "kind": y[i]} for i in range(n)]

    source = rows(30, 1)
    source[3]["kind"] = ""
    files = write_csv(tmp_path / "s.csv", source), write_csv(tmp_path / "t.csv", rows(20, 2))
    project = Project.create(tmp_path / "p", *files, id_column="key", label_column="kind", group_column="shop")
    assert project.set_aside() == [("source", "r3", "it has no label")]
    assert list(project.item("r7").shown) == ["a", "b"]
    assert project.status().items["groups"] == 4


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_runs_in_a_project(tmp_path, strategy):
    path = make_project(tmp_path, n=60, strategy=strategy).path
    for _ in range(2):
        answer(Project(path), Project(path).query(6, "cat").questions)
    Project(path).export(tmp_path / "model")
    assert Project(path).learner().answers.table["round"].tolist().count(1) == 6


def test_a_newer_project_is_refused(tmp_path):
    project = make_project(tmp_path)
    project.database.rows("PRAGMA user_version=99")
    for attempt in (lambda: Project(project.path), lambda: make_project(tmp_path)):
        with pytest.raises(ShoreupError, match=r"version 99.*Upgrade"):
            attempt()
