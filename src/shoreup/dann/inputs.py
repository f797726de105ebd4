"""Batches for the network. A step's batch depends on the seed and the step alone, so a resumed run is the same run."""

from dataclasses import dataclass

import numpy as np

from shoreup.dann.settings import Settings
from shoreup.numerics.rows import finite
from shoreup.readers import Items, open_image
from shoreup.readers.images import UnreadableImage

EVALUATION_ROWS = 64


def usable_rows(items: Items) -> np.ndarray:
    if items.kind == "embeddings":
        return np.flatnonzero(finite(np.asarray(items.content[:])))
    return np.flatnonzero([_is_readable(path) for path in items.content])


def _is_readable(path: str) -> bool:
    try:
        open_image(path, at_least=8)
    except UnreadableImage:
        return False
    return True


def load(content: np.ndarray, size: int, rng: np.random.Generator | None = None) -> np.ndarray:
    """Embeddings as they are, or the pixels of paths: a random crop and flip with `rng`, and the centre without."""
    if content.ndim == 2:
        return np.array(content, dtype=np.float32)
    return np.stack([_pixels(path, size, rng) for path in content])


def _pixels(path: str, size: int, rng: np.random.Generator | None) -> np.ndarray:
    from PIL import Image

    image = open_image(path, at_least=2 * size)
    if rng is None:
        extent = np.full(2, 224 / 256)
        corner = (1 - extent) / 2
    else:
        stretch = (4 / 3) ** rng.uniform(-1, 1)
        extent = np.sqrt(rng.uniform(0.08, 1) * np.array([stretch, 1 / stretch])).clip(max=1)
        corner = rng.random(2) * (1 - extent)
    left, top, right, bottom = np.concatenate([corner, corner + extent]).clip(0, 1) * np.tile(image.size, 2)
    pixels = np.asarray(image.resize((size, size), Image.Resampling.BILINEAR, (left, top, right, bottom)))
    return pixels[:, ::-1] if rng is not None and rng.random() < 0.5 else pixels


@dataclass(frozen=True)
class TrainingBatches:
    """There is no place here for the target's labels."""

    source: np.ndarray
    labels: np.ndarray
    target: np.ndarray
    settings: Settings

    def __getitem__(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        settings = self.settings
        rng = np.random.default_rng([settings.seed, step])
        domains = [self.source] if settings.source_only else [self.source, self.target]
        rows = [rng.choice(len(domain), settings.batch, replace=len(domain) < settings.batch) for domain in domains]
        inputs = [load(domain[chosen], settings.size, rng) for domain, chosen in zip(domains, rows, strict=True)]
        return np.concatenate(inputs), self.labels[rows[0]]


@dataclass(frozen=True)
class EvaluationBatches:
    content: np.ndarray
    size: int

    def __getitem__(self, start: int) -> np.ndarray:
        return load(self.content[start : start + EVALUATION_ROWS], self.size)
