"""Print the README's headline and the whole-model tables of docs/results.md.

    python benchmarks/results.py DATA OUT [JOB ...] [--cache FOLDER] [--resume] [--jobs N]

This is `shoreup bench --retraining` on the public data that docs/results.md lays out in DATA. A job whose files are
missing is left out. OUT keeps the embeddings and the rivals' curves, so a second run repeats only shoreup's side.
After a change to an encoder or a rival, delete OUT/runs.jsonl.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from sklearn.metrics import f1_score

from shoreup.bench import Task, figures, run_units
from shoreup.bench.features import digest
from shoreup.bench.results import curves, with_spread, write_csv
from shoreup.bench.retraining import OURS, Run, Side, plan, predict, prepare
from shoreup.bench.rivals import BY_MARGIN
from shoreup.bench.runner import on_this_machine
from shoreup.bench.savings import Saving, learning_curves
from shoreup.bench.tables import ResultTable

SEEDS, CALIBRATION_BINS = 3, 10
OFFICE, SIGNS = "embeddings/office31-dinov2s-{}.npz", "embeddings/signs-resnet50-{}.npz"
SHIFTED = {  # kind, title, source and target
    "bank": ("tables", "Bank marketing, 2008 to 2009–10", "bank/source.csv", "bank/target.csv"),
    "forest": ("tables", "Forest cover, a new area", "forest/source.csv", "forest/target.csv"),
    "gas": ("tables", "Gas sensors, batch 1 to 3", "gas/batch1.csv", "gas/batch3.csv"),
    "gestures": ("tables", "Hand gestures, new people", "gestures/source.csv", "gestures/target.csv"),
    "igbo": ("texts", "News topics, English to Igbo", "igbo/source.csv", "igbo/target.csv"),
    "intents": ("texts", "Intents, CLINC150 to HWU64", "intents/source.csv", "intents/target.csv"),
    "moroccan": ("texts", "Banking77, English to Moroccan", "banking77/english.csv", "banking77/moroccan.csv"),
    "aerial": ("images", "Aerial photographs, wider scales", "aerial/source", "aerial/target"),
    "kannada": ("images", "Kannada digits, new writers", "kannada/source", "kannada/target"),
    "office": ("images", "Office-31, DSLR to Amazon (DINOv2)", OFFICE.format("dslr"), OFFICE.format("amazon")),
    "signs": ("images", "German to Belgian signs (ResNet-50)", SIGNS.format("germany"), SIGNS.format("belgium")),
}
UNSHIFTED = {  # a title, and the table that is split into a source and a target
    "same-bank": ("No shift: bank marketing", "bank/source.csv"),
    "same-bands": ("No shift: bands of one column", None),
}
ONLY_IF_NAMED = {"aerial", "kannada"}  # thousands of images are slow to embed on a CPU
SOURCE_ROWS = {"moroccan": 3000}  # a uniform sample: the rivals refit 77 classes on it in every round


def task_of(name: str, data: Path, out: Path) -> Task | None:
    if name in SHIFTED:
        paths = [data / path for path in SHIFTED[name][2:]]
        return Task(name, *paths) if all(map(Path.exists, paths)) else None
    if (table := UNSHIFTED[name][1]) and not (data / table).exists():
        return None
    header, *lines = (data / table).read_text(encoding="utf-8").splitlines() if table else bands()
    lines, paths = np.random.default_rng(0).permutation(lines), [out / f"{name}-{s}.csv" for s in ("source", "target")]
    for path, part in zip(paths, np.split(lines, [len(lines) // 3]), strict=True):
        path.write_text("\n".join([header, *part]), encoding="utf-8")
    return Task(name, *paths)


def bands() -> list[str]:
    """Five classes are intervals of one column, beside four columns of noise. Trees are all but perfect here."""
    X = np.random.default_rng(0).normal(size=(4500, 5)).round(4)
    y = np.digitize(X[:, 0], [-1, -0.3, 0.3, 1])
    return ["x0,x1,x2,x3,x4,label", *(",".join(map(str, [*x, label])) for x, label in zip(X, y, strict=True))]


class CheckedRun(Run):
    """shoreup's run, with the errors of its own estimates beside the scores."""

    def run(self) -> list[dict]:
        problem, rows = self.problem(), []
        y_pool, y_test = (self.data.target.y[side] for side in self.split())
        for number, learner in enumerate(self.learners(problem)):
            predicted, proba = predict(learner, problem.test)
            right = np.array(learner.predictor.classes)[proba.argmax(axis=1)] == y_test
            rows.append(self.row(number, predicted) | {"calibration": calibration_error(proba.max(axis=1), right)})
            if number == 0:
                expected = {row.name: row.expected_f1 for row in learner.diagnose() if row.name in y_pool}
                said = predict(learner, problem.pool)[0]
                true = f1_score(y_pool, said, labels=list(expected), average=None, zero_division=0)
                rows[0]["diagnosis"] = 100 * float(np.abs(true - list(expected.values())).mean())
        return rows


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    bins = np.array_split((confidence - right)[np.argsort(confidence)], CALIBRATION_BINS)
    return 100 * float(sum(abs(gaps.sum()) for gaps in bins)) / len(right)


