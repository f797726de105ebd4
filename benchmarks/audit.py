"""Simulate audits on real shifts, and check them against the truth.

The test set of a shift, with two real models' predictions, stands for the world. Each audit draws a new reserve from
it, by group and with replacement, so the world's own precision and recall are the truth for new items.
"""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shifts

from shoreup.audit import SKIPPED, Comparison, Design, Findings, Sample, Verdict, judge, plan
from shoreup.audit.verdicts import focus_bar, judge_class

ROUNDS = 5
LOOKS = (30, 60, 100, 150, 200, 300, 450, 600)
RESERVES = (700, 5_000)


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
        inside = np.isin(self.y, self.focus)
        weights = self.weights * (self.y != SKIPPED) * {"focus": inside, "others": ~inside, "all": 1}[scope]
        before, after = (np.average(p == self.y, weights=weights) for p in (self.before, self.after))
        return np.array([before, after, after - before])

    @cached_property
    def truths(self) -> dict[tuple[int, str], np.ndarray]:
        return {(c, m): self.truth(m, c) for c in range(self.n_classes) for m in ("precision", "recall", "f1")}

    def reserve(self, size: int, rng: np.random.Generator) -> tuple[Design, np.ndarray]:
        """Draw a reserve. Return its audit's design, and its hidden labels."""
        counts, rows = np.bincount(self.groups), np.argsort(self.groups, kind="stable")
        chance = np.bincount(self.groups, self.weights) / counts
        chance /= chance.sum()
        drawn = rng.choice(len(counts), round(size / (chance @ counts)), p=chance)
        groups = np.repeat(np.arange(len(drawn)), counts[drawn])
        place = np.arange(len(groups)) - np.searchsorted(groups, groups)
        items = rows[(np.cumsum(counts) - counts)[drawn][groups] + place]
        comparison = Comparison(self.before[items], self.after[items], groups, self.focus)
        return plan(comparison, list(self.suspicion[items].T), int(rng.integers(2**31))), self.y[items]


def taught(run: shifts.Run, focus: list[str], full_labels: bool = False) -> World:
    """The world after some rounds of questions about the focus classes."""
    learner = copy.deepcopy(run.learner)
    for _ in range(ROUNDS):
        batch = learner.query(run.batch * len(focus), focus)
        if full_labels:
            learner.teach(batch.indices, run.y_pool[batch.indices])
        else:
            learner.teach_binary(batch.indices, batch.classes, run.y_pool[batch.indices] == batch.classes)
    (first, before), (last, after) = (one.predictor.predict({"features": run.X_test}) for one in (run.learner, learner))
    y, columns = np.array([learner.classes.index(name) for name in run.y_test]), [*map(learner.classes.index, focus)]
    suspicion, weights = (before + after)[:, columns], np.ones(len(y))
    return World(y, first, last, run.test_groups, weights, suspicion, (*columns,), before.shape[1])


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


def checks(world: World, findings: Findings) -> Iterator[tuple[str, bool]]:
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
        if change.verdict in (Verdict.IMPROVED, Verdict.HARMED):
            yield "called", truth[2] * (1 if change.verdict == Verdict.IMPROVED else -1) > 1e-9
        elif change.verdict == Verdict.SAME:
            yield "same", abs(truth[2]) <= change.margin


def honesty(worlds: list[World], audits: int, rng: np.random.Generator) -> None:
    parts = ("precision", "recall", "f1", "change", "accuracy", "other classes")
    print(f"{audits} audits a row, each read after {LOOKS} answers. Coverage at the worst of those, in %;")
    print(
        "audits with a false 'improved' or 'harmed' at 300 answers, and at any look; false 'no real change' verdicts."
    )
    print(f"{'':40}" + "".join(f"{name:>14}" for name in (*parts, "false at 300", "at any look", "false same")))
    for name, plant in SCENARIOS.items():
        planted = [plant(world, rng) for world in worlds]
        results, false = defaultdict(list), np.zeros((audits, len(LOOKS)), dtype=bool)
        for i in range(audits):
            world = planted[i % len(planted)]
            design, y = world.reserve(rng.choice(RESERVES), rng)
            for look, n in enumerate(LOOKS):
                for part, right in checks(world, judge(design.sample(y[design.order[:n]]))):
                    results[part, look].append(right)
                    false[i, look] |= part == "called" and not right
        row = [min(np.mean(results[part, look]) for look in range(len(LOOKS))) for part in parts]
        same = [right for look in range(len(LOOKS)) for right in results["same", look]]
        row += [false[:, LOOKS.index(300)].mean(), false.any(axis=1).mean(), same.count(False) / max(len(same), 1)]
        print(f"{name:40}" + "".join(f"{100 * value:14.1f}" for value in row), flush=True)


def gain_of_twenty(world: World, column: int) -> World | None:
    """Make a class 3% of the world, and undo the training in as many groups as leaves it 20 points of recall."""
    world = with_share(world, column, 0.03)
    gain = world.truth("recall", column)[2]
    return replace(world, after=world.before).mixed(world, 0.2 / gain) if gain >= 0.2 else None


def uniform(design: Design, y: np.ndarray, n: int, rng: np.random.Generator) -> Sample:
    positions = rng.choice(len(y), n, replace=False)
    return Sample(design.comparison, positions, y[positions], np.full(len(y), n / len(y)))


def power(worlds: list[World], audits: int, rng: np.random.Generator) -> None:
    print(f"\nA gain of 20 points of recall on a class of 3%, with a reserve of 5,000. {audits} audits a row.")
    print(f"{'focus classes':14}{'sample':>14}{'improved %':>12}{'width':>8}")
    for n_focus in sorted({len(world.focus) for world in worlds}):
        cases = [(gain_of_twenty(w, c), c) for w in worlds if len(w.focus) == n_focus for c in w.focus]
        planted, results = [(world, column) for world, column in cases if world], defaultdict(list)
        for i in range(audits):
            world, column = planted[i % len(planted)]
            design, y = world.reserve(5_000, rng)
            samples = {"audit, 300": design.sample(y[design.order[:300]])}
            samples |= {f"uniform, {n}": uniform(design, y, n, rng) for n in (300, 1200)}
            for name, sample in samples.items():
                recall = judge_class(sample, column, focus_bar(n_focus))["recall"]
                assert recall.change is not None
                results[name].append([recall.verdict == Verdict.IMPROVED, recall.change.high - recall.change.low])
        for name, rows in results.items():
            improved, width = np.mean(rows, axis=0)
            print(f"{n_focus:<14}{name:>14}{100 * improved:12.1f}{100 * width:8.1f}", flush=True)


def main() -> None:
    parser = shifts.parser(__doc__)
    parser.add_argument("--audits", type=int, default=176, help="for each scenario")
    args, rng = parser.parse_args(), np.random.default_rng(0)
    worlds, fully_labelled = [], []
    for run in shifts.runs(args.embeddings, args.tasks, each=1):
        worlds += [
            taught(run, focus) for focus in (*([name] for name in run.weak), run.weak[:3], run.weak[3:], run.weak)
        ]
        fully_labelled += [taught(run, focus, full_labels=True) for focus in (run.weak[:2], run.weak[2:])]
    honesty(worlds + fully_labelled, args.audits, rng)
    power(worlds, 1000, rng)


if __name__ == "__main__":
    main()
