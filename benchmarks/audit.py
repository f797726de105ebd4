"""Audit real models through `Project`, and check the verdicts against the truth.

Each job is a source and a target whose labels a simulated annotator knows. A project with the default settings gets
160 true classes, and then a default audit of 100. The items that it did not train on, with its two models' predictions,
then stand for the world: further audits draw new reserves from them, by group and with replacement. The advice on
stopping is tried on the same projects, from their first models.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from shoreup import Project
from shoreup.audit import (
    BLANK,
    SKIPPED,
    Comparison,
    Design,
    Draws,
    FiniteTest,
    Judgement,
    NewItemsTest,
    Standing,
    Trial,
    Verdict,
    advise,
    judge,
    need_for_gain,
    plan,
    stored,
)
from shoreup.audit.held_out import HeldOut
from shoreup.project import Question, Reply
from shoreup.readers import read_items

TAUGHT, BATCH, AUDITED = 160, 40, 100
REAL_GAIN = 0.05
LOOKS = (30, 100, 300)
RESERVES = (700, 5_000)
WEAK_CLASSES, ROUNDS, ROUND = 2, 12, 20
CALLED = (Verdict.IMPROVED, Verdict.HARMED)


@dataclass(frozen=True)
class World:
    y: np.ndarray
    before: np.ndarray
    after: np.ndarray
    groups: np.ndarray
    weights: np.ndarray  # the same throughout a group
    suspicion: np.ndarray  # (items, focus classes)
    focus: tuple[int, ...]
    n_classes: int

    def mixed(self, other: "World", share: float) -> "World":
        """A world in which each group comes from `other` with the chance `share`."""
        other = replace(other, groups=other.groups + self.groups.max() + 1, weights=other.weights * share)
        this = replace(self, weights=self.weights * (1 - share))
        fields = ("y", "before", "after", "groups", "weights", "suspicion")
        return replace(self, **{name: np.concatenate([getattr(this, name), getattr(other, name)]) for name in fields})

    def swapped(self) -> "World":
        return replace(self, before=self.after, after=self.before)

    def truth(self, metric: str, column: int) -> np.ndarray:
        """Before, after and the change."""
        weights, member, values = self.weights * (self.y != SKIPPED), self.y == column, []
        for predicted in (self.before, self.after):
            claimed = predicted == column
            out_of = {"precision": claimed, "recall": member, "f1": claimed / 2 + member / 2}[metric] @ weights
            values.append((member & claimed) @ weights / out_of if out_of else np.nan)
        return np.array([*values, values[1] - values[0]])

    def accuracy(self, scope: str) -> np.ndarray:
        weights = self.weights * (self.y != SKIPPED) * (~np.isin(self.y, self.focus) | (scope != "others"))
        models = Comparison(self.before, self.after, self.groups, self.focus)
        y, *predicted = (models.within(scope, classes) for classes in (self.y, self.before, self.after))
        before, after = (np.average(p == y, weights=weights) for p in predicted)
        return np.array([before, after, after - before])

    def gain_by_group(self, scope: str) -> float:
        """What the sequential test is about: each group counts once, and a skip is a tie."""
        models = Comparison(self.before, self.after, self.groups, self.focus)
        y, before, after = (models.within(scope, classes) for classes in (self.y, self.before, self.after))
        gains = (1.0 * (after == y) - (before == y)) * (self.y != SKIPPED)
        return np.average(gains, weights=self.weights / np.bincount(self.groups)[self.groups])

    def focused(self, n: int) -> "World":
        """With the n classes about which the models differ most as its focus."""
        differ = self.before != self.after
        counts = np.bincount(np.append(self.before[differ], self.after[differ]).clip(0), minlength=self.n_classes)
        focus = np.argsort(-counts, kind="stable")[:n]
        return replace(self, focus=tuple(focus.tolist()), suspicion=self.suspicion[:, focus])

    @cached_property
    def truths(self) -> dict[tuple[int, str], np.ndarray]:
        return {(c, m): self.truth(m, c) for c in range(self.n_classes) for m in ("precision", "recall", "f1")}

    def reserve(self, size: int, rng: np.random.Generator) -> tuple[Design, Draws, np.ndarray]:
        """Draw a reserve. Return its audit's design and draws, and its hidden labels."""
        counts, rows = np.bincount(self.groups), np.argsort(self.groups, kind="stable")
        chance = np.bincount(self.groups, self.weights) / counts
        chance /= chance.sum()
        drawn = rng.choice(len(counts), round(size / (chance @ counts)), p=chance)
        groups = np.repeat(np.arange(len(drawn)), counts[drawn])
        place = np.arange(len(groups)) - np.searchsorted(groups, groups)
        items = rows[(np.cumsum(counts) - counts)[drawn][groups] + place]
        comparison = Comparison(self.before[items], self.after[items], groups, self.focus)
        draws = Draws.of(np.arange(len(items)), groups, [rng.integers(2**31)])
        return plan(comparison, list(self.suspicion[items].T), draws), draws, self.y[items]

    def whole(self, rng: np.random.Generator) -> tuple[Design, Draws]:
        """The design and the draws of an audit of all its items, with no focus."""
        draws = Draws.of(np.arange(len(self.y)), self.groups, [rng.integers(2**31)])
        design = plan(Comparison(self.before, self.after, self.groups, ()), [], draws)
        return replace(design, lots=draws.of_item), draws


