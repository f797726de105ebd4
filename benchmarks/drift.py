"""False alarms and power of `shoreup check` on real targets.

Half of a target's groups make a project, which gets 160 true classes and is exported. The other half is fresh data.
Drift is planted in it, and the source stands for data of another kind. With --frames, the tables that
`drift_nannyml.py` reads are written too.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from shoreup import Project, drift
from shoreup.dataset.inputs import Input
from shoreup.project import Reply
from shoreup.readers import Items, read_items
from shoreup.serving import Export

TAUGHT, BATCH = 160, 40
SIZES, PLANTED_SIZES, DRAWS = (100, 500), (500, 2500), 10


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
    rng, whole, found = np.random.default_rng(seed), read_items(path), defaultdict(list)
    target = draw(whole, len(whole) // 2, rng)
    fresh = whole[np.flatnonzero(~np.isin(list(whole.ids), list(target.ids)))]
    project = Project.create(folder / "project", source, write(target, folder / "target"), seed=seed)
    for _ in range(TAUGHT // BATCH):
        project.record(Reply(q.key, "label", str(target.labels[q.item.row])) for q in project.query(BATCH).questions)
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
    found["source"].append(drift.check(export, Input(sets["source"])).drift)
    found["predict warns of fresh"].append(bool(drift.foreign_note(export, Input(fresh))))
    found["predict warns of source"].append(bool(drift.foreign_note(export, Input(sets["source"]))))

    if frames and whole.kind == "table":
        sets["reserve"] = target[np.flatnonzero(project.target.reserved)]
        for kind, items in sets.items():
            predicted = export.predict_all(Input(items))
            with (frames / f"{path.parent.name}-{seed}-{kind}.csv").open("w", newline="") as file:
                rows = zip(items.labels, predicted.labels, *predicted.proba.T, strict=True)
                csv.writer(file).writerows([["true", "predicted", *export.classes], *rows])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", nargs=2, type=Path, action="append", required=True, metavar=("SOURCE", "TARGET"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--frames", type=Path, help="a folder for the predictions on tables")
    args = parser.parse_args()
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
