"""What the shortcuts for large pools cost in average precision, beside the exact method.

    python benchmarks/shortcuts.py DATA [--rows 100000] [--classes 77]

Half of the Moroccan Arabic embeddings make the pool, with noise, and the other half is scored. Each class gets five
rounds of yes/no questions. The exact method has the same base, and scores every row of the pool in every round.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from pools import banking, noisy
from sklearn.metrics import average_precision_score

from shoreup import Learner
from shoreup.bench import simulate
from shoreup.models.ensemble import alignment, fitting
from shoreup.models.predictor import represent
from shoreup.numerics.rows import fingerprints

BATCH = 40
RARE_CLASSES, RARE_SHARE = 12, 0.0005
MORE_ANCHORS = 8192


class Trial:
    def __init__(self, data: Path, rows: int, rare: Sequence[str] = ()) -> None:
        self.X_source, self.y_source, X, y = banking(data)
        rng = np.random.default_rng(0)
        kept, scored = np.array_split(rng.permutation(len(X)), 2)
        originals = rng.choice(kept[~np.isin(y[kept], rare)], rows)
        for name, places in zip(rare, rng.choice(rows, (len(rare), round(RARE_SHARE * rows)), False), strict=True):
            originals[places] = rng.choice(kept[y[kept] == name], len(places))
        self.pool, self.labels = noisy(X, originals), y[originals]
        self.X_scored, self.y_scored = noisy(X, scored, seed=1), y[scored]
        self.learner = Learner(self.X_source, self.y_source, self.pool)

    def exact(self) -> Learner:
        """The same base, with the whole pool for a sample."""
        short = self.learner.foundation
        view, rows = represent(short.base, [self.pool], None, len(short.classes)), np.arange(len(self.pool))
        whole = replace(short, sample_rows=rows, sample=view, sample_fingerprints=fingerprints(self.pool))
        return Learner(self.X_source, self.y_source, self.pool, foundation=whole)

    def in_float16(self) -> Learner:
        return Learner(self.X_source, self.y_source, self.pool.astype(np.float16))

    def with_more_anchors(self) -> Learner:
        with (
            patch.multiple(alignment, ANCHORS=MORE_ANCHORS, STATISTICS_ROWS=MORE_ANCHORS),
            patch.object(fitting, "STATISTICS_ROWS", MORE_ANCHORS),
            patch("shoreup.learner.foundation.LARGE_POOL_SAMPLE", MORE_ANCHORS),
        ):
            return Learner(self.X_source, self.y_source, self.pool)

    def missed(self) -> list[str]:
        """The classes of which the source model finds the least."""
        right = self.learner.model.predict(self.X_scored) == self.y_scored
        return sorted(np.unique(self.y_scored), key=lambda name: right[self.y_scored == name].mean())[:RARE_CLASSES]

    def run(self, start: Learner, classes: Sequence[str]) -> np.ndarray:
        """For each class: AP in points before any answer, its mean over the rounds, and the members found."""
        view, results = represent(start.foundation.base, [self.X_scored], None, len(start.classes)), []
        for name in classes:
            column, scores = start.classes.index(name), []
            for learner in simulate(start, self.labels, name, BATCH):
                odds = learner.predictor.correction.log_odds(view, column)
                scores.append(100 * average_precision_score(self.y_scored == name, odds))
            results.append((scores[0], np.mean(scores[1:]), learner.answers.table.member.sum()))
        return np.array(results)


def compare(name: str, short: np.ndarray, exact: np.ndarray) -> None:
    gaps = short[:, 1] - exact[:, 1]
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    print(
        f"| {name} | {short[:, 0].mean():.1f} | {short[:, 1].mean():.1f} | {exact[:, 1].mean():.1f} "
        f"| {gaps.mean():+.2f} ± {error:.2f} | {short[:, 2].mean():.0f} and {exact[:, 2].mean():.0f} "
        f"| {(short[:, 2] > 0).sum()} and {(exact[:, 2] > 0).sum()} of {len(gaps)} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--classes", type=int, default=77)
    options = parser.parse_args()
    print("| Shortcut | AP before | AP with it | AP without | Difference | Members found | Classes found |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    trial = Trial(options.data, options.rows)
    classes = np.random.default_rng(0).permutation(np.unique(trial.y_scored))[: options.classes]
    short = trial.run(trial.learner, classes)
    compare("The shortlist", short, trial.run(trial.exact(), classes))
    compare("A float16 pool", trial.run(trial.in_float16(), classes), short)
    compare(
        f"{alignment.ANCHORS:,} anchors, not {MORE_ANCHORS:,}", short, trial.run(trial.with_more_anchors(), classes)
    )
    trial = Trial(options.data, options.rows, rare := trial.missed())
    compare("The shortlist, for rare and missed classes", *(trial.run(s, rare) for s in (trial.learner, trial.exact())))


if __name__ == "__main__":
    main()
