"""The whole loop on pools past memory, and the learner with many classes or a large source.

    python benchmarks/scale.py DATA [--rows 100000 1000000 10000000] [--work FOLDER]

DATA holds embeddings/. A pool of 10,000,000 rows takes 8 GB in the temporary folder, or in --work.
Memory is the peak of the process's own, without the pages of mapped files.
"""

import argparse
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from commands import time_commands
from pools import banking, noisy
from speed import mean_round, seconds, shown

from shoreup import Learner

COMMANDS = ("init", "diagnose", "query", "import", "status", "audit", "report", "export")
POOL_ROWS = 100_000


def many_classes(data: Path, count: int = 1000) -> tuple[np.ndarray, ...]:
    """Each real class is copied to several places, by offsets that source and target share."""
    X_source, y_source, X, y = banking(data)
    names, rng = np.unique(y_source), np.random.default_rng(0)
    offsets = X_source.std(axis=0) * rng.standard_normal((-(-count // len(names)), X.shape[1]), dtype=np.float32)
    parts = []
    for vectors, labels, rows in (X_source, y_source, 50 * count), (X, y, POOL_ROWS):
        copies, originals = rng.integers(len(offsets), size=rows), rng.integers(len(vectors), size=rows)
        classes = copies * len(names) + np.searchsorted(names, labels[originals])
        kept = classes < count
        parts += [noisy(vectors, originals[kept]) + offsets[copies[kept]], classes[kept].astype(str)]
    return tuple(parts)


def large_source(data: Path, rows: int = 1_000_000) -> tuple[np.ndarray, ...]:
    X_source, y_source, X, y = banking(data)
    source, pool = np.arange(rows) % len(X_source), np.arange(POOL_ROWS) % len(X)
    return noisy(X_source, source), y_source[source], noisy(X, pool), y[pool]


def time_learner(name: str, X_source: np.ndarray, y_source: np.ndarray, pool: np.ndarray, labels: np.ndarray) -> None:
    built: list[Learner] = []
    tracemalloc.start()
    building = seconds(lambda: built.append(Learner(X_source, y_source, pool)))
    extra = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    learner = built[0]

    def round_of_true_classes() -> object:
        rows = learner.query(100).indices
        learner.teach(rows, labels[rows])
        return learner.predictor

    times = building, seconds(learner.diagnose), mean_round(learner, labels), seconds(round_of_true_classes, 3)
    print("|", " | ".join([name, *map(shown, times), f"{extra / 1e9:.2f} GB"]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, nargs="*", default=[100_000, 1_000_000, 10_000_000])
    parser.add_argument("--work", type=Path, help="where to make the temporary folder")
    options = parser.parse_args()
    print("| Rows |", " | ".join(f"`{name}`" for name in COMMANDS), "| Most memory |\n" + "|--:" * 10 + "|")
    for rows in options.rows:
        with tempfile.TemporaryDirectory(dir=options.work) as work:
            times = time_commands(options.data, Path(work), rows)
        cells = [f"{rows:,}", *(f"{times[name][0]:.2f} s" for name in COMMANDS)]
        print("|", " | ".join(cells), f"| {max(times[name][2] for name in COMMANDS):.2f} GB |", flush=True)
    print("\n| Case | Building | Diagnosing | A yes/no round | A round of true classes | Extra memory to build |")
    print("|---" + "|--:" * 5 + "|")
    time_learner("1,000 classes", *many_classes(options.data))
    time_learner("A source of 1,000,000 rows", *large_source(options.data))


if __name__ == "__main__":
    main()
