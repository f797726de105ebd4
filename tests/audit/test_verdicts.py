from functools import partial

import numpy as np
import pytest
from scipy.stats import beta, binomtest
from sklearn.metrics import precision_recall_fscore_support

from shoreup import audit
from shoreup.audit import SKIPPED, Comparison, Draws, Sample, Verdict, need_for_class, plan
from shoreup.audit.verdicts import focus_level, judge_class

RISK = 0.0325
judge = partial(audit.judge, risk=RISK)


def census(cells, group=1):
    """`cells` maps (true class, before, after) to a number of groups of equal items."""
    y, before, after = np.repeat(np.repeat(list(cells), list(cells.values()), axis=0), group, axis=0).T
    return Sample.census(Comparison(before, after, np.arange(len(y)) // group, (0,)), y)


def recall(gained, lost, group=1):
    cells = {(0, 0, 0): 30, (0, 1, 0): gained, (0, 0, 1): lost, (0, 1, 1): 20, (1, 1, 1): 300}
    return judge(census(cells, group)).classes[0]["recall"]


def reserve(rng, n, share, before, after):
    """Class 0 has the given share and recalls. Other items are taken for it now and then."""
    y = np.where(rng.random(n) < share, 0, rng.integers(1, 4, n))
    luck = rng.random(n)
    luck_after = np.where(rng.random(n) < 0.8, luck, rng.random(n))
    predicted = [
        np.where(y == 0, np.where(draw < right, 0, 1), np.where(draw < 0.005, 0, y))
        for draw, right in ((luck, before), (luck_after, after))
    ]
    draws = Draws(*rng.random((2, n)))
    return plan(Comparison(*predicted, np.arange(n), (0,)), [(y == 0) + rng.normal(size=n)], draws), y


def test_a_large_census_agrees_with_scikit_learn():
    design, y = reserve(np.random.default_rng(0), 20_000, 0.2, 0.5, 0.7)
    changes = judge(Sample.census(design.comparison, y)).classes[0]
    for side in ("before", "after"):
        expected = precision_recall_fscore_support(y == 0, getattr(design.comparison, side) == 0, average="binary")
        found = [getattr(changes[metric], side).value for metric in ("precision", "recall", "f1")]
        np.testing.assert_allclose(found, expected[:3], atol=1e-3)


@pytest.mark.parametrize(("right", "wrong"), [(12, 0), (20, 5), (900, 600)])
def test_a_precision_lies_between_the_intervals_of_jeffreys_and_of_clopper_and_pearson(right, wrong):
    found = judge(census({(0, 0, 0): right, (1, 0, 0): wrong, (1, 1, 1): 50})).classes[0]["precision"].after
    assert beta.ppf(0.025, right, wrong + 2) - 0.005 < found.low < beta.ppf(0.025, right + 0.5, wrong + 0.5) + 0.005
    assert found.value < 1


@pytest.mark.parametrize(("gained", "lost"), [(6, 0), (10, 0), (14, 4), (22, 4), (30, 18), (45, 15)])
def test_a_verdict_on_recall_agrees_with_the_exact_sign_test(gained, lost):
    significant = binomtest(gained, gained + lost, alternative="greater").pvalue < focus_level(1, RISK)
    assert recall(gained, lost).verdict == (Verdict.IMPROVED if significant else Verdict.TOO_FEW)
    assert recall(lost, gained).verdict == (Verdict.HARMED if significant else Verdict.TOO_FEW)


def test_copies_in_a_group_add_no_evidence():
    alone, copied = recall(6, 0), recall(6, 0, group=10)
    assert copied.verdict == Verdict.TOO_FEW
    assert copied.change.low == pytest.approx(alone.change.low, abs=1e-3)


def test_no_real_change_takes_enough_members():
    verdicts = [
        judge(census({(0, 0, 0): n, (0, 1, 1): n, (1, 1, 1): 99})).classes[0]["recall"].verdict for n in (5, 199)
    ]
    assert verdicts == [Verdict.TOO_FEW, Verdict.SAME]


def test_harm_to_another_class_is_found():
    findings = judge(census({(0, 0, 0): 50, (1, 1, 0): 25, (1, 1, 1): 25, (2, 2, 2): 200}))
    assert findings.classes[1]["recall"].verdict == findings.accuracies["others"].verdict == Verdict.HARMED
    assert findings.classes[2]["recall"].verdict == Verdict.SAME


def test_a_class_that_is_never_predicted_has_no_precision_and_never_improves():
    changes = judge(census({(0, 0, 1): 15, (1, 0, 1): 80, (0, 1, 1): 30, (1, 1, 1): 200})).classes[0]
    assert (changes["precision"].after, changes["precision"].verdict) == (None, Verdict.UNDEFINED)
    assert changes["recall"].after.low == 0 < changes["recall"].after.high < 0.1
    assert changes["recall"].verdict == Verdict.HARMED


def test_items_of_no_class_count_against_precision_and_skipped_ones_do_not():
    rejected, skipped = (judge(census({(0, 0, 0): 90, (label, 0, 0): 90})).classes[0] for label in (-1, SKIPPED))
    assert rejected["precision"].after.value == pytest.approx(0.5, abs=0.01)
    assert skipped["precision"].after.value > 0.99


def test_thirty_answers_about_a_rare_class_are_too_few():
    for seed in range(10):
        design, y = reserve(np.random.default_rng(seed), 400, 0.02, 0.7, 1.0)
        found = judge(design.sample(y[design.order[:30]])).classes[0]["recall"]
        assert (found.verdict, found.after.value) == (Verdict.TOO_FEW, None)


@pytest.mark.parametrize("gain", [0.0, 0.2])
def test_simulated_audits_cover_the_truth_and_call_only_a_true_gain(gain):
    rng, covered, called = np.random.default_rng(1), [], []
    for _ in range(100):
        design, y = reserve(rng, 5000, 0.03, 0.4, 0.4 + gain)
        looks = [judge_class(design.sample(y[design.order[:n]]), 0, focus_level(1, RISK))["recall"] for n in (100, 300)]
        covered.append(looks[-1].change.low <= gain <= looks[-1].change.high)
        called.append(any(look.verdict in (Verdict.IMPROVED, Verdict.HARMED) for look in looks))
    assert np.mean(covered) >= 0.93
    assert np.mean(called) >= 0.8 if gain else np.mean(called) <= 0.05


def test_the_answers_that_are_said_to_be_needed_mostly_settle_it():
    rng, settled = np.random.default_rng(2), []
    for _ in range(25):
        design, y = reserve(rng, 5000, 0.03, 0.3, 0.48)
        sample = design.sample(y[design.order[:15]])
        if judge_class(sample, 0, focus_level(1, RISK))["recall"].verdict == Verdict.TOO_FEW:
            need = need_for_class(design, sample, 0, "recall", RISK)
            assert need.answers or need.items
            larger = design.sample(y[design.order[: 15 + need.answers]])
            settled.append(judge_class(larger, 0, focus_level(1, RISK))["recall"].verdict == Verdict.IMPROVED)
    assert len(settled) >= 8
    assert np.mean(settled) >= 0.4


def test_a_verdict_is_what_its_interval_says():
    for gained in range(5, 14):
        found = recall(gained, 0)
        assert (found.verdict == Verdict.IMPROVED) == (found.change.low > 0)
    assert {recall(5, 0).verdict, found.verdict} == {Verdict.TOO_FEW, Verdict.IMPROVED}


def test_there_is_no_verdict_on_other_classes_when_there_are_none():
    y, before, after = np.random.default_rng(0).integers(2, size=(3, 50))
    for focus in ((), (0, 1)):
        assert list(judge(Sample.census(Comparison(before, after, np.arange(50), focus), y)).accuracies) == ["all"]
