import numpy as np
import pytest
from projects import write_csv, write_embeddings

from shoreup import Project
from shoreup.dataset.index import RESERVE, Index
from shoreup.dataset.near_duplicates import join_near_duplicates
from shoreup.numerics.pool import ArrayPool


def lookalikes(X):
    return join_near_duplicates(ArrayPool(X), np.arange(len(X)), np.arange(len(X)))


def clips(n, frames, seed=0):
    """Frames of n clips, shuffled and far from the origin, and the clip of each."""
    rng = np.random.default_rng(seed)
    clip = rng.permutation(np.repeat(np.arange(n), frames))
    return 5 + rng.normal(size=(n, 48))[clip] + 0.08 * rng.normal(size=(len(clip), 48)), clip


def test_near_duplicates_are_grouped_and_nothing_else():
    X, clip = clips(1500, 4)
    groups = lookalikes(X)
    assert len(set(groups)) == len(set(zip(groups, clip, strict=True))) == 1500


def test_items_that_shade_into_each_other_do_not_become_one_group():
    angles = np.linspace(0, 6, 2000)
    X = np.column_stack([np.cos(angles), np.sin(angles)]) @ np.random.default_rng(0).normal(size=(2, 32))
    assert np.bincount(lookalikes(X)).max() <= 30


@pytest.mark.parametrize("named", [True, False])
def test_the_reserve_takes_whole_groups(tmp_path, named):
    X, clip = clips(100, 3)
    arrays = {"X": X[:, :24], "id": np.arange(300)} | ({"group": clip // 2} if named else {})
    reserved = Project.create(tmp_path / "p", *write_embeddings(tmp_path, **arrays), reserve=0.3).target.reserved
    groups = clip // 2 if named else clip
    assert reserved.sum() == 90
    assert set(groups[reserved]).isdisjoint(groups[~reserved])


def index_of(names, digests, seed=0, old=None, share=0.25):
    old = old or Index()
    pool = ArrayPool(np.zeros((len(old.roles) + len(names), 2)))
    return old.extended(pool, np.array(digests, np.uint64), np.array(names), None, [], share, seed)


def test_every_group_has_the_same_chance_whatever_its_size():
    names = ["large"] * 30 + list("abcdefg")
    chances = np.mean([index_of(names, range(37), seed).roles == RESERVE for seed in range(400)], axis=0)
    np.testing.assert_allclose(chances, 0.25, atol=0.07)


def test_copies_join_their_groups_and_new_items_follow_old_ones():
    old = index_of(list("abcdefgh"), [1, 1, 2, 3, 4, 5, 6, 7], share=0.5)
    assert old.groups.tolist() == [0, 0, 2, 3, 4, 5, 6, 7]
    new = index_of([*"cdefgh", *"uvwxyz"], [*range(10, 16), *range(2, 8)], old=old)
    assert new.roles.tolist() == old.roles.tolist() + 2 * old.roles[2:].tolist()


def test_rows_of_a_table_are_grouped_only_with_their_copies(tmp_path):
    rng = np.random.default_rng(0)
    X = np.outer(rng.normal(size=300), rng.normal(size=20)) + 0.05 * rng.normal(size=(300, 20))
    rows = [{f"x{j}": x for j, x in enumerate(row)} | {"label": "ab"[int(row[0] > 0)]} for row in X]
    assert len(set(lookalikes(X))) < 250
    source, target = write_csv(tmp_path / "s.csv", rows[:50]), write_csv(tmp_path / "t.csv", [*rows[50:200], rows[50]])
    project = Project.create(tmp_path / "p", source, target)
    project.add(write_csv(tmp_path / "more.csv", rows[200:]))
    assert len(set(project.target.groups)) == 250


def bursts(folder, name, alike=True, **options):
    """80 objects, each in three shots that are too far apart to be near-duplicates."""
    rng, shot = np.random.default_rng(0), np.arange(240)
    X = rng.normal(size=(80, 24))[shot // 3] * alike + 0.8 * rng.normal(size=(240, 24))
    ids = [name.format(object=n // 3, shot=n % 3) for n in shot]
    return Project.create(folder / "p", *write_embeddings(folder, X=X, id=ids), **options)


def test_files_that_share_a_stem_and_look_alike_form_a_group(tmp_path):
    project = bursts(tmp_path, "day 1/sign{object}_{shot}.jpg")
    assert project.target.groups.tolist() == (np.arange(240) // 3 * 3).tolist()
    assert "--no-group-stems" in project.notes[-1]
    np.savez(tmp_path / "more.npz", X=np.ones((1, 24)), id=["day 1/sign5_9.jpg"])
    project.add(tmp_path / "more.npz")
    assert project.target.groups[-1] == 15


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sign{object}_{shot}.jpg", {"alike": False}),
        ("sign{object}_{shot}.jpg", {"group_stems": False}),
        ("class{object}/frame_{shot}.jpg", {}),
        ("IMG_{object}{shot}.jpg", {}),
    ],
)
def test_other_stems_form_no_group(tmp_path, name, options):
    project = bursts(tmp_path, name, **options)
    assert (len(set(project.target.groups)), project.notes) == (240, [])
