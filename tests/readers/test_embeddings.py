import pickle
import tracemalloc

import numpy as np
import pytest

from shoreup.errors import ShoreupError
from shoreup.readers import read_items

X = np.arange(36, dtype=np.float16).reshape(12, 3)


def test_an_npy_file_is_mapped_and_costs_nothing_for_each_row(tmp_path):
    np.lib.format.open_memmap(tmp_path / "pool.npy", "w+", np.float16, (5_000_000, 2)).flush()
    tracemalloc.start()
    items = read_items(tmp_path / "pool.npy")
    tail = items[4_000_000:]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000
    assert (len(items), items.has_ids, tail.ids[1], tail[[2]].ids) == (5_000_000, False, "4000001", ["4000002"])


@pytest.mark.parametrize("y", [[-1, 1], [-1.0, 1.0], ["-1", "1"], [b"-1", b"1"], [[-1], [1]]])
def test_an_archive_gives_text(tmp_path, y):
    np.savez(tmp_path / "a.npz", X=X[:2], y=y, id=["007", "7"], group=[5, 5])
    items = read_items(tmp_path / "a.npz")
    assert (items.ids, items.labels.tolist(), items.groups.tolist()) == (["007", "7"], ["-1", "1"], ["5", "5"])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X, "y": np.array(["a"] * 12, object)}, r"astype\(str\)"),
        ({"X": X, "y": [1, 2]}, "y has shape"),
        ({"X": X[:3], "id": ["a", "a", "b"]}, "'a' is repeated, in rows 0, 1"),
        ({"X": X[0]}, r"shape \(3,\)"),
        ({"features": X, "y": X[:, 0]}, "'features', 'y' but no X"),
    ],
)
def test_a_fault_in_an_archive_is_named(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ShoreupError, match=message):
        read_items(tmp_path / "a.npz")


def test_shards_are_one_matrix_in_natural_order(tmp_path):
    for name, part in zip(("part-1", "part-2", "part-3", "part-10"), np.split(X, [5, 5, 7]), strict=True):
        np.save(tmp_path / name, part)
    np.save(tmp_path / "y", np.arange(12))
    items = pickle.loads(pickle.dumps(read_items(tmp_path)))
    assert np.array_equal(items[3:9].content, X[3:9])
    assert np.array_equal(items[[11, 0, 5, -1]].content, X[[11, 0, 5, -1]])
    assert items.labels[11] == "11"


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8])
def test_digests_tell_rows_apart_and_ignore_layout(tmp_path, dtype):
    rows = np.array([[1, 2, 3], [2, 1, 3], [-1, -2, 3], [1, 2, 3]], dtype)
    np.save(tmp_path / "c.npy", rows)
    np.save(tmp_path / "f.npy", np.asfortranarray(rows))
    digests = read_items(tmp_path / "c.npy").digests()
    assert len(set(digests)) == 3
    assert digests[0] == digests[3] == read_items(tmp_path / "f.npy")[3:].digests()[0]