@dataclass(frozen=True)
class Run:
    gain: float  # of accuracy, on the items that were not trained on
    verdict: str | None
    pool: bool
    decided_at: int | None  # answers
    followed: tuple[str | None, int]  # the verdict after following the next steps, and the answers in all
    false: list[bool]  # for each made-up truth with no gain
    world: World
    stopping: list[tuple[int, list[float]]]  # for each weak class: when the advice stops, and the AP after each round


def run(source: Path, target: Path, seed: int, folder: Path) -> Run:
    project, labels = Project.create(folder, source, target, seed=seed), read_items(target).require_labels()

    def answer(questions: list[Question]) -> None:
        project.record(Reply(question.key, "label", str(labels[question.item.row])) for question in questions)

    for _ in range(TAUGHT // BATCH):
        answer(project.query(BATCH).questions)
    items, n_classes = project.target, len(project.classes)
    rows = np.setdiff1d(np.arange(len(items)), [event.row for event in project.answers()])
    held_out, y = HeldOut(items.views, items.index, rows), np.array(list(map(project.classes.index, labels)))
    (before, old), (after, new) = (
        held_out.predict(project.learner(at).predictor, range(n_classes)) for at in (0, None)
    )
    groups = np.unique(items.groups[rows], return_inverse=True)[1]
    world = World(y[rows], before, after, groups, np.ones(len(rows)), old + new, (), n_classes)
    present = {project.classes[column] for column in y[items.reserved]}
    weak = [str(row.name) for row in project.learner(0).diagnose() if row.name in present][:WEAK_CLASSES]
    stopping = [stopped(project, name, y) for name in weak]

    answer(questions := project.audit(AUDITED).questions)
    audit, (measured,) = stored.find(project.path, None), project.audits()
    said = [(question.item.row, y[question.item.row]) for question in questions]
    decided_at = next((n for n in range(len(said) + 1) if audit.standing(dict(said[:n])).decided), None)
    while (step := project.next_step()).kind in ("answer", "pool"):
        answer(
            project.audit(
                int(step.command[-1]) if "-n" in step.command else 30, pool=step.kind == "pool" or None
            ).questions
        )
    followed = project.audits()[-1].verdict, project.status().audit_answers
    false = [falsely_called(audit, np.random.default_rng([seed, n])) for n in range(100)]
    return Run(world.accuracy("all")[2], measured.verdict, audit.pool, decided_at, followed, false, world, stopping)


def stopped(project: Project, name: str, y: np.ndarray) -> tuple[int, list[float]]:
    """Ask yes or no about one class in every round, whatever the advice. The reserve is the test set."""
    learner, items, column = project.learner(0), project.target, project.classes.index(name)
    trials, ap = [], []
    for _ in range(ROUNDS):
        rows = learner.query(ROUND, name).indices
        member, predicted = y[rows] == column, HeldOut(items.views, items.index, rows).predict(learner.predictor)[0]
        trials.append(Trial(len(rows), int(member.sum()), int((member != (predicted == column)).sum())))
        learner.teach_binary(rows, name, member)
        reserve = HeldOut(items.views, items.index, np.flatnonzero(items.reserved))
        score = reserve.predict(learner.predictor, [column])[1][:, 0]
        ap.append(100 * average_precision_score(y[reserve.rows] == column, score))
    return next((done for done in range(1, ROUNDS) if not advise(name, trials[:done]).more), ROUNDS), ap


def stopping_against_a_fixed_round(found: list[tuple[int, list[float]]]) -> None:
    stops, ap = np.array([stop for stop, _ in found]), np.array([ap for _, ap in found])

    def compare(chosen: np.ndarray) -> tuple[float, float]:
        fixed = np.interp(stops[chosen].mean(), range(1, ROUNDS + 1), ap[chosen].mean(axis=0))
        return ap[chosen, stops[chosen] - 1].mean(), fixed

    draws = np.random.default_rng(0).integers(len(found), size=(1000, len(found)))
    low, high = np.percentile([np.subtract(*compare(draw)) for draw in draws], [5, 95])
    advised, fixed = compare(np.arange(len(found)))
    print(
        f"On {len(found)} weak classes the advice stops after {stops.mean():.1f} rounds, at an AP of {advised:.1f}. "
        f"A fixed round of that cost gives {fixed:.1f} (the advice leads by {low:+.1f} to {high:+.1f}, at 90%), "
        f"one round {ap[:, 0].mean():.1f}, and all {ROUNDS} rounds {ap[:, -1].mean():.1f}."
    )


def falsely_called(audit: stored.Audit, rng: np.random.Generator) -> bool:
    """A coin says which model is right in each group. A verdict at any look is one at the last, so all are answered."""
    models = audit.design.comparison
    labels = np.where(rng.random(len(models))[models.groups] < 0.5, models.before, models.after)
    if audit.pool:  # the claim is about these very items, so the models are made to tie on them
        differing = rng.permutation(np.flatnonzero(models.differs(models.scope)))
        labels[differing] = np.where(np.arange(len(differing)) % 2, models.before[differing], models.after[differing])
        labels[differing[: len(differing) % 2]] = SKIPPED
        labels[audit.tests()[models.scope].positions[-1]] = BLANK
    return audit.standing(dict(zip(audit.rows.tolist(), labels.tolist(), strict=True))).verdicts[models.scope] in CALLED


def through_project(jobs: list[list[Path]], seeds: int) -> list[World]:
    print(
        f"{'target':36}{'gain':>6}{'claim':>9}  {f'verdict at {AUDITED}':18}{'decided at':>10}   after the next steps"
    )
    runs = []
    for source, target in jobs:
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as folder:
                runs.append(done := run(source, target, seed, Path(folder)))
            name, claim = f"{target.parent.name}/{target.stem}"[-34:], "pool" if done.pool else "reserve"
            shown = f"{done.verdict!s:18}{done.decided_at!s:>10}   {done.followed[0]}, {done.followed[1]} answers"
            print(f"{name:36}{100 * done.gain:+6.1f}{claim:>9}  {shown}", flush=True)
    real = [done for done in runs if done.gain >= REAL_GAIN]
    called = sum(done.verdict == Verdict.IMPROVED for done in real)
    print(
        f"Of {len(real)} gains of {100 * REAL_GAIN:.0f} points or more, {called} were called within {AUDITED} answers."
    )
    false = [one for done in runs for one in done.false]
    print(f"With no gain, {np.mean(false):.1%} of {len(false):,} audits gave a false verdict at any look.")
    stopping_against_a_fixed_round([one for done in runs for one in done.stopping])
    return [done.world for done in runs]


def shuffled(world: World, rng: np.random.Generator) -> World:
    """The new model makes the same mistakes as the old, on other items of the same class."""
    after = world.before.copy()
    for column in np.unique(world.y):
        after[world.y == column] = rng.permutation(after[world.y == column])
    return replace(world, after=after)


def with_share(world: World, column: int, share: float) -> World:
    """Reweight the groups so that a class has about this share of the items."""
    inside = (np.bincount(world.groups, world.y == column) > 0)[world.groups]
    return replace(world, weights=np.where(inside, share / inside.sum(), (1 - share) / (~inside).sum()))


def hidden(world: World, rng: np.random.Generator) -> World:
    """Both models miss half of each focus class, and nothing marks the items that they miss."""
    missed, stand_in = np.isin(world.y, world.focus), rng.permutation(len(world.y))
    stand_in = np.resize(
        stand_in[~(np.isin(world.before, world.focus) | np.isin(world.after, world.focus))[stand_in]], len(missed)
    )
    like = np.where(missed, stand_in, np.arange(len(missed)))
    blind = replace(world, before=world.before[like], after=world.after[like], suspicion=world.suspicion[like])
    return world.mixed(blind, 0.5)


def skipping(world: World, rng: np.random.Generator) -> World:
    """The person skips a third of the items that the first model gets wrong."""
    return replace(world, y=np.where((world.before != world.y) & (rng.random(len(world.y)) < 1 / 3), SKIPPED, world.y))


SCENARIOS: dict[str, Callable[[World, np.random.Generator], World]] = {
    "as trained": lambda world, _: world,
    "harmed (models swapped)": lambda world, _: world.swapped(),
    "unchanged (swapped in half the groups)": lambda world, _: world.mixed(world.swapped(), 0.5),
    "unchanged (mistakes shuffled)": shuffled,
    "a focus class of 0.5%": lambda world, _: with_share(world, world.focus[0], 0.005),
    "both models blind to half": hidden,
    "hard items skipped": skipping,
}


def checks(world: World, findings: Judgement) -> Iterator[tuple[str, bool]]:
    """Whether each interval covers the truth, and whether each verdict is right."""
    rows = [("accuracy", change, world.accuracy(scope)) for scope, change in findings.accuracies.items()]
    for column, changes in findings.classes.items():
        for metric, change in changes.items():
            rows.append((metric if column in world.focus else "other classes", change, world.truths[column, metric]))
    for name, change, truth in rows:
        for interval, value in zip((change.before, change.after, change.change), truth, strict=True):
            if interval is not None and np.isfinite(value):
                part = "change" if interval is change.change and name in ("precision", "recall", "f1") else name
                yield part, interval.low - 0.001 <= value <= interval.high + 0.001
        if change.verdict in CALLED:
            yield "called", truth[2] * (1 if change.verdict == Verdict.IMPROVED else -1) > 1e-9
        elif change.verdict == Verdict.SAME:
            yield "same", abs(truth[2]) <= change.margin


def honesty(worlds: list[World], audits: int, rng: np.random.Generator) -> None:
    parts = ("main question", "precision", "recall", "f1", "change", "accuracy", "other classes")
    print(f"\nEach audit is read after {LOOKS} answers. Coverage at the worst of those, in %; that of the main")
    print("question at any number of answers. Then audits with any false verdict, and false 'no real change'.")
    print(f"{'':48}" + "".join(f"{name:>14}" for name in (*parts, "any false", "false same")))
    for name, plant in SCENARIOS.items():
        unchanged = name.startswith("unchanged")  # false verdicts are likeliest here, so these get more audits
        planted = [plant(world, rng) for world in worlds if world.focus or unchanged]
        results, false = defaultdict(list), np.zeros(audits * (8 if unchanged else 1), dtype=bool)
        for i in range(len(false)):
            world = planted[i % len(planted)]
            design, draws, y = world.reserve(rng.choice(RESERVES), rng)
            tests = {scope: NewItemsTest.of(design.comparison, scope, draws) for scope in design.comparison.tested}
            standing = Standing(design, tests, y)
            for scope, change in standing.changes.items():
                truth = world.gain_by_group(scope)
                false[i] |= (change.low > 0 and truth < 1e-9) or (change.high < 0 and truth > -1e-9)
                if scope == design.comparison.scope:
                    results["main question", 0].append(change.low <= truth <= change.high)
            for look, n in enumerate(LOOKS):
                for part, right in checks(world, judge(design.sample(y[design.order[:n]]), standing.class_risk)):
                    results[part, look].append(right)
                    false[i] |= part == "called" and not right
        row = [min(np.mean(found) for (of, _), found in results.items() if of == part) for part in parts]
        same = [right for look in range(len(LOOKS)) for right in results["same", look]]
        row += [false.mean(), same.count(False) / max(len(same), 1)]
        print(f"{name:42}{len(false):6}" + "".join(f"{100 * value:14.1f}" for value in row), flush=True)


def power(worlds: list[World], audits: int, rng: np.random.Generator) -> None:
    """The share of real gains that are called, with less luck in it than one audit of each model has."""
    called = []
    for world in (world for world in worlds if world.accuracy("all")[2] >= REAL_GAIN):
        for _ in range(audits):
            design, draws, y = replace(world, suspicion=world.suspicion[:, :0]).reserve(len(world.y) // 5, rng)
            tests = {"all": NewItemsTest.of(design.comparison, "all", draws)}
            if need_for_gain(tests["all"]).items:
                design, draws = world.whole(rng)
                y, tests = world.y, {"all": FiniteTest.of(design.comparison, "all", draws, world.y < -1)}
            asked = Standing(design, tests, np.full(len(y), BLANK)).queue[:AUDITED]
            labels = np.where(np.isin(np.arange(len(y)), asked), y, BLANK)
            called.append(Standing(design, tests, labels).verdicts["all"] == Verdict.IMPROVED)
    print(f"In {len(called):,} more audits of those gains, {np.mean(called):.1%} were called within {AUDITED} answers.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", nargs=2, type=Path, action="append", required=True, metavar=("SOURCE", "TARGET"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--audits", type=int, default=54, help="for each scenario; 8 times as many with no true change")
    args, rng = parser.parse_args(), np.random.default_rng(0)
    worlds = through_project(args.job, args.seeds)
    power(worlds, 30, rng)
    honesty([world.focused(n) for world in worlds for n in (0, 1, 3)], args.audits, rng)


if __name__ == "__main__":
    main()
