from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import fisher_exact

from shoreup.drift import shifts
from shoreup.drift.reference import Reference, count


def items(rng, n, width=12, copies=1):
    """Four classes. Each item comes so many times, all but alike, in one group."""
    y = np.repeat(rng.integers(4, size=n // copies), copies)
    X = 3 * np.eye(width)[y] + np.repeat(rng.normal(size=(n // copies, width)), copies, axis=0)
    return X + 0.01 * rng.normal(size=X.shape), y, np.arange(len(y)) // copies


def compare(reference, X, y, groups):
    new = count(values := reference.measures.of(X, y), y, groups, reference.classes, reference.cuts, 4)
    return shifts.of_classes(reference, new), shifts.of_measures(reference, new, np.ones(values.shape[1], bool))


@pytest.mark.parametrize(("width", "copies"), [(12, 1), (12, 10), (200, 1)])
def test_fresh_items_seldom_raise_an_alarm(width, copies):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(15):
        reference = Reference.fit(*items(rng, 600, width, copies), 4, reduce=True)
        alarms += [
            any(s.effect.any() for s in compare(reference, *items(rng, n, width, copies))) for n in (20, 200, 900)
        ]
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
        expected = 2 * fisher_exact(table, alternative="greater").pvalue <= 0.05 / 4 / 4
        outcomes.append(bool(shifts.of_classes(reference, new).effect[0]))
        assert outcomes[-1] == expected
    assert set(outcomes) == {False, True}
