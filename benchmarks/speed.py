"""The table of docs/speed.md: shoreup and its peers, side by side in one run.

    pip install ".[torch,test]"
    python benchmarks/speed.py DATA

DATA holds embeddings/, forest/, gestures/, bank/ and intents/. It takes about five minutes, 4 GB of memory and 1 GB of
temporary files, and wants a quiet machine.
"""

import argparse
import copy
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from commands import BESIDE, time_commands
from pools import banking, noisy
from sklearn.linear_model import LogisticRegression

from shoreup import Learner
from shoreup.bench import FeatureRecipe, Task
from shoreup.bench.protocols import read_domain
from shoreup.dann import Settings

ROUNDS, BATCH, SIGNS_BATCH, CLASSES_TIMED = 5, 100, 36, 3
Row = tuple[str, str, str, str]  # work, its time, the peer and its time, the ratio


def seconds(work: Callable[[], object], turns: int = 1) -> float:
    times = []
    for _ in range(turns):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def shown(time: float) -> str:
    return f"{time:.3g} s" if time >= 1 else f"{1000 * time:.3g} ms"


def faster(work: str, ours: float, peer: str, theirs: float) -> Row:
    return work, shown(ours), f"{peer}: {shown(theirs)}", f"{theirs / ours:.3g}x faster"


def within(work: str, ours: float, peer: str, theirs: float) -> Row:
    return work, shown(ours), f"{peer}: {shown(theirs)}", f"{ours / theirs:.3g}x as long"


def time_rounds(learner: Learner, labels: np.ndarray, focus: str, batch: int) -> list[float]:
    """Teaches the learner. A round is a query, its answers, and the refit."""

    def one_round() -> object:
        rows = learner.query(batch, focus).indices
        learner.teach_binary(rows, focus, labels[rows] == focus)
        return learner.predictor

    return [seconds(one_round) for _ in range(ROUNDS)]


def mean_round(start: Learner, labels: np.ndarray) -> float:
    classes = start.classes.names[:CLASSES_TIMED]
    return float(np.mean([time_rounds(copy.deepcopy(start), labels, str(name), BATCH) for name in classes]))


def large_task(data: Path, rows: int) -> tuple[np.ndarray, ...]:
    X_source, y_source, X, y = banking(data)
    originals = np.arange(rows) % len(X)
    return X_source, y_source, noisy(X, originals), y[originals]


def signs(data: Path) -> Iterator[Row]:
    """On DANN's 256 features, as in the paper. The first round is left out: the authors' code fits no trees in it."""
    task = Task("signs", *(data / "embeddings" / f"signs-resnet50-{country}.npz" for country in ("germany", "belgium")))
    with tempfile.TemporaryDirectory() as work:
        known, new = map(read_domain, FeatureRecipe(dann=Settings()).prepare(task, Path(work)))
    source, X, y = (known.X, known.y), new.X, new.y
    focus = max(np.unique(source[1]), key=lambda name: (y == name).sum())
    theirs, default, paper = (
        float(np.mean(time_rounds(Learner(*source, X, strategy=name), y, focus, SIGNS_BATCH)[1:]))
        for name in ("paper-code", "default", "paper")
    )
    yield faster("A round on the signs", default, "The authors' settings", theirs)
    yield faster("The same by the paper's method", paper, "The authors' settings", theirs)


