"""Small grey images as their pixels. It needs no torch, and suits digits and the like."""

from dataclasses import dataclass

import numpy as np

from shoreup.encoders.base import Encoder
from shoreup.readers import Items
from shoreup.readers.images import UnreadableImage, open_image


@dataclass(frozen=True)
class Pixels(Encoder):
    type = "pixels"
    takes = "images"

    side: int = 16

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        from PIL.Image import Resampling

        vectors = np.zeros((len(items), self.side**2), np.float32)
        reasons = {}
        for row, path in enumerate(items.content):
            try:
                grey = open_image(path, at_least=4 * self.side).convert("L")
            except UnreadableImage as error:
                reasons[row] = error.reason
            else:
                vectors[row] = np.asarray(grey.resize((self.side, self.side), Resampling.BILINEAR)).ravel() / 255
        return vectors, reasons
