"""The table of docs/guides/serving.md: a loaded model beside the usual way to serve one, on one item at a time.

    pip install ".[torch,test]" && pip install --no-deps sentence-transformers
    python benchmarks/serving.py DATA

DATA holds bank/, forest/, gestures/ and intents/. Each model has 400 answers. Times are the CPU's, so set
OMP_NUM_THREADS=1. It takes about three minutes, and measures memory on Linux only.
"""

import argparse
import json
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import shoreup
from shoreup.encoders import DEFAULT_TEXT_ENCODER

ANSWERS, ITEMS, TEXTS, STARTS = 400, 200, 2100, 3
OURS = "import shoreup; predict = shoreup.load(folder + '/model').predict"
THEIRS = f"""
import pickle, sentence_transformers, transformers
transformers.logging.disable_progress_bar()
encoder = sentence_transformers.SentenceTransformer({DEFAULT_TEXT_ENCODER!r}, local_files_only=True)
head = pickle.load(open(folder + "/head", "rb"))
predict = lambda text: head.predict(encoder.encode([text]))
"""
SERVER = """
import json, statistics, sys, time
folder, texts = sys.argv[1], json.load(sys.stdin)
{load}
times = []
for text in texts:
    predict(text)
    times.append(time.process_time())
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([1e3 * statistics.median(b - a for a, b in zip(times, times[1:])), peak * 1.024e-3, times[0]]))
"""
Row = tuple[str, str, float, float]  # the work, its unit, shoreup's figure and the peer's


def read(folder: Path, most: int | None = None) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    for side in "source", "target":
        frame = pd.read_csv(folder / f"{side}.csv").sample(frac=1, random_state=0)[:most]
        yield frame.drop(columns=["id", "label", "group"], errors="ignore"), frame["label"].to_numpy(str)


def taught(source: Any, y: np.ndarray, target: Any, truth: np.ndarray, folder: Path) -> Any:
    learner = shoreup.Learner(source, y, target)
    rows = np.flatnonzero(np.isin(truth, y))[:ANSWERS]
    learner.teach(rows, truth[rows])
    shoreup.save(learner.model, folder / "model")
    return shoreup.load(folder / "model")


def medians(*works: tuple[Callable[[Any], object], Sequence[Any]]) -> list[float]:
    """In ms. The works take turns of 20 items, so that a busy machine slows them alike."""
    times: list[list[float]] = [[] for _ in works]
    for start in range(0, ITEMS, 20):
        for own, (work, items) in zip(times, works, strict=True):
            for item in items[start : start + 20]:
                began = time.process_time()
                work(item)
                own.append(1e3 * (time.process_time() - began))
    return [float(np.median(own)) for own in times]


def table_rows(data: Path, folder: Path) -> Iterator[Row]:
    (source, y), (target, truth) = read(data)
    model = taught(source, y, target, truth, folder)
    one_hot, words = OneHotEncoder(handle_unknown="ignore", sparse_output=False), source.select_dtypes(exclude="number")
    columns = make_column_transformer((one_hot, list(words)), remainder="passthrough") if list(words) else None
    peer = make_pipeline(columns, HistGradientBoostingClassifier(random_state=0)).fit(source, y)
    dicts, frames = target[:ITEMS].to_dict("records"), [target[row : row + 1] for row in range(ITEMS)]
    as_dict, as_frame, theirs = medians((model.predict, dicts), (model.predict, frames), (peer.predict, frames))
    yield f"A row of {data.name}, as a dict", "ms", as_dict, theirs
    yield f"A row of {data.name}, as a data frame", "ms", as_frame, theirs


def text_rows(data: Path, folder: Path) -> Iterator[Row]:
    """Each side serves in new processes. A cold start is from Python's start to the first label."""
    (source, y), (target, truth) = read(data, TEXTS)
    model = taught(source, y, target, truth, folder)
    width = model.predictor.n_features
    (folder / "head").write_bytes(pickle.dumps(LogisticRegression().fit(np.eye(len(y), width), y)))  # only timed
    texts = json.dumps(target["text"][:ITEMS].tolist())

    def serve(load: str) -> list[float]:
        command = [sys.executable, "-c", SERVER.format(load=load), folder]
        return json.loads(subprocess.run(command, input=texts, text=True, stdout=subprocess.PIPE, check=True).stdout)

    ours, theirs = np.median([[serve(OURS), serve(THEIRS)] for _ in range(STARTS)], axis=0)
    yield from zip(
        ["A text", "Its process's peak memory", "Its cold start"], ["ms", "MB", "s"], ours, theirs, strict=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=["bank", "forest", "gestures", "intents"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Work | shoreup | Peer | Ratio |\n|---|--:|--:|--:|")
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            rows = (text_rows if name == "intents" else table_rows)(options.data / name, Path(folder))
            for work, unit, ours, theirs in rows:
                print(f"| {work} | {ours:.3g} {unit} | {theirs:.3g} {unit} | {theirs / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
