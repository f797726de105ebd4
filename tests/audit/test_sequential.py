import numpy as np
import pytest

from shoreup.audit import (
    BLANK,
    SKIPPED,
    Comparison,
    Draws,
    FiniteTest,
    NewItemsTest,
    Standing,
    Verdict,
    need_for_gain,
    plan,
)
from shoreup.audit.levels import Levels


def world(cells, groups=None, focus=(), seed=0):
    """`cells` maps (true class, before, after) to a number of items."""
    y, before, after = np.repeat(list(cells), list(cells.values()), axis=0).T
    groups = np.arange(len(y)) if groups is None else groups
    return Comparison(before, after, groups, focus), Draws.of(np.arange(len(y)), groups, [seed]), y


def standing(comparison, draws, labels):
    tests = {scope: NewItemsTest.of(comparison, scope, draws) for scope in comparison.tested}
    return Standing(plan(comparison, [np.zeros(len(labels))] * len(comparison.focus), draws), tests, labels)


def after(n, comparison, draws, y):
    labels = np.full(len(y), BLANK)
    asked = standing(comparison, draws, labels).queue[:n]
    labels[asked] = y[asked]
    return standing(comparison, draws, labels)


def test_a_gain_is_called_from_the_items_that_differ_and_the_reverse_is_harm():
    gain = after(40, *world({(0, 1, 0): 150, (0, 0, 1): 10, (1, 1, 1): 840}))
    assert (gain.verdicts, gain.decided) == ({"all": Verdict.IMPROVED}, True)
    assert gain.changes["all"].low < 0.14 < gain.changes["all"].high
    assert after(40, *world({(0, 0, 1): 150, (0, 1, 0): 10, (1, 1, 1): 840})).harmed


def test_the_significance_levels_add_up_to_five_percent_before_a_gain_is_called_and_after():
    levels = Levels()
    undecided, gain = (after(n, *world({(0, 1, 0): 150, (0, 0, 1): 10, (1, 1, 1): 840})) for n in (3, 40))
    assert sum(levels.main) + sum(levels.overall) + undecided.class_risk == pytest.approx(0.05)
    assert levels.main[1] + sum(levels.overall) + gain.class_risk == pytest.approx(0.05)


def test_calling_everything_a_focus_class_is_no_gain():
    found = after(40, *world({(0, 1, 0): 30, (1, 1, 0): 300, (2, 2, 2): 600}, focus=(0,)))
    assert found.verdicts["focus"] == Verdict.HARMED


def test_an_audit_goes_on_while_a_gain_in_the_focus_hides_harm_elsewhere():
    models = world({(0, 1, 0): 60, (1, 1, 2): 150, (2, 2, 2): 600}, focus=(0,))
    early, late = after(60, *models), after(300, *models)
    assert (early.verdicts["focus"], early.undecided) == (Verdict.IMPROVED, ["all"])
    assert early.changes["all"].value < 0
    assert (late.verdicts, late.decided) == ({"focus": Verdict.IMPROVED, "all": Verdict.HARMED}, True)


def test_copies_in_a_group_add_no_evidence_about_new_items_but_count_among_those_at_hand():
    comparison, draws, y = world({(0, 1, 0): 50, (1, 1, 1): 250}, np.arange(300) // 10)
    test, finite = NewItemsTest.of(comparison, "all", draws), FiniteTest.of(comparison, "all", draws, y < 0)
    assert (len(test.positions), test.verdict(test.scores(y))) == (5, Verdict.TOO_FEW)
    assert (need_for_gain(test).items > 0, need_for_gain(finite).items) == (True, 0)
    change = finite.change(finite.scores(y))
    assert change.low == change.high == pytest.approx(50 / 300)


def test_many_small_wins_do_not_outvote_a_few_groups_that_are_lost_whole():
    """The new model wins in five groups of six, and is no more accurate. A sign test by group would call it better."""
    rng, called = np.random.default_rng(0), []
    for seed in range(100):
        lost = np.repeat(rng.random(120) < 1 / 6, 5)
        won, y = ~lost & (np.arange(600) % 5 == 0), np.zeros(600, int)
        comparison = Comparison(won * 1, lost * 1, np.arange(600) // 5, ())
        test = NewItemsTest.of(comparison, "all", Draws.of(np.arange(600), comparison.groups, [seed]))
        called.append(test.verdict(test.scores(y)) in (Verdict.IMPROVED, Verdict.HARMED))
    assert np.mean(called) <= 0.05


def test_answers_that_were_known_count_for_themselves_alone():
    comparison, draws, y = world({(0, 1, 0): 30, (0, 0, 1): 70, (1, 1, 1): 100})
    test = FiniteTest.of(comparison, "all", draws, known := np.arange(200) < 30)
    change = test.change(test.scores(np.where(known, y, BLANK)))
    assert (change.low, change.high) == (-40 / 200, 100 / 200)


def test_skips_favour_neither_model():
    comparison, draws, y = world({(0, 1, 0): 20, (1, 1, 1): 20}, focus=(0,))
    assert not NewItemsTest.of(comparison, "focus", draws).scores(np.full(len(y), SKIPPED)).any()


def test_the_answers_that_are_said_to_be_needed_mostly_decide():
    decided = []
    for seed in range(20):
        models = world({(0, 1, 0): 400, (0, 0, 1): 200, (1, 1, 1): 1400}, seed=seed)
        if not (early := after(40, *models)).decided and (need := early.need("all")).answers:
            decided.append(after(40 + need.answers, *models).decided)
    assert len(decided) > 8
    assert np.mean(decided) >= 0.5
