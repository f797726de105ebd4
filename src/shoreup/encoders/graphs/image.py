"""Images through an ONNX graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shoreup.encoders.graphs import clip, dinov2, siglip
from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.runtime import Session, side_by_side
from shoreup.encoders.pictures import open_picture
from shoreup.encoders.pretrained import Pretrained, loading
from shoreup.readers.images import UnreadableImage

# Each has `image_settings`, which is None for a variant with no graph, and `image_half`, which takes those and
# normalised pixels, and gives the embeddings and the means of the middle layer.
_FAMILIES = {"siglip": siglip, "clip": clip, "dinov2": dinov2}
_FILTERS = {"SiglipImageProcessor": 3, "ViTImageProcessor": 2}  # these only resize and scale, by default with this
_CROPPING = ("CLIPImageProcessor", "CLIPFeatureExtractor", "BitImageProcessor")


@dataclass(frozen=True)
class Resizing:
    """All the preparing that an image needs: Pillow's filter `resample` makes it a square, and the graph scales it.

    With a `shortest_edge`, it is resized to that and keeps its shape, and the square is cut from its middle.
    """

    side: int
    resample: int
    gain: np.ndarray
    offset: np.ndarray
    shortest_edge: int | None

    @classmethod
    def read(cls, encoder: Pretrained) -> Self | None:
        """None if the network's processor does more than that."""
        settings = encoder.settings("preprocessor_config.json") or {}
        kind = settings.get("image_processor_type", settings.get("feature_extractor_type", "")).removesuffix("Fast")
        crops, size = settings.get("do_center_crop", kind in _CROPPING), settings.get("size", 224)
        if crops and kind in _CROPPING and {"image_mean", "image_std"} <= set(settings):
            side, edge = _length(settings.get("crop_size", 224), "height", "width"), _length(size, "shortest_edge")
        elif not crops and kind in _FILTERS:
            side = edge = _length(size, "height", "width")
        else:
            return None
        if not 0 < side <= edge or not settings.get("do_resize", True):
            return None
        scale = settings.get("rescale_factor", 1 / 255) if settings.get("do_rescale", True) else 1
        moments = [settings.get(key, 0.5) for key in ("image_mean", "image_std")]
        mean, std = map(np.array, moments if settings.get("do_normalize", True) else (0.0, 1.0))
        return cls(
            side, settings.get("resample", _FILTERS.get(kind, 3)), scale / std, -mean / std, edge if crops else None
        )

    def pixels(self, path: Any) -> np.ndarray:
        image, side = open_picture(path, self.side), self.side
        if self.shortest_edge is None:
            return np.asarray(image.resize((side, side), self.resample))
        width, height = (self.shortest_edge * length // min(image.size) for length in image.size)
        left, top = (width - side) // 2, (height - side) // 2
        return np.asarray(image.resize((width, height), self.resample).crop((left, top, left + side, top + side)))


def _length(size: Any, *keys: str) -> int:
    """Of a processor's size, which is a number or has that number under just these keys. 0 for any other."""
    length = size.get(keys[0]) if isinstance(size, dict) else size
    return length if isinstance(length, int) and size in (length, dict.fromkeys(keys, length)) else 0


def has_image_graph(encoder: Pretrained) -> bool:
    config = encoder.settings("config.json")
    if config.get("model_type") not in _FAMILIES or not encoder.has_file("model.safetensors"):
        return False
    resizing = Resizing.read(encoder)
    return resizing is not None and _FAMILIES[config["model_type"]].image_settings(config, resizing.side) is not None


def image_graph(encoder: Pretrained, resizing: Resizing, middle: bool) -> Graph:
    """From `pixels`, bytes with the shape (batch, side, side, 3), to `vectors`."""
    graph, config, side = Graph(), encoder.settings("config.json"), resizing.side
    op, pixels = graph.op, graph.input("pixels", np.uint8, ("batch", side, side, 3))
    scaled = op("Add", op("Mul", op("Cast", pixels, to=1), resizing.gain), resizing.offset)
    family = _FAMILIES[config["model_type"]]
    settings = family.image_settings(config, side)
    parts = family.image_half(graph, scaled, settings, encoder.weights(), encoder.precision == "int8")[: 1 + middle]
    graph.output("vectors", op("Concat", *parts, axis=1), len(parts) * settings["hidden_size"])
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
