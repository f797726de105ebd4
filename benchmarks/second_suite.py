"""Write the second suite: shifts of kinds that pretrained embeddings of large sources do not cover.

    python benchmarks/second_suite.py DATA OUT

DATA holds banking77/, gas/, embeddings/, signs.tar and office31.tar. For each shift, OUT gets two .npz files, which
`shoreup bench` takes too, and a task file as shifts.py describes it. The default method's constants were chosen with
the help of the shifts whose names start with "tune". Those that start with "confirm" only check the result.
"""

import csv
import json
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from sklearn.cluster import MiniBatchKMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize

from shoreup.demo.digits import handwritten, printed


class Domain(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    group: np.ndarray

    def rows(self, keep: np.ndarray) -> "Domain":
        return Domain(self.X[keep], self.y[keep], self.group[keep])

    def only(self, *classes: str) -> "Domain":
        return self.rows(np.isin(self.y, classes))

    def thinned(self, counts: int | np.ndarray) -> "Domain":
        """At most so many rows of each class, the classes taken in a seeded order."""
        rng = np.random.default_rng(0)
        classes = rng.permutation(np.unique(self.y))
        pairs = zip(classes, np.broadcast_to(counts, classes.shape), strict=True)
        return self.rows(np.concatenate([rng.permutation(np.flatnonzero(self.y == c))[:n] for c, n in pairs]))

    def skewed(self, most: int, least: int) -> "Domain":
        return self.thinned(np.geomspace(most, least, len(set(self.y))).astype(int))


def embedded(data: Path, name: str) -> Domain:
    with np.load(data / "embeddings" / f"{name}.npz") as arrays:
        return Domain(arrays["X"], arrays["y"], arrays["group"])


def gas(data: Path, batch: int) -> Domain:
    table = np.loadtxt(data / "gas" / f"batch{batch}.csv", delimiter=",", skiprows=1, dtype=str)
    return Domain(table[:, 2:].astype(np.float32), table[:, 1], table[:, 0])


def images(archive: Path, domain: str, side: int, mode: str) -> Domain:
    """Raw pixels. Photographs of one sign share their name up to the last underscore."""
    X, y, groups = [], [], []
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.isfile() and member.name.split("/")[1] == domain:
                X.append(np.asarray(Image.open(tar.extractfile(member)).convert(mode).resize((side, side))).ravel())
                y.append(member.name.split("/")[2])
                groups.append(member.name.rpartition("_")[0] if archive.stem == "signs" else member.name)
    return Domain(np.array(X, dtype=np.float32), np.array(y), np.array(groups))


def visual_words(source: Domain, target: Domain, side: int, words: int = 500) -> tuple[Domain, Domain]:
    """Counts of the nearest of `words` source patches, over the 8 x 8 patches of each grey image."""

    def patches(row: np.ndarray) -> np.ndarray:
        windows = np.lib.stride_tricks.sliding_window_view(row.reshape(side, side), (8, 8))[::3, ::3].reshape(-1, 64)
        windows = windows[windows.std(axis=1) >= min(8, windows.std(axis=1).max())]
        return (windows - windows.mean(axis=1, keepdims=True)) / (windows.std(axis=1, keepdims=True) + 8)

    book = MiniBatchKMeans(words, random_state=0).fit(np.vstack([patches(row)[::20] for row in source.X]))
    counts = [[np.bincount(book.predict(patches(row)), minlength=words) for row in d.X] for d in (source, target)]
    return source._replace(X=np.float32(counts[0])), target._replace(X=np.float32(counts[1]))


def tfidf(data: Path, source: str, target: str, **settings: object) -> tuple[Domain, Domain]:
    """The files render the same questions in the same order, so each gives a different part of every class."""
    halves = []
    for name, low, high in ((source, 0, 0.4), (target, 0.5, 1)):
        with (data / "banking77" / f"{name}.csv").open(encoding="utf-8") as file:
            _, texts, y = np.array(list(csv.reader(file))[1:]).T
        place = np.array([(y[:row] == label).sum() / (y == label).sum() for row, label in enumerate(y)])
        halves.append(Domain(texts, y, texts).rows((low <= place) & (place < high)))
    vectorizer = TfidfVectorizer(max_features=2000, **settings).fit(np.concatenate([half.X for half in halves]))
    first, second = (half._replace(X=vectorizer.transform(half.X).toarray()) for half in halves)
    return first, second


def shifts(data: Path) -> Iterator[tuple[str, Domain, Domain]]:
    def pair(stem: str, source: str, target: str) -> tuple[Domain, Domain]:
        return embedded(data, f"{stem}-{source}"), embedded(data, f"{stem}-{target}")

    def office_words(source: str, target: str) -> tuple[Domain, Domain]:
        first, second = (images(data / "office31.tar", name, 96, "L") for name in (source, target))
        return visual_words(first, second, 96)

    germany, belgium = (images(data / "signs.tar", name, 16, "RGB") for name in ("germany", "belgium"))
    ten = "back_pack bike calculator headphones keyboard laptop_computer monitor mouse mug projector".split()  # noqa: SIM905

    yield "tune-digits", *(Domain(X.reshape(len(X), -1), y, np.arange(len(y))) for X, y in (printed(), handwritten()))
    yield "tune-gas-1-3", gas(data, 1), gas(data, 3)
    yield "tune-sign-pixels", germany, belgium
    source, target = office_words("webcam", "amazon")
    yield "tune-histograms", source.only(*ten), target.only(*ten)
    yield "tune-tfidf", *tfidf(data, "arabic", "moroccan", analyzer="char_wb", ngram_range=(2, 4))
    source, target = pair("banking77-minilm", "english", "saudi")
    yield "tune-small-text", source.thinned(10), target.thinned(22)
    source, target = pair("pacs-resnet50", "photo", "cartoon")
    yield "tune-two-classes", source.only("dog", "horse"), target.only("dog", "horse")
    source, target = pair("pacs-resnet50", "cartoon", "sketch")
    yield "tune-tiny-source", source.thinned(3), target.thinned(300)
    source, target = pair("office31-dinov2s", "webcam", "amazon")
    yield "tune-skewed", source, target.skewed(100, 20)

    yield "confirm-gas-1-2", gas(data, 1), gas(data, 2)
    yield "confirm-sign-pixels", belgium, germany
    yield "confirm-histograms", *office_words("amazon", "webcam")
    yield "confirm-tfidf", *tfidf(data, "saudi", "arabic")
    source, target = pair("pacs-resnet50", "art", "sketch")
    yield "confirm-two-classes", source.only("dog", "giraffe"), target.only("dog", "giraffe")
    source, target = pair("office31-resnet50", "dslr", "amazon")
    yield "confirm-tiny-source", source.thinned(2), target
    source, target = pair("pacs-resnet50", "sketch", "art")
    yield "confirm-skewed", source, target.skewed(400, 30)
    yield "confirm-signs-reversed", *pair("signs-resnet50", "belgium", "germany")


def run(source: Domain, target: Domain, seed: int) -> dict[str, object]:
    """Split 60:40 by group. The focus classes are the six that a plain logistic regression does worst on."""
    groups = np.unique(target.group, return_inverse=True)[1]
    in_pool = np.random.default_rng(seed).random(groups.max() + 1)[groups] < 0.6
    pool, test = target.rows(in_pool), target.rows(~in_pool)
    plain = LogisticRegression(C=10, max_iter=1000).fit(normalize(source.X), source.y)
    classes = [c for c in plain.classes_ if min((pool.y == c).sum(), (test.y == c).sum()) >= 8]
    f1 = f1_score(pool.y, plain.predict(normalize(pool.X)), labels=classes, average=None, zero_division=0)
    return {
        "seed": seed,
        "batch": max(5, len(groups) // 100),
        "classes": [classes[at] for at in np.argsort(f1, kind="stable")[:6]],
        "pool": np.flatnonzero(in_pool).tolist(),
        "test": np.flatnonzero(~in_pool).tolist(),
    }


if __name__ == "__main__":
    data, out = map(Path, sys.argv[1:])
    out.mkdir(parents=True, exist_ok=True)
    for name, *domains in shifts(data):
        source, target = (Domain(X.astype(np.float32), y.astype(str), group.astype(str)) for X, y, group in domains)
        np.savez(out / f"{name}-source.npz", **source._asdict())
        np.savez(out / f"{name}-target.npz", **target._asdict())
        runs = [run(source, target, seed) for seed in range(3)]
        task = {"source": f"{name}-source", "target": f"{name}-target", "runs": runs}
        (out / f"{name}.json").write_text(json.dumps(task))
        print(name, source.X.shape, target.X.shape)
