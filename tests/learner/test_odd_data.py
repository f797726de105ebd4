"""Data at the edges of what the learner takes."""

import tracemalloc

import numpy as np
import pytest
from shifted_blobs import blobs

from shoreup import Learner

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
XS, YS, X, Y = blobs()


def loop(learner, X_target, answer=False):
    """Two rounds, in which every number must be finite."""
    focus = learner.diagnose()[0].name
    for _ in range(2):
        batch = learner.query(2, focus)
        assert np.isfinite(batch.scores).all()
        learner.teach_binary(batch.indices, focus, [answer] * len(batch))
    proba = learner.model.predict_proba(X_target)
    assert proba.shape == (len(X_target), len(learner.classes))
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert all(0 <= row.expected_f1 <= 1 + 1e-6 for row in learner.diagnose())


def test_four_rows_and_a_constant_column():
    tiny = X[:4].copy()
    tiny[:, 0] = 3
    loop(Learner(tiny, ["a", "b", "a", "b"], tiny), tiny)


def test_half_precision_and_a_row_of_zeros():
    wide = np.vstack([np.full((3, 768), 10), np.zeros((1, 768)), np.eye(768)[:4]]).astype(np.float16)
    loop(Learner(wide, list("aabbaabb"), wide), wide)


def test_rows_that_are_all_the_same():
    same = np.ones((10, 5))
    loop(Learner(same, list("ab" * 5), same), same)


@pytest.mark.parametrize(("source", "target"), [(200, 7), (7, 200), (65, 33), (3, 1)])
@pytest.mark.parametrize("width", [1, 8, 100])
def test_lopsided_sizes(source, target, width):
    X_source, y_source, X_target, _ = blobs(source=source, target=target, width=width)
    loop(Learner(X_source, y_source, X_target), X_target, answer=True)


def test_a_class_with_one_row_and_nothing_but_noes_keeps_searching():
    learner = Learner(np.vstack([XS, np.full(8, 30)]), [*YS, "lone"], X)
    for _ in range(3):
        batch = learner.query(10, "lone")
        learner.teach_binary(batch.indices, "lone", [False] * 10)
    assert len(learner.answers.rows) == 30
    assert learner.model.predict_proba(X).shape == (120, 4)


def test_a_row_with_nan_is_named_and_set_aside():
    pool = X[:3].copy()
    pool[1, 2] = np.nan
    with pytest.warns(UserWarning, match="rows 1 hold NaN"):
        learner = Learner(XS, YS, pool)
    assert sorted(learner.query(3, "ant").indices) == [0, 2]


def test_the_units_of_a_column_do_not_matter():
    units = 10.0 ** np.arange(-3, 5)
    plain, scaled = Learner(XS, YS, X), Learner(XS * units + 5 * units, YS, X * units + 5 * units)
    np.testing.assert_allclose(
        scaled.model.predict_proba(X * units + 5 * units), plain.model.predict_proba(X), atol=0.01
    )


def test_equal_scores_are_spread_over_the_pool():
    pool = np.random.default_rng(0).normal(size=(100, 4))
    learner = Learner(None, None, pool, base_proba=np.full((100, 2), 0.5), strategy="entropy")
    assert len(set(learner.query(10, 0).indices // 25)) > 2


def test_a_large_memory_map_is_scored_in_chunks(tmp_path):
    X_source, y_source, X_target, y_target = blobs(source=300, target=600_000, width=128)
    np.save(tmp_path / "pool.npy", X_target)
    pool = np.load(tmp_path / "pool.npy", mmap_mode="r")
    tracemalloc.start()
    learner = Learner(X_source, y_source, pool)
    rows = learner.query(1000, "ant").indices
    learner.teach_binary(rows, "ant", y_target[rows] == "ant")
    again = learner.query(1000, "ant").indices
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len({*rows, *again}) == 2000
    assert peak < 0.8 * pool.nbytes


def test_a_small_class_that_the_source_model_misses_is_found():
    rng = np.random.default_rng(0)
    centres = 1.5 * rng.normal(size=(6, 40))
    y_source, y = np.arange(500) % 5, np.where(np.arange(4000) < 20, 5, rng.integers(1, 5, 4000))
    learner = Learner(
        centres[y_source] + rng.normal(size=(500, 40)), y_source, pool := centres[y] + rng.normal(size=(4000, 40))
    )
    assert not (learner.model.predict(pool[:20]) == 0).any()
    for _ in range(6):
        rows = learner.query(20, [0]).indices
        learner.teach_binary(rows, 0, y[rows] == 5)
    assert (learner.model.predict(centres[5] + rng.normal(size=(100, 40))) == 0).mean() > 0.8
