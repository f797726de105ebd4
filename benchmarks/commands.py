"""Whole commands on a large project, beside Python importing NumPy and scikit-learn.

    python benchmarks/commands.py DATA WORK [--rows 1000000]

DATA holds embeddings/. The pool is the Moroccan Arabic embeddings with added noise, as a float16 .npy file in WORK.
Times are medians of interleaved runs. Memory is the peak of the process's own, without the pages of mapped files.
"""

import argparse
import csv
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from shoreup.store.files import write_rows

ROUNDS, BATCH_SIZE, BLOCK = 5, 100, 50_000
BESIDE = "import numpy, sklearn"


def make_pool(path: Path, X: np.ndarray, rows: int) -> None:
    """Row i is a noisy copy of X[i % len(X)]."""
    rng, spread = np.random.default_rng(0), 0.5 * X.std(axis=0)
    noise = spread * rng.standard_normal((2 * BLOCK, X.shape[1]), dtype=np.float32)
    blocks = (np.arange(start, min(start + BLOCK, rows)) for start in range(0, rows, BLOCK))
    noisy = (
        X[block % len(X)] + (noise[rng.integers(2 * BLOCK, size=len(block))] + noise[: len(block)]) / 2**0.5
        for block in blocks
    )
    write_rows(path, (block.astype(np.float16) for block in noisy), rows)


def measure(*arguments: object) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and gigabytes."""
    start, cpu_before, peak = time.perf_counter(), psutil.Process().cpu_times(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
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
        answers = [(row["question"], labels[int(row["id"]) % len(labels)] == row["class"]) for row in rows]
        csv.writer(file).writerows([("question", "answer"), *answers])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    source = options.data / "embeddings" / "banking77-minilm-english.npz"
    real = np.load(source.with_stem("banking77-minilm-moroccan"))
    pool, project, sheet = (options.work / name for name in (f"pool-{options.rows}.npy", "project", "batch.csv"))
    if not pool.exists():
        make_pool(pool, real["X"].astype(np.float32), options.rows)
    shutil.rmtree(project, ignore_errors=True)
    sheet.unlink(missing_ok=True)

    runs, shoreup = defaultdict(list), ("-m", "shoreup")
    runs["init"].append(measure(*shoreup, "init", project, "--source", source, "--target", pool))
    focus = [f"--focus={name}" for name in np.unique(real["y"])[:3]]
    for _ in range(ROUNDS):
        runs[BESIDE].append(measure("-c", BESIDE))
        runs["query"].append(measure(*shoreup, "query", project, *focus, "-n", BATCH_SIZE, "--out", sheet))
        fill(sheet, real["y"])
        runs["import"].append(measure(*shoreup, "import", project, sheet))
        runs["status"].append(measure(*shoreup, "status", project))
        runs["--help"].append(measure(*shoreup, "--help"))

    pool_size, project_size = pool.stat().st_size / 1e9, sum(file.stat().st_size for file in project.rglob("*")) / 1e9
    print(f"{options.rows:,} rows: the pool has {pool_size:.2f} GB, and the project {project_size:.2f} GB")
    print(f"{'':26} {'seconds':>8} {'ratio':>7} {'CPU':>8} {'ratio':>7} {'GB':>6}")
    unit = np.median(runs[BESIDE], axis=0)
    for name, measured in runs.items():
        (clock, cpu, _), memory = np.median(measured, axis=0), np.max(measured, axis=0)[2]
        print(f"{name:26} {clock:8.2f} {clock / unit[0]:7.2f} {cpu:8.2f} {cpu / unit[1]:7.2f} {memory:6.2f}")


if __name__ == "__main__":
    main()
