import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from shoreup import audit
from shoreup.audit import BLANK, SKIPPED, Comparison, Draws


def plan(models, suspicion, seed):
    return audit.plan(models, suspicion, Draws.of(np.arange(len(models)), models.groups, seed))


def comparison(n=400, group=2, seed=0):
    rng = np.random.default_rng(seed)
    before = rng.integers(6, size=n)
    after = np.where(rng.random(n) < 0.08, 0, before)
    return Comparison(before, after, np.arange(n) // group, (0,)), [rng.random(n)]


def weight_of_each_item(samples, n):
    total = np.zeros(n)
    for sample in samples:
        total[sample.positions] += sample.weights
    return total / len(samples)


def test_weights_undo_the_unequal_chances():
    models, suspicion = comparison(60)
    samples = [plan(models, suspicion, seed).sample(np.zeros(30, int)) for seed in range(1500)]
    assert samples[0].chances.max() > 2 * samples[0].chances.min()
    np.testing.assert_allclose(weight_of_each_item(samples, 60), 1, atol=0.15)


def test_weights_stay_right_when_an_earlier_audit_is_reused():
    (old, old_suspicion), (new, suspicion), samples = comparison(60), comparison(60, seed=1), []
    for seed in range(1500):
        first = plan(old, old_suspicion, [seed, 0])
        earlier = first.sample(np.zeros(20, int))
        second = plan(new, suspicion, [seed, 1]).reusing(first.lots, earlier.chances, np.arange(60))
        assert set(second.order[: second.inherited]) == set(earlier.positions)
        samples.append(second.sample(np.zeros(30, int)))
    np.testing.assert_allclose(weight_of_each_item(samples, 60), 1, atol=0.15)


def test_answers_go_where_the_models_differ():
    models, suspicion = comparison(4000)
    asked = plan(models, suspicion, 0).order[:200]
    assert models.differing(0).mean() < 0.08 < 0.4 < models.differing(0)[asked].mean()


def test_a_sample_spreads_over_groups():
    models, _ = comparison(2000, group=10)
    design = plan(Comparison(models.before, models.before, models.groups, ()), [], 0)
    assert len(np.unique(models.groups[design.order[:150]])) == 150


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 80), st.integers(1, 5), st.integers(0, 90), st.integers(0, 99))
def test_every_item_has_a_chance_and_a_top_up_never_lowers_it(n, group, size, seed):
    design = plan(*comparison(n, group, seed), seed)
    chances = design.chances(size)
    assert (chances > 0).all()
    assert (chances <= design.chances(size + 1)).all()
    assert set(np.flatnonzero(design.lots < chances)) == set(design.order[:size])


def test_answers_count_from_the_top_as_far_as_the_first_long_gap():
    design, answers = plan(*comparison(), 0), np.zeros(100, int)
    answers[[30, *range(50, 70), *range(90, 100)]] = BLANK
    sample = design.sample(answers)
    assert len(sample.labels) == 50
    assert sample.labels[30] == SKIPPED
    np.testing.assert_array_equal(sample.chances, design.chances(50))
