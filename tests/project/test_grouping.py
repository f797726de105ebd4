import numpy as np
import pytest
from projects import write_embeddings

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
