"""Large pools that are made of real embeddings and noise. Gaussian classes would hide what a shortlist misses."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shoreup.store.arrays import write_rows

BLOCK = 50_000
NOISE = 0.5  # of each feature's standard deviation


def embeddings(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    with np.load(data / "embeddings" / f"{name}.npz") as arrays:
        return arrays["X"].astype(np.float32), arrays["y"]


def banking(data: Path) -> tuple[np.ndarray, ...]:
    """77 intents in 384 features: English as the source, and Moroccan Arabic as the target."""
    return *embeddings(data, "banking77-minilm-english"), *embeddings(data, "banking77-minilm-moroccan")


def noisy_blocks(X: np.ndarray, originals: np.ndarray, seed: int = 0) -> Iterator[np.ndarray]:
    """Row i is a noisy copy of X[originals[i]]. Each noise is the sum of two from a table, which is quicker to draw."""
    rng = np.random.default_rng(seed)
    size = min(len(originals), BLOCK)
    noise = NOISE / 2**0.5 * X.std(axis=0) * rng.standard_normal((2 * size, X.shape[1]), dtype=np.float32)
    for start in range(0, len(originals), BLOCK):
        block = originals[start : start + BLOCK]
        yield X[block] + noise[: len(block)] + noise[size + rng.integers(size, size=len(block))]


def noisy(X: np.ndarray, originals: np.ndarray, seed: int = 0) -> np.ndarray:
    return np.concatenate(list(noisy_blocks(X, originals, seed)))


def make_pool(path: Path, X: np.ndarray, rows: int) -> None:
    """A float16 file, in which row i is a noisy copy of X[i % len(X)]."""
    write_rows(path, (block.astype(np.float16) for block in noisy_blocks(X, np.arange(rows) % len(X))), rows)
