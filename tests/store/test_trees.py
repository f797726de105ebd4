import json
from collections import Counter
from dataclasses import dataclass, is_dataclass
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shoreup import ShoreupError
from shoreup.models.protocols import Representation
from shoreup.store import trees
from shoreup.store.trees import MANIFEST, load_tree, save_tree

leaves = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5)
keys = st.sampled_from(["array", "tuple", "type", "fields", "dict", 1])
values = st.recursive(
    leaves, lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner), max_leaves=8
)


@given(values)
@settings(derandomize=True, max_examples=30, deadline=None, database=None)
def test_plain_values_come_back_with_their_types(tmp_path_factory, value):
    folder = tmp_path_factory.mktemp("tree")
    save_tree(folder, "thing", value)
    assert repr(load_tree(folder, "thing")) == repr(value)


@pytest.mark.parametrize("mapped", [True, False])
def test_dataclasses_and_arrays_come_back(tmp_path, mapped):
    view = Representation.plain(np.arange(6, dtype=np.float16).reshape(2, 3).T, np.empty((0, 4)))
    save_tree(tmp_path / "t", "thing", (view, view, np.float32(0.5), np.array(["é"])))
    first, _, number, names = load_tree(tmp_path / "t", "thing", mapped)
    np.testing.assert_array_equal(first.features, view.features, strict=True)
    assert (first.log_proba.shape, number, names.tolist()) == ((0, 4), 0.5, ["é"])
    assert len(list(tmp_path.rglob("*.npy"))) == 5


def edit(folder, change):
    manifest = json.loads((folder / MANIFEST).read_text())
    change(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest))


def test_a_type_is_found_by_its_name_after_it_has_moved(tmp_path):
    save_tree(tmp_path, "thing", Representation.plain(np.ones(1), np.ones((1, 1))))
    edit(tmp_path, lambda manifest: manifest["modules"].update(Representation="shoreup.models.gone"))
    assert isinstance(load_tree(tmp_path, "thing"), Representation)


def test_stored_types_have_names_of_their_own():
    found = [(name, kind) for name in trees._modules() for kind in vars(import_module(name)).values()]
    names = Counter(k.__name__ for name, k in found if isinstance(k, type) and is_dataclass(k) and k.__module__ == name)
    assert names["Representation"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_only_our_dataclasses_are_written_or_built(tmp_path):
    @dataclass
    class Foreign:
        value: int

    with pytest.raises(TypeError):
        save_tree(tmp_path / "t", "thing", Foreign(1))
    assert not list(tmp_path.iterdir())
    save_tree(tmp_path / "t", "thing", None)
    edit(tmp_path / "t", lambda m: m.update(tree={"type": "Path", "fields": {}}, modules={"Path": "pathlib"}))
    with pytest.raises(ShoreupError, match="no type 'Path'"):
        load_tree(tmp_path / "t", "thing")


def test_a_newer_version_is_refused(tmp_path):
    save_tree(tmp_path, "thing", 1)
    edit(tmp_path, lambda manifest: manifest.update(version=99))
    with pytest.raises(ShoreupError, match=r"version 99.*Upgrade"):
        load_tree(tmp_path, "thing")


def test_replacing_is_all_or_nothing(tmp_path):
    def full_disk(folder):
        raise OSError(28, "No space left on device")

    save_tree(tmp_path, "thing", np.zeros(2))
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ShoreupError, match="No space"):
        save_tree(tmp_path, "thing", np.ones(2), full_disk)
    assert load_tree(tmp_path, "thing").tolist() == [0, 0]
    save_tree(tmp_path, "thing", np.ones(2))
    assert load_tree(tmp_path, "thing").tolist() == [1, 1]
    assert len(list(tmp_path.rglob("*.npy"))) == 1
    assert (tmp_path / "notes.txt").exists()


def test_a_folder_of_other_things_is_not_written_to(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(ShoreupError, match="not a shoreup model"):
        save_tree(tmp_path, "model", 1)