def entropy_rounds(X: np.ndarray, member: np.ndarray, known: int) -> list[float]:
    """scikit-activeml on the same yes/no task. The first `known` rows are the source."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    y = np.where(np.arange(len(X)) < known, member, np.nan)
    model = SklearnClassifier(LogisticRegression(), classes=[0, 1]).fit(X, y)
    strategy = UncertaintySampling(method="entropy", random_state=0)

    def one_round() -> None:
        rows = strategy.query(X, y, clf=model, fit_clf=False, batch_size=BATCH)
        y[rows] = member[rows]
        model.fit(X, y)

    return [seconds(one_round) for _ in range(ROUNDS)]


def hundred_thousand(data: Path) -> Iterator[Row]:
    X_source, y_source, pool, labels = large_task(data, 100_000)
    learner, both = Learner(X_source, y_source, pool), np.concatenate([X_source, pool])
    classes = learner.classes.names[:CLASSES_TIMED]
    theirs = np.mean([entropy_rounds(both, np.append(y_source, labels) == name, len(X_source)) for name in classes])
    ours = mean_round(learner, labels)
    yield faster("A round on 100,000 x 384", ours, "scikit-activeml's entropy and refit", float(theirs))

    time_rounds(learner, labels, str(classes[0]), BATCH)
    model, regression = learner.model, LogisticRegression().fit(X_source, y_source)
    ours, theirs = (seconds(lambda side=side: side.predict_proba(pool), 3) for side in (model, regression))
    yield within("Predicting 100,000 rows, 77 classes, 500 answers", ours, "Logistic regression", theirs)
    one = seconds(lambda: model.predict_proba(pool[:1]), 200)
    yield "Predicting one row", shown(one), "", ""


def true_class_round(learner: Learner, y: np.ndarray) -> float:
    """The mean of 10 rounds of 40."""

    def one_round() -> object:
        rows = learner.query(40).indices
        learner.teach(rows, y[rows])
        return learner.predictor

    return float(np.mean([seconds(one_round) for _ in range(10)]))


def true_classes(data: Path) -> Iterator[Row]:
    import lightgbm
    import pandas as pd

    for name in "forest", "gestures", "bank":
        source, target = (
            pd.read_csv(data / name / f"{side}.csv").drop(columns=["id", "group"], errors="ignore")
            for side in ("source", "target")
        )
        y_source, y = source.pop("label").to_numpy(), target.pop("label").to_numpy()
        learner, X = Learner(source, y_source, target), pd.get_dummies(source).to_numpy(float)
        ours = true_class_round(learner, y)
        theirs = seconds(partial(lightgbm.LGBMClassifier(verbose=-1).fit, X, y_source), 3)
        yield faster(f"A round of true classes on {name}", ours, "One LightGBM refit", theirs)


def texts(data: Path) -> Iterator[Row]:
    """The same on intents. Embedding them takes a minute or two."""
    import pandas as pd
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    source, target = (pd.read_csv(data / "intents" / f"{side}.csv") for side in ("source", "target"))
    learner = Learner(source["text"].tolist(), source["label"], target["text"].tolist())
    X = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True).fit_transform(source["text"])
    ours, theirs = (
        true_class_round(learner, target["label"].to_numpy()),
        seconds(partial(LinearSVC().fit, X, source["label"]), 3),
    )
    yield faster("A round of true classes on intents", ours, "One refit of an SVM on n-grams", theirs)


def million(data: Path) -> Iterator[Row]:
    X_source, y_source, pool, labels = large_task(data, 1_000_000)
    one_pass, peer = seconds(lambda: pool @ pool[0], 9), "One matrix-vector pass"
    tracemalloc.start()
    learner = Learner(X_source, y_source, pool)
    extra = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield within("A round on 1,000,000 x 384", mean_round(learner, labels), peer, one_pass)
    yield within("Building that learner", seconds(lambda: Learner(X_source, y_source, pool)), peer, one_pass)
    share, sizes = extra / pool.nbytes, (f"{extra / 1e9:.2f} GB", f"The pool: {pool.nbytes / 1e9:.2f} GB")
    yield "Its extra memory", *sizes, f"{share:.2f}x as much"


def whole_commands(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as work:
        times = time_commands(data, Path(work), 1_000_000)
    for name in "query", "import", "status":
        yield within(f"`shoreup {name}` on 1,000,000 x 384", times[name][0], f"`{BESIDE}`", times[BESIDE][0])


def main() -> None:
    parts = {part.__name__: part for part in (signs, hundred_thousand, true_classes, texts, million, whole_commands)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")
    print("| Work | shoreup | Beside | Ratio |\n|---|--:|---|---|")
    for name in options.only:
        for cells in parts[name](options.data):
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
