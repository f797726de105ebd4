"""Images through a pretrained Hugging Face network."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from shoreup.encoders.pretrained import Pretrained, device_and_precision, import_transformers, loading
from shoreup.readers import Items
from shoreup.readers.images import UnreadableImage, open_image

_BATCH = {"cpu": 4, "cuda": 128, "mps": 32}
_MOST_ELONGATED = 8


@dataclass(frozen=True)
class ImageEncoder(Pretrained):
    type = "image-network"
    takes = "images"

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        network = _load(self)
        vectors = np.zeros((len(items), network.width), np.float32)
        reasons: dict[int, str] = {}
        start = 0
        for batch in network.decode_ahead(items.content):
            rows = [start + offset for offset, pixels in enumerate(batch) if not isinstance(pixels, str)]
            reasons |= {start + offset: reason for offset, reason in enumerate(batch) if isinstance(reason, str)}
            if rows:
                # Half precision rounds differently in a batch of another size, so a short one is filled up.
                filled = np.resize(rows, _BATCH[network.device.type]) - start
                vectors[rows] = network.embed(np.stack([batch[offset] for offset in filled]))[: len(rows)]
            start += len(batch)
        return vectors, reasons


class _Network:
    """The model's own processor resizes and crops. Pixels stay bytes until they are on the device."""

    def __init__(self, encoder: ImageEncoder) -> None:
        transformers = import_transformers(encoder.model)
        import torch
        from PIL import Image

        self.device, self.precision = device_and_precision()
        with loading(encoder.model):
            model = encoder.load_network(transformers.AutoModel, self.precision)
            self.processor = processor = encoder.load(transformers.AutoImageProcessor, backend="pil")
            self.model = getattr(model, "vision_model", model).to(self.device, memory_format=torch.channels_last)
            mean, std = (processor.image_mean, processor.image_std) if processor.do_normalize else (0.0, 1.0)
            mean, std = (torch.tensor(value, device=self.device).reshape(-1, 1, 1) for value in (mean, std))
            self.gain, self.offset = (processor.rescale_factor if processor.do_rescale else 1) / std, -mean / std
            blank = self._resize(Image.new("RGB", (256, 256)))
            self.side = max(blank.shape)
            self.width = self.embed(blank[None]).shape[1]

    def decode_ahead(self, paths: Sequence[str]) -> Iterator[list[Any]]:
        """Batches of pixels, or of reasons, which threads prepare while the network works on the batch before."""
        size = _BATCH[self.device.type]
        threads = 2 if self.device.type == "cpu" else min(16, os.cpu_count() or 1)
        ahead: deque[list[Future]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for start in range(0, len(paths), size):
                ahead.append([pool.submit(self._decode, path) for path in paths[start : start + size]])
                if len(ahead) > 2:
                    yield [future.result() for future in ahead.popleft()]
            for batch in ahead:
                yield [future.result() for future in batch]

    def _decode(self, path: str) -> np.ndarray | str:
        try:
            image = open_image(path, at_least=2 * self.side)
        except UnreadableImage as error:
            return error.reason
        # Resizing by the shorter side would make gigabytes of a thin strip.
        width, height = (min(side, _MOST_ELONGATED * min(image.size)) for side in image.size)
        left, top = (image.width - width) // 2, (image.height - height) // 2
        return self._resize(image.crop((left, top, left + width, top + height)) if left or top else image)

    def _resize(self, image: Any) -> np.ndarray:
        return np.asarray(self.processor(image, do_rescale=False, do_normalize=False)["pixel_values"][0])

    def embed(self, pixels: np.ndarray) -> np.ndarray:
        import torch

        with torch.inference_mode():
            values = torch.addcmul(self.offset, torch.from_numpy(pixels).to(self.device).float(), self.gain)
            output = self.model(pixel_values=values.to(self.precision, memory_format=torch.channels_last))
            # ViT's pooler is a dense layer that its checkpoints lack, so it would hold random weights.
            untrained = hasattr(getattr(self.model, "pooler", None), "dense")
            pooled = None if untrained else getattr(output, "pooler_output", None)
            return (output.last_hidden_state[:, 0] if pooled is None else pooled).flatten(1).float().cpu().numpy()


_load = lru_cache(maxsize=4)(_Network)  # a model may have several encoders
