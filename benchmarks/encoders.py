"""How fast the default encoders embed, beside the usual way to run the same networks.

    pip install --no-deps sentence-transformers
    python benchmarks/encoders.py --images FOLDER --texts TABLE
    python benchmarks/encoders.py --texts TABLE --backends PYTHON

PYTHON is that of the environment which sentence_backends.py describes.
Both sides read the same files with the same threads. Loading is not timed, and each side's best turn counts.
With OMP_NUM_THREADS=1, the times are of CPU, which other programs hardly disturb.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shoreup.encoders import choose_encoder
from shoreup.numerics.rows import unit
from shoreup.readers import Items, read_items

Embed = Callable[[Items], np.ndarray]

CALIBRATION_TEXTS = 300
_clock = time.process_time if os.environ.get("OMP_NUM_THREADS") == "1" else time.perf_counter


@dataclass(frozen=True)
class Comparison:
    work: str
    peer: str
    items: int
    seconds: float
    peer_seconds: float
    least_cosine: float

    @property
    def speedup(self) -> float:
        return self.peer_seconds / self.seconds


def compare_images(folder: Path, count: int = 64, name: str | None = None, turns: int = 2) -> Comparison:
    import torch
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModel

    items = _sample(folder, count)
    encoder = choose_encoder(items, name=name)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    processor = AutoImageProcessor.from_pretrained(encoder.name)
    model = AutoModel.from_pretrained(encoder.name)
    model = getattr(model, "vision_model", model).eval().to(device)

    def plain_loop(items: Items) -> np.ndarray:
        vectors = []
        for start in range(0, len(items), 32):
            images = [Image.open(path).convert("RGB") for path in items.content[start : start + 32]]
            with torch.no_grad():
                output = model(**processor(images, return_tensors="pt").to(device))
            vectors.append(output.pooler_output.flatten(1).cpu().numpy())
        return np.concatenate(vectors)

    timed = _race(lambda items: encoder.encode(items)[0], plain_loop, items, turns)
    return Comparison("Embedding images", "a plain transformers loop", len(items), *timed)


def compare_texts(table: Path, count: int = 1000, name: str | None = None, turns: int = 2) -> Comparison:
    from sentence_transformers import SentenceTransformer

    items = _sample(table, count)
    encoder = choose_encoder(items, name=name)
    model = SentenceTransformer(encoder.name)
    timed = _race(lambda items: encoder.encode(items)[0], lambda items: model.encode(list(items.content)), items, turns)
    return Comparison("Embedding text", "sentence-transformers' encode", len(items), *timed)


def compare_backends(table: Path, python: Path, count: int, name: str | None) -> None:
    sample = _sample(table, count + CALIBRATION_TEXTS)
    items, encoder = sample[:count], choose_encoder(sample, name=name)
    job = {"name": encoder.name, "texts": items.content.tolist(), "calibration": sample.content[count:].tolist()}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps(job))
        subprocess.run([python, Path(__file__).with_name("sentence_backends.py"), folder], check=True)
        seconds = json.loads(Path(folder, "seconds.json").read_bytes())
        vectors = dict(np.load(Path(folder, "vectors.npz")))
    reference = next(iter(vectors.values()))
    for precision in "float32", "int8":
        own = replace(encoder, precision=precision)
        own.encode(items[:8])
        turns = [_timed(lambda items, own=own: own.encode(items)[0], items) for _ in range(2)]
        seconds[f"shoreup, {precision}"], vectors[f"shoreup, {precision}"] = min(turns, key=lambda turn: turn[0])
    print(f"{'':20}{'ms a text':>10}{'mean cosine':>13}{'least':>9}")
    for backend, found in vectors.items():
        cosines = _cosines(found, reference)
        print(f"{backend:20}{1000 * seconds[backend] / len(items):10.1f}{cosines.mean():13.4f}{cosines.min():9.4f}")


def _sample(path: Path, count: int) -> Items:
    items = read_items(path)
    return items[np.random.default_rng(0).permutation(len(items))[:count]]


def _race(ours: Embed, theirs: Embed, items: Items, turns: int) -> tuple[float, float, float]:
    """The best time of each, and the least cosine between their vectors."""
    seconds = [np.inf, np.inf]
    vectors = [embed(items[:8]) for embed in (ours, theirs)]
    for _ in range(turns):
        for side, embed in enumerate((ours, theirs)):
            spent, vectors[side] = _timed(embed, items)
            seconds[side] = min(seconds[side], spent)
    return seconds[0], seconds[1], float(_cosines(*vectors).min())


def _timed(embed: Embed, items: Items) -> tuple[float, np.ndarray]:
    start, vectors = _clock(), embed(items)
    return _clock() - start, vectors


def _cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (unit(first) * unit(second)).sum(axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=Path, help="a folder of images")
    parser.add_argument("--texts", type=Path, help="a table with a text column")
    parser.add_argument("--encoder", help="in place of the default")
    parser.add_argument("--counts", type=int, nargs=2, default=[64, 1000], help="of images and of texts")
    parser.add_argument("--backends", type=Path, metavar="PYTHON", help="time sentence-transformers' back ends")
    arguments = parser.parse_args()
    if arguments.backends:
        compare_backends(arguments.texts, arguments.backends, arguments.counts[1], arguments.encoder)
        return
    works = (arguments.images, compare_images), (arguments.texts, compare_texts)
    for (path, compare), count in zip(works, arguments.counts, strict=True):
        if path:
            result = compare(path, count, arguments.encoder)
            print(
                f"{result.work}: {result.items / result.seconds:,.2f} a second, {result.speedup:.2f}x {result.peer} "
                f"({result.items / result.peer_seconds:,.2f} a second), least cosine {result.least_cosine:.4f}"
            )


if __name__ == "__main__":
    main()