def measure(task: Task, options: argparse.Namespace) -> list[dict]:
    data = prepare(task, None, options.cache or options.out / "embeddings")
    if task.name in SOURCE_ROWS:
        rows = np.sort(np.random.default_rng(0).permutation(len(data.source.y))[: SOURCE_ROWS[task.name]])
        data = replace(data, source=Side(data.source.take(rows), data.source.y[rows], data.source.groups[rows]))
    runs = plan(replace(data, origin=digest(task.name, data.source.y.tolist(), data.target.y.tolist())), SEEDS)
    ours = [CheckedRun(**vars(run)) for run in runs if run.model == OURS]
    rivals = [run for run in runs if run.rule == BY_MARGIN or run.model == "logistic regression"]
    execute = on_this_machine(options.jobs)
    return run_units(ours, options.out, execute, again=not options.resume) + run_units(rivals, options.out, execute)


@dataclass(frozen=True)
class Result:
    title: str
    saving: Saving
    scores: list[float]  # shoreup's and the best rival's, after 0, 1 and all rounds
    checks: list[float]  # the largest drop, the calibration error, the diagnosis error

    @classmethod
    def of(cls, title: str, rows: list[dict]) -> "Result":
        ours, *rivals = learning_curves(rows)
        saving = Saving.of(ours, *rivals)
        best = next(rival for rival in rivals if rival.method == saving.rival)
        own = [curve.rows for curve in curves(rows) if curve["model"] == OURS]
        checks = [
            float((ours.scores[:, :1] - ours.scores).max()),
            fmean(run[len(run) // 2]["calibration"] for run in own),
            fmean(run[0]["diagnosis"] for run in own),
        ]
        return cls(title, saving, [curve.mean[i] for i in (0, 1, -1) for curve in (ours, best)], checks)

    @property
    def lead(self) -> float:
        return float(self.saving.lead.mean())


def numbers(*values: float) -> list[str]:
    return [f"{value:z.1f}" for value in values]


def headline(shifted: dict[str, Result]) -> ResultTable:
    kinds = defaultdict(list)
    for name, result in shifted.items():
        kinds[SHIFTED[name][0]].append(result)

    def span(values: list[float]) -> str:
        return " to ".join(numbers(min(values), max(values)))

    rows = [
        [f"{len(own)} of {kind}", span([r.saving.ratio for r in own]), span([r.lead for r in own])]
        for kind, own in kinds.items()
    ]
    mean = geometric_mean(result.saving.ratio for result in shifted.values())
    worst = min(shifted.values(), key=lambda result: result.saving.ratio)
    note = f"The geometric mean is {mean:.1f}. The worst job is {worst.title}, at {worst.saving.ratio:.1f}."
    return ResultTable("The headline", ["Shifted jobs", "Times fewer labels", "Lead in macro F1"], rows, note)


def tables(results: dict[str, Result]) -> list[ResultTable]:
    scores, checks = [], []
    for name, r in results.items():
        saving = numbers(r.saving.ratio) if name in SHIFTED else [""]
        scores.append([r.title, r.saving.rival, *numbers(*r.scores), with_spread(r.saving.lead), *saving])
        checks.append([r.title, *numbers(*r.checks)])
    if shifted := {name: result for name, result in results.items() if name in SHIFTED}:
        means = np.mean([[*r.scores, r.lead] for r in shifted.values()], axis=0)
        saving = geometric_mean(r.saving.ratio for r in shifted.values())
        scores.insert(len(shifted), ["**Shifted, mean**", "", *numbers(*means, saving)])
        checks.insert(len(shifted), ["**Shifted, mean**", *numbers(*np.mean([r.checks for r in shifted.values()], 0))])
    columns = [f"{who} {labels}" for labels in (0, 40, 400) for who in ("F1", "Rival")]
    return [
        ResultTable("The whole model", ["Job", "Best rival", *columns, "Lead", "Saving"], scores, ""),
        ResultTable("Drops and estimates", ["Job", "Largest drop", "Calibration", "Diagnosis"], checks, ""),
        *([headline(shifted)] if shifted else []),
    ]


def main() -> None:
    known = [*SHIFTED, *UNSHIFTED]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    usual = [name for name in known if name not in ONLY_IF_NAMED]
    parser.add_argument("names", nargs="*", metavar="job", default=usual, help=", ".join(known))
    parser.add_argument("--cache", type=Path, help="a cache of embeddings, in place of OUT/embeddings")
    parser.add_argument("--resume", action="store_true", help="keep shoreup's finished runs too")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default one for each core")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no job {', '.join(unknown)}. Choose among {', '.join(known)}")
    options.out.mkdir(parents=True, exist_ok=True)
    results = {}
    for name in sorted(options.names, key=known.index):
        task = task_of(name, options.data, options.out)
        print(name if task else f"{name}: left out, as its files are not in {options.data}", file=sys.stderr)
        if task:
            title = SHIFTED[name][1] if name in SHIFTED else UNSHIFTED[name][0]
            results[name] = Result.of(title, rows := measure(task, options))
            write_csv(options.out / f"{name}.csv", rows)
            figures.save(figures.retraining, rows, title, [options.out / f"{name}.png"])
    print("\n".join(table.markdown() for table in tables(results)))


if __name__ == "__main__":
    main()
