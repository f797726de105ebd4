"""Does the advice on stopping spend labels better than stopping every class at one fixed round?

Each weak class of each run gets 20 rounds of yes/no answers. A rule picks the round at which each would have stopped,
and is compared with the fixed round, interpolated, that costs the same number of labels in all.
"""

import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
import shifts
from sklearn.metrics import average_precision_score

from shoreup.audit import Trial, advise

ROUNDS = 20
GAIN = np.array([0, 1, -1])  # of the three figures that `compare` gives


@dataclass(frozen=True)
class Trace:
    task: str
    batch: int
    ap: np.ndarray  # on the test set, after 0 to ROUNDS rounds
    trials: list[Trial]
    losses: list[float]  # the paper's validation loss after each round: on all the answers so far


def trace(run: shifts.Run, name: str) -> Trace:
    learner = copy.deepcopy(run.learner)
    column, trials, losses = learner.classes.index(name), [], []

    def test() -> float:
        proba = learner.predictor.predict({"features": run.X_test})[1]
        return 100 * average_precision_score(run.y_test == name, proba[:, column])

    ap = [test()]
    for _ in range(ROUNDS):
        rows = learner.query(run.batch, name).indices
        member, predicted = run.y_pool[rows] == name, learner.model.predict(run.X_pool[rows]) == name
        trials.append(Trial(len(rows), int(member.sum()), int((member != predicted).sum())))
        learner.teach_binary(rows, name, member)
        p = learner.proba(asked := learner.answers.rows)[:, column]
        losses.append(-np.log(np.where(run.y_pool[asked] == name, p, 1 - p).clip(1e-12)).mean())
        ap.append(test())
    return Trace(run.task, run.batch, np.array(ap), trials, losses)


def by_advice(trace: Trace) -> int:
    return next((done for done in range(1, ROUNDS) if not advise("", trace.trials[:done]).more), ROUNDS)


def by_loss(trace: Trace, patience: int) -> int:
    """Stop once the loss has not reached a new low for some rounds."""
    return next((done for done in range(1, ROUNDS) if np.argmin(trace.losses[:done]) < done - patience), ROUNDS)


def compare(traces: list[Trace], stops: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Over the chosen traces: the mean stopping round, the AP there, and the AP of the fixed round."""
    traces, stops = [traces[i] for i in chosen], stops[chosen]
    fixed = np.average(stops, weights=[trace.batch for trace in traces])
    ap = np.mean([trace.ap[stop] for trace, stop in zip(traces, stops, strict=True)])
    return np.array([fixed, ap, np.interp(fixed, range(ROUNDS + 1), np.mean([t.ap for t in traces], axis=0))])


def table(traces: list[Trace]) -> None:
    rules = {"advice": by_advice} | {f"validation loss, patience {n}": partial(by_loss, patience=n) for n in (1, 3, 5)}
    tasks = [
        np.flatnonzero([trace.task == task for trace in traces]) for task in sorted({trace.task for trace in traces})
    ]
    draws = np.random.default_rng(0).integers(len(traces), size=(500, len(traces)))
    print(f"{len(traces)} classes. AP after all {ROUNDS} rounds: {np.mean([t.ap[-1] for t in traces]):.2f}")
    print(f"{'rule':30}{'round':>7}{'AP':>7}{'fixed':>7}{'gain':>7}{'90% interval':>16}{'gain within tasks':>19}")
    for name, rule in rules.items():
        stops = np.array(list(map(rule, traces)))
        stop, ap, fixed = compare(traces, stops, np.arange(len(traces)))
        low, high = np.percentile([compare(traces, stops, draw) @ GAIN for draw in draws], [5, 95])
        interval, within = (
            f"{low:+.2f} to {high:+.2f}",
            np.mean([compare(traces, stops, task) @ GAIN for task in tasks]),
        )
        print(f"{name:30}{stop:7.1f}{ap:7.2f}{fixed:7.2f}{ap - fixed:+7.2f}{interval:>16}{within:+19.2f}")


def main() -> None:
    parser = shifts.parser(__doc__)
    parser.add_argument("--splits", type=int, help="of each task; by default all")
    args = parser.parse_args()
    table([trace(run, name) for run in shifts.runs(args.embeddings, args.tasks, args.splits) for name in run.weak])


if __name__ == "__main__":
    main()
