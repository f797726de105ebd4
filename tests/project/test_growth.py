import os
import shutil

import numpy as np
import pytest
from projects import answer, blobs, make_project, write_embeddings, write_images

from shoreup import Project, ShoreupError
from shoreup.dataset import parts


@pytest.fixture
def pictures(tmp_path):
    data = write_images(tmp_path / "home/source", 12, 1), write_images(tmp_path / "home/target", 18, 2)
    return Project.create(tmp_path / "home/project", *data, encoder="pixels")


@pytest.fixture(params=["file", "shards"])
def linked(tmp_path, monkeypatch, request):
    """A project whose embeddings count as too large to copy, and the .npy file that holds the last of them."""
    monkeypatch.setattr(parts, "LARGEST_COPY", 0)
    X, data = blobs(60, 2)[0].astype(np.float16), tmp_path / "data"
    data.mkdir()
    for number, part in enumerate(np.split(X, 1 if request.param == "file" else 3)):
        np.save(last := data / f"{number}.npy", part)
    target = last if request.param == "file" else data
    return Project.create(tmp_path / "project", write_embeddings(tmp_path)[0], target), target, last


def test_added_items_keep_the_answers_the_model_and_the_reserve(tmp_path):
    project = make_project(tmp_path)
    answer(project, project.query(10, "cat").questions)
    before, reserved = project.learner().proba(np.arange(150)), project.target.reserved
    X, y = blobs(50, 3)
    np.savez(tmp_path / "more.npz", X=X, id=[f"m{row}:{name}" for row, name in enumerate(y)])
    added = Project(project.path).add(tmp_path / "more.npz")
    assert (added.items, added.reserved, project.add(tmp_path / "more.npz").known) == (50, 10, 50)
    np.testing.assert_allclose(project.learner().proba(np.arange(150)), before, atol=1e-6)
    np.testing.assert_array_equal(project.target.reserved[:150], reserved)
    np.testing.assert_array_equal(project.target.pool.take(np.array([199, 150])), X[[49, 0]])
    questions = project.query(200, "cat").questions
    assert sum(question.id.startswith("m") for question in questions) == 40
    answer(project, questions)
    assert len(project.learner().answers) == 160


def test_an_id_never_comes_to_mean_another_item(tmp_path):
    project = make_project(tmp_path)
    np.savez(tmp_path / "more.npz", X=blobs(1, 3)[0], id=["t0:cat"])
    with pytest.raises(ShoreupError, match=r"'t0:cat'.*--prefix"):
        project.add(tmp_path / "more.npz")
    assert project.add(tmp_path / "more.npz", prefix="may/", reserve=1).reserved == 1
    assert project.item("may/t0:cat").row == 150


def test_files_without_ids_can_grow_or_be_joined_by_others(tmp_path):
    X = blobs(40, 2)[0]
    np.save(tmp_path / "t.npy", X[:20])
    project = Project.create(tmp_path / "p", write_embeddings(tmp_path)[0], tmp_path / "t.npy")
    np.save(tmp_path / "t.npy", X[:30])
    np.save(tmp_path / "u.npy", X[30:])
    assert "has changed" in project.status().notes[0]
    assert [project.add(tmp_path / name).items for name in ("t.npy", "u.npy", "u.npy")] == [10, 10, 0]
    assert project.target.rows(["19", "29", "u.npy:0"]) == [19, 29, 30]
    assert project.status().notes == []


def test_a_folder_that_has_grown_is_added_again(pictures, tmp_path):
    write_images(tmp_path / "home/target", 6, 3)
    assert (pictures.add(tmp_path / "home/target").items, len(pictures.target)) == (6, 24)
    assert pictures.item("owl/3_5.png").is_intact()


def test_copied_embeddings_outlive_a_change_of_their_file(tmp_path):
    project = make_project(tmp_path)
    os.utime(tmp_path / "target.npz", (0, 0))
    assert project.status().notes == []
    write_embeddings(tmp_path, X=blobs(150, 9)[0])
    assert "target.npz has changed" in project.status().notes[0]
    np.testing.assert_array_equal(Project(project.path).target.pool.take(np.arange(150)), blobs(150, 2, 0.6)[0])


def test_large_embeddings_are_not_copied_and_a_change_stops_the_project(linked):
    project, _, last = linked
    assert not list(project.path.rglob("target-*"))
    os.utime(last, (0, 0))
    assert len(project.query(3).questions) == 3
    np.save(last.with_stem("new"), np.load(last)[::-1])
    last.with_stem("new").replace(last)
    for call in (project.status, project.diagnose):
        with pytest.raises(ShoreupError, match="have changed"):
            call()


def test_large_embeddings_are_relinked(linked, tmp_path):
    project, target, _ = linked
    moved = target.rename(tmp_path / f"moved{target.suffix}")
    with pytest.raises(ShoreupError, match="relink"):
        Project(project.path).query(3)
    with pytest.raises(ShoreupError, match="does not hold"):
        project.relink(target=tmp_path / "source.npz")
    project.relink(target=moved)
    assert len(project.query(3).questions) == 3


@pytest.mark.parametrize("what", ["home", "home/project"])
def test_a_project_moves_alone_or_with_its_data(pictures, tmp_path, what):
    (tmp_path / what).rename(tmp_path / "away")
    moved = Project(next((tmp_path / "away").rglob("project.sqlite")).parent)
    assert all(question.item.is_intact() for question in moved.query(5).questions)
    assert moved.status().pending == 5


def test_images_are_relinked(pictures, tmp_path):
    for name in ("source", "target"):
        (tmp_path / "home" / name).rename(tmp_path / name)
    with pytest.raises(ShoreupError, match="relink"):
        pictures.query(3)
    with pytest.raises(ShoreupError, match="does not hold"):
        pictures.relink(target=tmp_path / "source")
    pictures.relink(target=tmp_path / "target", source=tmp_path / "source")
    assert len(pictures.query(3).questions) == 3
    assert pictures.examples("cat")[0]["path"].startswith(str(tmp_path / "source"))


def test_an_image_that_has_changed_is_not_asked_about(pictures, tmp_path):
    shutil.copy(tmp_path / "home/source/dog/1_1.png", tmp_path / "home/target/cat/2_0.png")
    batch = pictures.query(18)
    assert len(batch.questions) == 17
    assert "2_0.png" in batch.notes[-1]
