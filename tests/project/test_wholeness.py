"""A project stays whole under races, damage, growth and missing permissions."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from projects import answer, blobs, make_project, run, write_csv, write_embeddings, write_images

import shoreup
from shoreup import Project, ShoreupError
from shoreup.dataset.index import POOL, RESERVE, UNREADABLE, Index
from shoreup.labels import by_item
from shoreup.numerics.pool import ArrayPool
from shoreup.store import Database, arrays, trees
from shoreup.store.database import VERSION


def zero_bytes(path):
    """In the middle of the data, with the size and the time as they were."""
    content, stat = bytearray(path.read_bytes()), path.stat()
    middle = next(place for place in range(128, len(content)) if content[place])
    content[middle : middle + 8] = bytes(len(content[middle : middle + 8]))
    path.with_name("new").write_bytes(content)
    path.with_name("new").replace(path)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def test_two_inits_at_once_leave_a_whole_project(tmp_path):
    data, both = write_embeddings(tmp_path), threading.Barrier(2)

    def create(seed):
        both.wait()
        Project.create(tmp_path / "p", *data, seed=seed)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(create, range(2)))
    assert len(Project(tmp_path / "p").query(3).questions) == 3
    assert len(list((tmp_path / "p/arrays").glob("index-*"))) == 1


def test_a_command_that_began_before_a_new_init_changes_nothing(tmp_path):
    old = (project := make_project(tmp_path, reserve=0)).target
    os.utime(tmp_path / "target.npz", (0, 0))
    Project.create(project.path, tmp_path / "source.npz", blobs(40, 3)[0])
    old.notes()
    with pytest.raises(ShoreupError, match="in the meantime"):
        by_item.teach(project.ledger, replace(old, parts=project.target.parts), ["0"], ["cat"], "python")
    assert (project.target.parts[0].size, project.history()) == (40, [])


def test_two_adds_at_once_both_count(tmp_path):
    project = make_project(tmp_path)
    with ThreadPoolExecutor(3) as threads:
        added = list(threads.map(lambda seed: Project(project.path).add(blobs(10, seed)[0]).items, (3, 4, 4)))
    assert (sorted(added), len(project.target)) == ([0, 10, 10], 170)


def test_a_model_loads_while_it_is_exported_again(tmp_path, monkeypatch):
    project, X = make_project(tmp_path), blobs(20, 5)[0]
    project.export(tmp_path / "model")
    answer(project, project.query(10).questions)
    newer = project.model

    def interrupted(*arguments):
        monkeypatch.undo()
        shoreup.save(newer, tmp_path / "model")
        return arrays.read_array(*arguments)

    monkeypatch.setattr(trees, "read_array", interrupted)
    np.testing.assert_array_equal(shoreup.load(tmp_path / "model").predict_proba(X), newer.predict_proba(X))


def test_what_two_exports_share_stays_in_its_place(tmp_path):
    def save(name):
        def attach(folder):
            (folder / name).mkdir()
            (folder / name / "weights").write_text(name)
            return name

        trees.save_tree(tmp_path, "thing", np.ones(1), attach)
        _, about, home = trees.load_with_attached(tmp_path, "thing")
        return home / about / "weights"

    first = save("encoder-00000000000a")
    assert save("encoder-00000000000a") == first
    assert (save("encoder-00000000000b").read_text(), first.exists()) == ("encoder-00000000000b", False)


@pytest.mark.parametrize("order", ["on top", "shuffled"])
def test_a_grown_file_without_ids_adds_only_its_new_rows(tmp_path, order):
    X, y = blobs(100, 1)
    rows = [{"a": f"{a:.3f}", "b": f"{b:.3f}"} for a, b in X[:, :2]]
    source = write_csv(tmp_path / "s.csv", [row | {"label": name} for row, name in zip(rows[:30], y, strict=False)])
    now = rows[30:90]
    project = Project.create(tmp_path / "p", source, target := write_csv(tmp_path / "t.csv", now))
    for new in (rows[90:95], [*rows[95:], now[0]]):  # the last is a second copy
        now = new + now
        if order == "shuffled":
            np.random.default_rng(0).shuffle(now)
        added = project.add(write_csv(target, now))
        assert (added.items, added.known) == (len(new), len(now) - len(new))
        assert "keep their ids" in added.notes[0]
    assert project.add(target).items == 0
    assert project.item("0").shown == rows[30]
    assert sorted(item.shown["a"] for item in project.target.items(range(71))) == sorted(row["a"] for row in now)


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_grown_file_is_known_in_another_spelling(tmp_path, with_ids):
    def write(name, numbers, price="{}", day="2024-03-{}", **more):
        rows = [
            {"customer_id": 5000 + n, "price": price.format(n % 40), "day": day.format(13 + n % 10), "label": n % 2}
            | ({"id": f"r{n}"} if with_ids else {})
            | more
            for n in numbers
        ]
        return write_csv(tmp_path / name, rows)

    project = Project.create(tmp_path / "p", write("s.csv", range(100)), write("t.csv", range(100, 200)))
    added = project.add(write("t.csv", range(204, 99, -1), "{}.0", "{}/03/2024", remark="new"))
    assert (added.items, added.known) == (5, 100)  # the five differ from old rows only in customer_id
    if with_ids:  # under other ids they are copies, each on the side of its original
        project.add(write("copies.csv", range(100, 200), day="{}.03.2024"), prefix="copy/")
        np.testing.assert_array_equal(project.target.groups[105:], project.target.groups[:100])


@pytest.mark.parametrize("sides", [(POOL, RESERVE), (RESERVE, POOL)])
def test_new_rows_never_cross_the_reserve(sides):
    old = Index(np.array(sides, np.uint8), np.arange(2), np.array([10, 11], np.uint64), np.array(["a", "b"]))
    new = [
        ("b", 10, UNREADABLE),  # of one side by its name, and of the other by its content
        ("b", 20, sides[1]),
        ("", 11, sides[1]),
        ("a", 21, sides[0]),
        ("", 21, sides[0]),
        ("a", 22, UNREADABLE),  # copies of each other, on opposite sides
        ("b", 22, UNREADABLE),
    ]
    names, digests, roles = zip(*new, strict=True)
    index = old.extended(ArrayPool(np.zeros((9, 2))), np.array(digests, np.uint64), np.array(names), None, [], 0, 0)
    assert index.roles.tolist() == [*sides, *roles]
    assert index.groups.tolist() == [0, 1, 2, 1, 1, 0, 0, 7, 8]


def test_add_says_which_item_belongs_to_both_sides(tmp_path):
    groups = np.array([f"g{row // 2}" for row in range(150)])
    project = Project.create(tmp_path / "p", *write_embeddings(tmp_path, group=groups))
    reserved, free = project.target.reserved.argmax(), project.target.reserved.argmin()
    X = np.vstack([project.target.pool.take(np.array([free, reserved])), blobs(2, 7)[0]])
    np.savez(tmp_path / "more.npz", X=X, id=["free", "reserved", "x", "y"], group=[groups[reserved]] * 4)
    added = project.add(tmp_path / "more.npz")
    assert (added.reserved, [item.id for item in project.set_aside()]) == (3, ["free"])
    with pytest.raises(ShoreupError, match="reserved"):
        project.teach(["reserved"], ["cat"])


@pytest.mark.parametrize("pattern", ["target-*", "source-*", "labels-*", "index-*/*/*", "foundation-*/*/*"])
def test_a_damaged_array_stops_a_project(tmp_path, pattern):
    project = make_project(tmp_path)
    zero_bytes(damaged := max((project.path / "arrays").glob(pattern), key=lambda path: path.stat().st_size))
    assert f"{damaged} is missing or damaged" in run("export", project.path, "--out", tmp_path / "m", fails=True).stderr


def test_a_damaged_array_stops_a_model(tmp_path):
    make_project(tmp_path).export(tmp_path / "model")
    zero_bytes(max((tmp_path / "model").rglob("*.npy"), key=lambda path: path.stat().st_size))
    with pytest.raises(ShoreupError, match="checksum"):
        shoreup.load(tmp_path / "model")


def test_opening_and_status_read_no_array(tmp_path, monkeypatch):
    copy = shutil.copytree(make_project(tmp_path).path, tmp_path / "copy")
    monkeypatch.setattr(arrays, "crc32", None)
    assert Project(copy).status().items["items"] == 150


def test_a_damaged_cache_is_made_anew(tmp_path):
    data = write_images(tmp_path / "source", 12, 1), write_images(tmp_path / "target", 18, 2)
    right = np.array(Project.create(tmp_path / "p", *data, encoder="pixels").target.pool.take(np.arange(18)))
    for path in list((tmp_path / "p/cache").rglob("*.npy")):
        zero_bytes(path)
    again = Project.create(tmp_path / "p", *data, encoder="pixels")
    np.testing.assert_array_equal(again.target.pool.take(np.arange(18)), right)


@contextmanager
def read_only(folder, monkeypatch):
    """Permissions do not bind root, so the check of them is replaced, and any change is caught afterwards."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    before = contents()
    monkeypatch.setattr(Database, "writable", False)
    yield
    monkeypatch.undo()
    assert contents() == before


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_read_only_project_has_a_status_and_a_model(tmp_path, monkeypatch, version):
    if version < VERSION:
        shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / f"format-{version}.zip", tmp_path)
        folder = tmp_path / "table"
    else:
        project = make_project(tmp_path)
        answer(project, project.query(5).questions)
        os.utime(tmp_path / "target.npz", (0, 0))  # as in any copy
        folder = project.path
    with read_only(folder, monkeypatch):
        status, proba = Project(folder).status(), Project(folder).learner().proba(np.arange(8))
        run("status", folder)
        run("export", folder, "--out", tmp_path / "exported", "--allow-harm")
        assert "read-only" in run("add-class", folder, "fox", fails=True).stderr
        assert "read-only" in run("add", folder, "more.csv", fails=True).stderr
    assert status == Project(folder).status()
    np.testing.assert_allclose(proba, Project(folder).learner().proba(np.arange(8)), atol=1e-6)


@pytest.mark.skipif(os.name == "nt", reason="it needs a share")
def test_a_path_that_starts_like_a_windows_share(tmp_path):
    project = make_project(tmp_path)
    odd = project.path.rename(tmp_path / "a b?c#d%41é")
    assert Database(Path(f"/{odd}")).version() == VERSION
