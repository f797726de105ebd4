"""Small grey images as their pixels. It needs no torch, and suits digits and the like."""

from collections.abc import Callable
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
        return encode_grey(items, self.side, self.side**2, self.describe)

    def describe(self, grey: np.ndarray) -> np.ndarray:
        """Of several grey squares."""
        return grey.reshape(-1, self.side**2) / 255


def encode_grey(
    items: Items, side: int, width: int, describe: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, dict[int, str]]:
    """`describe` makes `width` numbers of each grey square. An unreadable image gets zeros and a reason."""
    from PIL.Image import Resampling

    vectors = np.zeros((len(items), width), np.float32)
    reasons = {}
    for row, image in enumerate(items.content):
        try:
            grey = open_image(image, at_least=4 * side).convert("L")
        except UnreadableImage as error:
            reasons[row] = error.reason
        else:
            vectors[row] = describe(np.asarray(grey.resize((side, side), Resampling.BILINEAR), float)[None])[0]
    return vectors, reasons
