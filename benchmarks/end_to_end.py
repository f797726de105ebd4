"""From raw files to an exported model by the commands alone, with F1 before and after on held-out items.

    python benchmarks/end_to_end.py DATA WORK [signs] [banking] [gas]

DATA holds signs.tar, banking77/ and gas/. Whole groups of each target, 40% of them, never enter the project. The
three classes that `diagnose` puts first get 5 batches of 35 yes/no questions, answered from the data's own labels.
Embeddings are cached in WORK, so a second run takes seconds.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

HELD_OUT_SHARE = 0.4
FOCUS_CLASSES, BATCHES, BATCH_SIZE = 3, 5, 35


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path
    held_out: Path
    truth: dict[str, str]
    options: tuple[str, ...] = ()


def shoreup(*words: object) -> str:
    command = [sys.executable, "-m", "shoreup", *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path: Path, rows: list[dict[str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def held_out(groups: list[str]) -> list[bool]:
    names, numbers = np.unique(groups, return_inverse=True)
    return (np.random.default_rng(0).permutation(len(names)) < HELD_OUT_SHARE * len(names))[numbers].tolist()


def signs(data: Path, work: Path) -> Task:
    if not (work / "signs").exists():
        with tarfile.open(data / "signs.tar") as archive:
            archive.extractall(work, filter="data")
    belgium = work / "signs" / "belgium"
    files = sorted(belgium.glob("*/*.jpg"))
    for file, out in zip(files, held_out([file.name.rpartition("_")[0] for file in files]), strict=True):
        copy = work / ("held-out" if out else "target") / file.relative_to(belgium)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    truth = {file.relative_to(belgium).as_posix(): file.parent.name for file in files}
    return Task(work / "signs" / "germany", work / "target", work / "held-out", truth, ("--group-pattern", "(.*)_"))


def table_task(source: Path, target: Path, work: Path, group_by: str) -> Task:
    rows = read_csv(target)
    truth = {row["id"]: row.pop("label") for row in rows}
    out = held_out([row[group_by] for row in rows])
    write_csv(work / "target.csv", [row for row, held in zip(rows, out, strict=True) if not held])
    write_csv(work / "held-out.csv", [row for row, held in zip(rows, out, strict=True) if held])
    return Task(source, work / "target.csv", work / "held-out.csv", truth)


TASKS: dict[str, Callable[[Path, Path], Task]] = {
    "signs": signs,
    "banking": lambda data, work: table_task(
        data / "banking77/english.csv", data / "banking77/moroccan.csv", work, "text"
    ),
    "gas": lambda data, work: table_task(data / "gas/batch1.csv", data / "gas/batch3.csv", work, "id"),
}


def predictions(task: Task, work: Path, stage: str) -> tuple[list[str], list[str]]:
    """Export the model as it is now. Return the held-out items' true classes and its predictions."""
    shoreup("export", work / "project", "--out", work / f"model-{stage}")
    shoreup(
        "predict", work / f"model-{stage}", task.held_out, "--cache", work / "cache", "--out", work / f"{stage}.csv"
    )
    rows = read_csv(work / f"{stage}.csv")
    return [task.truth[row["id"]] for row in rows], [row["label"] for row in rows]


def run(name: str, task: Task, work: Path) -> None:
    project, sheet = work / "project", work / "batch.csv"
    shutil.rmtree(project, ignore_errors=True)
    sheet.unlink(missing_ok=True)
    shoreup("init", project, "--source", task.source, "--target", task.target, "--cache", work / "cache", *task.options)
    focus = [row["name"] for row in json.loads(shoreup("diagnose", project, "--json"))[:FOCUS_CLASSES]]
    truth, before = predictions(task, work, "before")
    for _ in range(BATCHES):
        shoreup("query", project, *(f"--focus={name}" for name in focus), "-n", BATCH_SIZE, "--out", sheet)
        rows = read_csv(sheet)
        write_csv(sheet, [row | {"answer": "yes" if task.truth[row["id"]] == row["class"] else "no"} for row in rows])
        shoreup("import", project, sheet)
    _, after = predictions(task, work, "after")

    answers = json.loads(shoreup("status", project, "--json"))["answers"]
    print(f"\n{name}: {answers} answers; F1 on {len(truth):,} held-out items")
    print(f"  {'class':40} {'items':>6} {'before':>7} {'after':>7}")
    others = sorted(set(truth) - set(focus))
    for title, classes in [*((name, [name]) for name in focus), (f"mean of the other {len(others)}", others)]:
        f1 = [100 * f1_score(truth, said, labels=classes, average="macro", zero_division=0) for said in (before, after)]
        print(f"  {title:40} {np.isin(truth, classes).sum():6} {f1[0]:7.1f} {f1[1]:7.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(TASKS), help=", ".join(TASKS))
    arguments = parser.parse_args()
    for name in arguments.tasks:
        work = arguments.work / name
        work.mkdir(parents=True, exist_ok=True)
        run(name, TASKS[name](arguments.data, work), work)


if __name__ == "__main__":
    main()
