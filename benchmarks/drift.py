"""False alarms and power of `shoreup check` on real targets, and a project that carries on into a second period.

Half of a target's groups make a project, which gets 160 true classes and is exported. The other half is fresh data.
With --job, drift is planted in that, and the source stands for data of another kind; --frames writes the tables that
`drift_nannyml.py` reads. With --periods, half of a second target is added, and compared with a new project on it.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from shoreup import Project, drift
from shoreup.dataset.inputs import Input
from shoreup.project import Reply
from shoreup.readers import Items, read_items
from shoreup.serving import Export

TAUGHT, BATCH = 160, 40
SIZES, PLANTED_SIZES, DRAWS = (100, 500), (500, 2500), 8
LATER_ANSWERS = (0, 10, 20, 40, 80, 160)


def write(items: Items, path: Path) -> Path:
    groups = {} if items.groups is None else {"group": items.groups}
    if items.kind == "embeddings":
        np.savez(path := path.with_suffix(".npz"), X=items.content[:], id=list(items.ids), **groups)
        return path
    with (path := path.with_suffix(".csv")).open("w", newline="") as file:
        rows = zip(items.ids, *groups.values(), *items.content.T, strict=True)
        csv.writer(file).writerows([["id", *groups, *items.features], *rows])
    return path


def draw(items: Items, size: int, rng: np.random.Generator) -> Items:
    """Whole groups, up to about so many items."""
    groups = np.arange(len(items)) if items.groups is None else np.unique(items.groups, return_inverse=True)[1]
    turn = rng.permutation(groups.max() + 1)[groups]
    return items[np.flatnonzero(turn <= np.sort(turn)[min(size, len(items)) - 1])]


def halves(path: Path, rng: np.random.Generator) -> tuple[Items, Items]:
    whole = read_items(path)
    first = draw(whole, len(whole) // 2, rng)
    return first, whole[np.flatnonzero(~np.isin(list(whole.ids), list(first.ids)))]


def teach(project: Project, n: int, *known: Items) -> None:
    labels = {id_: str(label) for items in known for id_, label in zip(items.ids, items.labels, strict=True)}
    for done in range(0, n, BATCH):
        project.record(Reply(q.key, "label", labels[q.id]) for q in project.query(min(BATCH, n - done)).questions)


def numeric(items: Items) -> list[int]:
    """The columns of numbers that have many values."""

    def is_numeric(cells: np.ndarray) -> bool:
        return len(set(cells.tolist())) > 20 and all(cell.lstrip("-")[:1].isdigit() for cell in cells.tolist())

    return [j for j, cells in enumerate(items.content.T) if items.kind != "table" or is_numeric(cells)]


def with_numbers(items: Items, columns: list[int], values: np.ndarray) -> Items:
    content = np.array(items.content)
    content[:, columns] = values.round(4).astype(str) if items.kind == "table" else values
    return replace(items, content=content, spellings={})


def planted(items: Items, rng: np.random.Generator) -> Iterator[tuple[str, Items, str]]:
    """Each kind of drift, the items that have it, and the class or column at fault."""
    columns = numeric(items)
    X, name = items.content[:, columns].astype(float), str(rng.choice(items.labels))
    step = rng.choice([-1, 1], len(columns)) * X.std(axis=0)
    yield "one class moves", with_numbers(items, columns, X + np.outer(items.labels == name, step)), name
    if items.kind == "table":
        j = rng.integers(len(columns))
        yield "another unit", with_numbers(items, [columns[j]], 2.54 * X[:, [j]]), items.features[columns[j]]


def run(source: Path, path: Path, seed: int, folder: Path, frames: Path | None) -> dict[str, list[float]]:
    rng, found = np.random.default_rng(seed), defaultdict(list)
    target, fresh = halves(path, rng)
    project = Project.create(folder / "project", source, write(target, folder / "target"), seed=seed)
    teach(project, TAUGHT, target)
    project.export(folder / "model")
    export = Export.load(folder / "model")

    for size in SIZES:
        for _ in range(DRAWS):
            found[f"false alarm, {size}"].append(drift.check(export, Input(draw(fresh, size, rng))).drift)
    found["false alarm, all"].append(drift.check(export, Input(fresh)).drift)
    sets = {"fresh": fresh, "source": draw(read_items(source), 2000, rng)}
    for size in PLANTED_SIZES * 4:
        for kind, items, fault in planted(draw(fresh, size, rng), rng):
            checked, sets[kind] = drift.check(export, Input(items)), items
            named = checked.classes if kind == "one class moves" else checked.columns
            found[f"{kind}, {size}"].append(checked.drift)
            found[f"{kind}, {size}: named"].append(fault in [row.name for row in named])
            if kind == "one class moves":
                found["examples that are of that class"] += list(
                    items.labels[np.isin(list(items.ids), checked.examples)] == fault
                )
    found["source"].append(drift.check(export, Input(sets["source"])).drift)
    found["predict warns of fresh"].append(bool(drift.foreign_note(export, Input(fresh))))
    found["predict warns of source"].append(bool(drift.foreign_note(export, Input(sets["source"]))))

    if frames and target.kind == "table":
        sets["reserve"] = target[np.flatnonzero(project.target.reserved)]
        for kind, items in sets.items():
            predicted = export.predict_all(Input(items))
            with (frames / f"{path.parent.name}-{seed}-{kind}.csv").open("w", newline="") as file:
                rows = zip(items.labels, predicted.labels, *predicted.proba.T, strict=True)
                csv.writer(file).writerows([["true", "predicted", *export.classes], *rows])
    return found


def f1_of(project: Project, fresh: Items, period: int | None = None) -> tuple[float, float]:
    """The macro F1 on the classes that the items hold: the true one, and the one that the diagnosis expects."""
    model, names = project.model, np.unique(fresh.labels)
    predicted = Export(model.predictor, model.encoders).predict_all(Input(fresh)).labels.astype(str)
    expected = [row.expected_f1 for row in project.diagnose(period) if row.name in names]
    return f1_score(fresh.labels, predicted, labels=names, average="macro"), float(np.mean(expected))


def carry_on(source: Path, first: Path, second: Path, seed: int, folder: Path) -> dict[str, list[tuple[float, float]]]:
    rng, found = np.random.default_rng(seed), defaultdict(list)
    (earlier, fresh_earlier), (later, fresh) = halves(first, rng), halves(second, rng)
    old = Project.create(folder / "old", source, write(earlier, folder / "first"), seed=seed)
    new = Project.create(folder / "new", source, path := write(later, folder / "second"), seed=seed)
    teach(old, TAUGHT, earlier)
    found["first period, before the add"].append(f1_of(old, fresh_earlier))
    old.add(path)
    for more in np.diff([0, *LATER_ANSWERS]).tolist():
        for name, project in {"carrying on": old, "a new project": new}.items():
            teach(project, more, earlier, later)
            found[name].append(f1_of(project, fresh))
    found["first period, at the end"].append(f1_of(old, fresh_earlier, 1))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", nargs=2, type=Path, action="append", default=[], metavar=("SOURCE", "TARGET"))
    parser.add_argument(
        "--periods", nargs=3, type=Path, action="append", default=[], metavar=("SOURCE", "FIRST", "SECOND")
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--frames", type=Path, help="a folder for the predictions on tables")
    args = parser.parse_args()
    for paths in args.periods:
        runs = []
        for seed in range(args.seeds):
            with tempfile.TemporaryDirectory() as folder:
                runs.append(carry_on(*paths, seed, Path(folder)))
        print(f"{paths[-1]}: macro F1 (and as expected) after {LATER_ANSWERS} answers in the second period")
        for name in runs[0]:
            means = 100 * np.mean([one[name] for one in runs], axis=0)
            print(f"  {name:32}" + "".join(f"{true:7.1f} ({expected:3.0f})" for true, expected in means), flush=True)
    for source, target in args.job:
        found = defaultdict(list)
        for seed in range(args.seeds):
            with tempfile.TemporaryDirectory() as folder:
                for name, values in run(source, target, seed, Path(folder), args.frames).items():
                    found[name] += values
        print(target)
        for name, values in found.items():
            print(f"  {name:40}{100 * np.mean(values):6.1f}% of {len(values)}", flush=True)


if __name__ == "__main__":
    main()
