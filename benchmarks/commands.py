"""Whole commands on a large project, beside Python importing NumPy and scikit-learn.

    python benchmarks/commands.py DATA WORK [--rows 1000000]
    python benchmarks/commands.py DATA WORK --answers 300 30000 [--classes 20]
    python benchmarks/commands.py DATA WORK --init SOURCE TARGET --beside OTHER_CLONE

DATA holds embeddings/. The pool is the Moroccan Arabic embeddings with added noise, as a float16 .npy file in WORK.
With --answers, each command runs on projects that differ only in their number of true classes, and has run before.
Times are medians of interleaved runs. Memory is the peak of the process's own, without the pages of mapped files.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from pools import banking, embeddings, make_pool, noisy

from shoreup import Project

ROUNDS, BATCH_SIZE = 5, 100
BESIDE = "import numpy, sklearn"


def measure(*arguments: object, **environment: str) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and gigabytes."""
    start, cpu_before, peak = time.perf_counter(), psutil.Process().cpu_times(), 0
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, env=os.environ | environment
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.005)
    if process.returncode:
        sys.exit(f"{arguments} failed")
    cpu = psutil.Process().cpu_times()
    spent = cpu.children_user + cpu.children_system - cpu_before.children_user - cpu_before.children_system
    return time.perf_counter() - start, spent, peak / 1e9


def fill(sheet: Path, labels: np.ndarray) -> None:
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["question", "answer", "label"])
        for row in rows:
            label, focus = labels[int(row["id"]) % len(labels)], row.get("class")
            writer.writerow([row["question"], *((label == focus, "") if focus else ("", label))])


def time_commands(data: Path, work: Path, rows: int, rounds: int = ROUNDS) -> dict[str, np.ndarray]:
    """For each command: its median seconds on the clock and of CPU, and its most gigabytes."""
    X, y = embeddings(data, "banking77-minilm-moroccan")
    source = data / "embeddings" / "banking77-minilm-english.npz"
    pool, project, sheet, model = (work / name for name in (f"pool-{rows}.npy", "project", "batch.csv", "model"))
    if not pool.exists():
        make_pool(pool, X, rows)
    shutil.rmtree(project, ignore_errors=True)
    sheet.unlink(missing_ok=True)

    runs = defaultdict(list)

    def run(command: str, *arguments: object) -> None:
        runs[command].append(measure("-m", "shoreup", command, *arguments))

    run("init", project, "--source", source, "--target", pool)
    run("diagnose", project)
    for _ in range(rounds):
        runs[BESIDE].append(measure("-c", BESIDE))
        run("query", project, *(f"--focus={name}" for name in np.unique(y)[:3]), "-n", BATCH_SIZE, "--out", sheet)
        fill(sheet, y)
        run("import", project, sheet)
        run("status", project)
        run("--help")
    run("audit", project, "-n", 300, "--out", sheet)
    fill(sheet, y)
    measure("-m", "shoreup", "import", project, sheet)
    run("report", project, "--out", work / "report.html")
    run("export", project, "--out", model)
    return {name: np.append(np.median(times, axis=0)[:2], np.max(times, axis=0)[2]) for name, times in runs.items()}


def time_with_answers(data: Path, work: Path, counts: list[int], n_classes: int, rounds: int = 3) -> None:
    """Classes past the 77 are shifted copies of those."""
    rng, (X, y, T, truth) = np.random.default_rng(0), banking(data)
    names, shifts = np.unique(y), X.std(axis=0) * rng.standard_normal((-(-n_classes // 77), X.shape[1]), np.float32)

    def draw(X: np.ndarray, y: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
        members, classes = [np.flatnonzero(y == name) for name in names], rng.permutation(n) % n_classes
        rows = np.array([rng.choice(members[c % 77]) for c in classes])
        return noisy(X, rows) + shifts[classes // 77], np.char.add("class ", classes.astype(str))

    (X, y), (T, truth) = draw(X, y, 50 * n_classes), draw(T, truth, 2 * max(counts))
    projects = [work / f"answers-{n_classes}-{count}" for count in counts]
    if not (first := work / f"answers-{n_classes}").exists():
        Project.create(first, source=X, labels=y, target=T)
    for folder, count in zip(projects, counts, strict=True):
        if not folder.exists():
            project = Project(shutil.copytree(first, folder))
            for rows in np.array_split(np.flatnonzero(~project.target.reserved)[:count], 5):
                project.teach(rows.astype(str), truth[rows])
    print(f"{'seconds of CPU':16}" + "".join(f"{count:>9,}" for count in counts) + f"{'ratio':>7}{'first run':>11}")
    outputs = {"query": "batch.csv", "query --new": "batch.csv", "export": "model", "report": "report.html"}
    for command in ("diagnose", "status", *outputs):
        words = [
            [*command.split(), p, *(["--out", p / outputs[command]] if command in outputs else [])] for p in projects
        ]
        first_run, *runs = ([measure("-m", "shoreup", *w)[1] for w in words] for _ in range(1 + rounds))
        times = np.median(runs, axis=0)
        figures = "".join(f"{time:9.2f}" for time in times)
        print(f"{command:16}{figures}{times[-1] / times[0]:7.2f}{first_run[-1]:11.2f}", flush=True)


def time_init(work: Path, source: Path, target: Path, other: Path) -> None:
    """Once each, with nothing embedded yet. `other` is a clone at another release."""
    for clone in Path(__file__).resolve().parents[1], other:
        shutil.rmtree(project := work / "project", ignore_errors=True)
        words = "-m", "shoreup", "init", project, "--source", source, "--target", target
        clock, cpu, memory = measure(*words, PYTHONPATH=str(clone / "src"))
        print(f"{clone}: {clock:.1f} s, {cpu:.1f} s of CPU, {memory:.2f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--answers", type=int, nargs="+")
    parser.add_argument("--classes", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--init", type=Path, nargs=2)
    parser.add_argument("--beside", type=Path)
    options = parser.parse_args()
    if options.init:
        time_init(options.work, *options.init, options.beside)
        return
    if options.answers:
        time_with_answers(options.data, options.work, options.answers, options.classes, options.rounds)
        return
    times = time_commands(options.data, options.work, options.rows)
    print(f"{'':26} {'seconds':>8} {'ratio':>7} {'CPU':>8} {'ratio':>7} {'GB':>6}")
    unit = times[BESIDE]
    for name, (clock, cpu, memory) in times.items():
        print(f"{name:26} {clock:8.2f} {clock / unit[0]:7.2f} {cpu:8.2f} {cpu / unit[1]:7.2f} {memory:6.2f}")


if __name__ == "__main__":
    main()
