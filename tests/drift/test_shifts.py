from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from scipy.stats import fisher_exact

from shoreup.drift import ranks, shifts
from shoreup.drift.reference import Distances, Measures, Reference, count


def items(rng, n, width=12, copies=1):
    """Four classes. Each item comes so many times, all but alike, in one group."""
    y = np.repeat(rng.integers(4, size=n // copies), copies)
    X = 3 * np.eye(width)[y] + np.repeat(rng.normal(size=(n // copies, width)), copies, axis=0)
    return X + 0.01 * rng.normal(size=X.shape), y, np.arange(len(y)) // copies


def compare(reference, X, y, groups):
    new = count(values := reference.measures.of(X, y), y, groups, reference.classes, reference.cuts, 4)
    return shifts.of_classes(reference, new), shifts.of_measures(reference, new, np.ones(values.shape[1], bool))


def farther(reference, X, y, groups):
    new = Distances.of(reference.measures.of(X, y), y, groups)
    return ranks.compare(reference.distances, new, len(reference.counts.predicted))


@pytest.mark.parametrize(("width", "copies"), [(12, 1), (12, 10), (200, 1)])
def test_fresh_items_seldom_raise_an_alarm(width, copies):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(15):
        reference = Reference.fit(*items(rng, 600, width, copies), 4, reduce=True)
        for new in (items(rng, n, width, copies) for n in (20, 200, 900)):
            alarms.append(any(s.effect.any() for s in compare(reference, *new)) or farther(reference, *new).drift)
    assert np.mean(alarms) <= 0.05


@pytest.mark.parametrize("width", [12, 200])
def test_one_class_that_moves_in_a_new_direction_is_the_one_that_is_found(width):
    rng = np.random.default_rng(0)
    reference, (X, y, groups) = Reference.fit(*items(rng, 1500, width), 4, reduce=True), items(rng, 600, width)
    X[y == 2, 5:] += 0.7
    shares, measures = compare(reference, X, y, groups)
    assert not shares.effect.any()
    assert measures.effect[1:].any(axis=(1, 2)).tolist() == [False, False, True, False]


def test_a_shift_of_shares_is_found_when_fishers_test_finds_it():
    reference = Reference.fit(*items(np.random.default_rng(0), 600), 4, reduce=True)
    old, outcomes = reference.counts, []
    for hits in range(25, 60, 2):
        new = replace(old, predicted=np.array([hits, 0, 0, 0]), items=np.array([100]))
        table = [[hits, 100 - hits], [old.predicted[0], old.items[0] - old.predicted[0]]]
        expected = 2 * fisher_exact(table, alternative="greater").pvalue <= 0.025 / 3 / 4
        outcomes.append(bool(shifts.of_classes(reference, new).effect[0]))
        assert outcomes[-1] == expected
    assert set(outcomes) == {False, True}


def test_the_distance_is_that_of_mahalanobis():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 6)) @ rng.normal(size=(6, 6)), np.zeros(400, int)
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    inverse = np.linalg.inv(np.corrcoef(X.T) + 0.1 * np.eye(6))
    expected = [0.1**0.5 * mahalanobis(row, np.zeros(6), inverse) for row in standard]
    assert Measures.fit(X, y, 1, reduce=False).of(X, y)[:, -1] == pytest.approx(expected, rel=1e-3)


def test_one_small_class_of_many_that_moves_is_found_and_named():
    rng, y = np.random.default_rng(0), np.arange(1200) % 80
    old, new = rng.normal(size=(80, 100))[y] + rng.normal(size=(2, 1200, 100))
    reference = Reference.fit(old, y, groups := np.arange(1200), 80, reduce=True)
    assert not farther(reference, new, y, groups).drift
    new[y == 7] += rng.choice([-1, 1], 100)
    assert np.flatnonzero(farther(reference, new, y, groups).by_class).tolist() == [7]


@pytest.mark.parametrize("values", [2, 10_000])
def test_the_rank_tests_keep_their_significance_level_with_ties_and_without(values):
    rng = np.random.default_rng(0)

    def side(n):
        return Distances(rng.integers(values, size=n), rng.integers(3, size=n), np.arange(n))

    assert np.mean([ranks.compare(side(60), side(40), 3).drift for _ in range(200)]) <= 0.035
