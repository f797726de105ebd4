"""A real scheduler and two worker processes, all on 127.0.0.1."""

import os
import pickle
import socket
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from projects import blobs, read_csv, run, write_embeddings, write_images
from worker_jobs import die_once, process_id

from shoreup import Project, ShoreupError
from shoreup.cluster import FilePool, connect, connection, files, map_items, spread
from shoreup.dataset import parts
from shoreup.learner import foundation
from shoreup.numerics.pool import ArrayPool
from shoreup.project import Reply
from shoreup.readers import Items, read_items

distributed = pytest.importorskip("distributed")


def start(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def cluster():
    with start(2) as cluster:
        yield cluster


@pytest.fixture
def address(cluster):
    return cluster.scheduler_address


@contextmanager
def on_workers(cluster):
    """Fails unless chunks reached the workers meanwhile."""

    def done():
        return sum(prefix.state_counts["memory"] for name, prefix in prefixes.items() if name.endswith("run"))

    prefixes = cluster.scheduler.task_prefixes
    before = done()
    yield ["--scheduler", cluster.scheduler_address]
    assert done() > before


def write_shards(folder, X, sizes):
    folder.mkdir()
    for number, part in enumerate(np.split(X, np.cumsum(sizes))):
        np.save(folder / f"part{number}.npy", part)
    return folder


def test_results_come_in_order_and_few_chunks_are_under_way(address):
    drawn = []
    with connect(address):
        results = spread(abs, (drawn.append(n) or -n for n in range(40)))
        assert next(results) == 0
        assert len(drawn) == 2 * connection.CHUNKS_PER_THREAD
        assert list(results) == list(range(1, 40))
        assert os.getpid() not in set(spread(process_id, range(4)))
    assert set(spread(process_id, range(4))) == {os.getpid()}


@pytest.mark.parametrize("name", ["shards", "shards/part0.npy"])
def test_embeddings_travel_as_paths(tmp_path, address, name):
    write_shards(tmp_path / "shards", blobs(6000, 0)[0], [5000])
    items = read_items(tmp_path / name)
    with connect(address):
        assert max(len(pickle.dumps(piece)) for piece in files._pieces(items, 2100)) < 2000
        for part in items, items[100:4000]:
            assert np.array_equal(np.concatenate(list(map_items(Items.digests, part, 2100))), part.digests())


def test_a_scan_survives_a_killed_worker(tmp_path, address, monkeypatch):
    monkeypatch.setattr(files, "CHUNKS_PER_TASK", 1)
    X = np.random.default_rng(0).normal(size=(4000, 1000)).astype(np.float16)
    X[2500, 0] = 1000  # the chunk that kills
    pool = FilePool(read_items(write_shards(tmp_path / "shards", X, [700, 0, 1900])).content)
    with connect(address):
        sums = pool.map(partial(die_once, tmp_path / "died"))
    assert int((tmp_path / "died").read_text()) != os.getpid()
    assert np.array_equal(sums, ArrayPool(X).map(partial(np.sum, axis=1)))


def test_the_loop_over_shards_gives_the_same_picks_and_predictions(tmp_path, cluster, monkeypatch):
    monkeypatch.setattr(parts, "LARGEST_COPY", 0)
    monkeypatch.setattr(files, "CHUNKS_PER_TASK", 1)
    X, y = blobs(foundation.WHOLE_POOL + 15_000, 2, 0.6)
    X[77] = np.nan
    shards, source = (
        write_shards(tmp_path / "shards", X.astype(np.float16), [9000, 17_000]),
        write_embeddings(tmp_path)[0],
    )

    def loop(folder, command):
        command("init", folder, "--source", source, "--target", shards)
        project, asked = Project(folder), []
        for _ in range(2):
            command("query", folder, "--focus", "cat", "-n", 20, "--out", folder / "batch.csv")
            asked += (ids := [question.id for question in project.pending()])
            project.record(answer_rows(project, y[np.array(ids, int)]))
        project.export(folder / "model")
        command("predict", folder / "model", shards, "--out", folder / "out.csv")
        return asked, project.set_aside(), read_csv(folder / "out.csv")

    def remotely(*words):
        with on_workers(cluster) as option:
            run(*words, *option)

    here, there = loop(tmp_path / "here", run), loop(tmp_path / "there", remotely)
    assert len(set(here[0])) == 40 and [item.id for item in here[1]] == ["77"]
    assert here[:2] == there[:2]
    assert [(row["id"], row["label"]) for row in here[2]] == [(row["id"], row["label"]) for row in there[2]]


def answer_rows(project, labels):
    return [
        Reply(q.key, "yes" if label == q.focus else "no") for q, label in zip(project.pending(), labels, strict=True)
    ]


def test_workers_embed_images(tmp_path, cluster):
    source, images = write_images(tmp_path / "source", 30, 1), write_images(tmp_path / "target", 300, 2)
    (images / "cat" / "broken.png").write_bytes(b"not an image")
    words = ["--source", source, "--target", images, "--encoder", "pixels"]
    run("init", tmp_path / "here", *words)
    with on_workers(cluster) as option:
        run("init", tmp_path / "there", *words, *option)
    here, there = Project(tmp_path / "here"), Project(tmp_path / "there")
    rows = np.flatnonzero(here.target.index.roles == 0)
    assert np.array_equal(here.target.pool.take(rows), there.target.pool.take(rows))
    assert [item.id for item in there.set_aside()] == ["cat/broken.png"]
    with on_workers(cluster) as option:
        run("add", tmp_path / "there", write_images(tmp_path / "more", 9, 3), *option)
    assert len(there.target) == 310


def test_bench_gives_the_same_results(tmp_path, cluster):
    source = write_embeddings(tmp_path)[0]
    np.savez(tmp_path / "labelled.npz", **dict(zip("Xy", blobs(120, 2, 0.6), strict=True)))
    words = ["bench", "--source", source, "--target", tmp_path / "labelled.npz", "--method", "default"]
    words += ["--seeds", 1, "--rounds", 2, "--batch", 5]
    run(*words, "--jobs", 1, "--out", tmp_path / "here")
    with on_workers(cluster) as option:
        run(*words, *option, "--out", tmp_path / "there")
    assert read_csv(tmp_path / "here" / "results.csv") == read_csv(tmp_path / "there" / "results.csv")


def test_images_that_a_worker_cannot_see_are_not_set_aside(tmp_path, address):
    items = read_items(write_images(tmp_path / "images", 6, 1))
    with connect(address):
        results = map_items(Items.digests, items, 3)
        (tmp_path / "images").rename(tmp_path / "elsewhere")
        with pytest.raises(ShoreupError, match=r"A worker cannot find .*same path"):
            list(results)


def test_no_scheduler_and_no_worker_are_told_apart():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(ShoreupError, match="No Dask scheduler answers"):
            connect(f"tcp://127.0.0.1:{silent.getsockname()[1]}", patience=0.3).__enter__()
    with start(0) as empty, pytest.raises(ShoreupError, match="has no worker"):
        connect(empty.scheduler_address, patience=1).__enter__()
    with pytest.raises(ShoreupError, match="is empty"):
        connect(" ").__enter__()
