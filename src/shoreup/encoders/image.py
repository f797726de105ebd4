"""Images through a pretrained Hugging Face network."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.image import GraphImages, Resizing, has_image_graph, image_graph
from shoreup.encoders.pretrained import LOADING, Pretrained, loading
from shoreup.encoders.pytorch.image import TorchImages
from shoreup.readers import Items


@dataclass(frozen=True)
class ImageEncoder(Pretrained):
    """EfficientNet's processor scales pixels twice. A model that was stored without `scales_twice` learned from one.

    If `split` is not 0, the network's output takes that many columns, and the mean of its middle layer follows.
    """

    type = "image-network"
    takes = "images"

    scales_twice: bool = False
    split: int = 0

    @classmethod
    def locate(cls, name: str) -> Self:
        """CLIP stays with torch, which its text half needs anyway. Its graph is for exports."""
        encoder = super().locate(name)
        with loading(name):
            family = encoder.settings("config.json").get("model_type")
        precision = None if family == "clip" else encoder.precision
        return replace(encoder, precision=precision, scales_twice=family == "efficientnet")

    def with_middle_layer(self) -> Self:
        """Both come from one forward pass. A network that does not show its layers stays as it is."""
        network = self._network()
        return replace(self, split=network.width if network.middle_width else 0)

    def has_graph(self) -> bool:
        return has_image_graph(self)

    def graph(self) -> Graph:
        """From the `pixels` of `resizing()`, to the `vectors` of `encode`."""
        with loading(self.model):
            return image_graph(self, self.resizing(), bool(self.split))

    def resizing(self) -> Resizing:
        with loading(self.model):
            self.require_graph()
            resizing = Resizing.read(self)
        assert resizing is not None
        return resizing

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        return self._network().embed(items.content, bool(self.split))

    def _network(self) -> GraphImages | TorchImages:
        with LOADING:
            return _load(replace(self, split=0))


@lru_cache(maxsize=4)  # a model may have several encoders
def _load(encoder: ImageEncoder) -> GraphImages | TorchImages:
    if encoder.runs_as_graph():
        return GraphImages(encoder, encoder.resizing())
    return TorchImages(encoder, encoder.scales_twice)
