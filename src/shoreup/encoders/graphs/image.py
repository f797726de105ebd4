"""Images through an ONNX graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shoreup.encoders.graphs import siglip
from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.runtime import Session, side_by_side
from shoreup.encoders.pictures import open_picture
from shoreup.encoders.pretrained import Pretrained, loading
from shoreup.readers.images import UnreadableImage

_FILTERS = {"SiglipImageProcessor": 3, "ViTImageProcessor": 2}  # these only resize and scale, by default with this


@dataclass(frozen=True)
class Resizing:
    """All the preparing that an image needs: Pillow's filter `resample` makes it a square, and the graph scales it."""

    side: int
    resample: int
    gain: np.ndarray
    offset: np.ndarray

    @classmethod
    def read(cls, encoder: Pretrained) -> Self | None:
        """None if the network's processor does more than that."""
        settings = encoder.settings("preprocessor_config.json") or {}
        kind, size = settings.get("image_processor_type", "").removesuffix("Fast"), settings.get("size", 224)
        own = siglip.half(encoder.settings("config.json"), "vision")["image_size"]
        if kind not in _FILTERS or size not in (own, {"height": own, "width": own}):
            return None
        if settings.get("do_center_crop") or not settings.get("do_resize", True):
            return None
        scale = settings.get("rescale_factor", 1 / 255) if settings.get("do_rescale", True) else 1
        moments = [settings.get(key, 0.5) for key in ("image_mean", "image_std")]
        mean, std = map(np.array, moments if settings.get("do_normalize", True) else (0.0, 1.0))
        return cls(own, settings.get("resample", _FILTERS[kind]), scale / std, -mean / std)

    def pixels(self, path: Any) -> np.ndarray:
        return np.asarray(open_picture(path, self.side).resize((self.side, self.side), self.resample))


def has_image_graph(encoder: Pretrained) -> bool:
    is_known = siglip.is_siglip(encoder.settings("config.json"))
    return is_known and encoder.has_file("model.safetensors") and Resizing.read(encoder) is not None


def image_graph(encoder: Pretrained, resizing: Resizing, middle: bool) -> Graph:
    """From `pixels`, bytes with the shape (batch, side, side, 3), to `vectors`."""
    graph, config, side = Graph(), encoder.settings("config.json"), resizing.side
    op, pixels = graph.op, graph.input("pixels", np.uint8, ("batch", side, side, 3))
    scaled = op("Add", op("Mul", op("Cast", pixels, to=1), resizing.gain), resizing.offset)
    parts = siglip.image_half(graph, scaled, config, encoder.weights(), encoder.precision == "int8")[: 1 + middle]
    graph.output("vectors", op("Concat", *parts, axis=1), len(parts) * siglip.half(config, "vision")["hidden_size"])
    return graph


class GraphImages:
    def __init__(self, encoder: Pretrained, resizing: Resizing) -> None:
        with loading(encoder.model):
            self.resizing, self.session = resizing, Session(image_graph(encoder, resizing, middle=True))
        self.width = self.middle_width = self.session.width // 2

    def embed(self, paths: Sequence[str], middle: bool) -> tuple[np.ndarray, dict[int, str]]:
        vectors, reasons = np.zeros((len(paths), self.width * (1 + middle)), np.float32), dict[int, str]()

        def run(row: int) -> None:  # an image has so many tokens that a batch would be no faster
            try:
                pixels = self.resizing.pixels(paths[row])
                vectors[row] = self.session.run({"pixels": pixels[None]})[0, : vectors.shape[1]]
            except UnreadableImage as error:
                reasons[row] = error.reason

        side_by_side(run, range(len(paths)))
        return vectors, reasons
