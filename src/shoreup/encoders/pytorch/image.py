"""Images through a network that torch runs."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.util import find_spec
from typing import Any

import numpy as np

from shoreup.encoders.pictures import PROCESSOR_FILES, open_picture
from shoreup.encoders.pretrained import Pretrained, device_and_precision, import_transformers, loading, running
from shoreup.encoders.pytorch.preprocessing import Inputs, Preprocessor
from shoreup.errors import ShoreupError
from shoreup.readers.images import UnreadableImage

_BATCH = {"cpu": 4, "cuda": 128, "mps": 32}


class TorchImages:
    def __init__(self, encoder: Pretrained, scales_twice: bool) -> None:
        transformers = import_transformers(encoder.model)
        import torch

        self.device, self.precision = device_and_precision()
        with loading(encoder.model):
            from_timm = "pretrained_cfg" in (encoder.settings("config.json") or {})
            if from_timm and find_spec("timm") is None:
                raise ShoreupError(f"The encoder {encoder.model} is a timm model. Run: pip install timm")
            config = encoder.load(transformers.AutoConfig)
            # A classifier that was fine-tuned from CLIP or SigLIP has no weights for the text half.
            part = "vision_model" if hasattr(config, "vision_config") else ""
            model = encoder.load_network(transformers.AutoModel, self.precision, part)
            if not from_timm and not any(map(encoder.file, PROCESSOR_FILES)):
                raise ShoreupError(
                    f"The encoder {encoder.model} has no {PROCESSOR_FILES[0]}. Choose a model for images, "
                    "or save its image processor beside it with save_pretrained."
                )
            processor = encoder.load(transformers.AutoImageProcessor, **({} if from_timm else {"backend": "pil"}))
        with running(encoder.model):
            self.model = getattr(model, "vision_model", model).to(self.device, memory_format=torch.channels_last)
            self.masks = config.model_type == "vit_mae"
            if self.masks:
                self.model.config.mask_ratio = 0.0
            plain_scaling = config.model_type == "efficientnet" and not scales_twice
            self.preprocessor = Preprocessor(processor, self.device, plain_scaling)
            sample = [self.preprocessor.prepare(self.preprocessor.sample)]
            first, second = self._forward(sample), self._forward(sample, middle=not from_timm)
            self.width, self.middle_width = first.shape[1], second.shape[1] - first.shape[1]
            if not np.allclose(first, second[:, : self.width], atol=1e-3 * np.abs(first).max()):
                raise ValueError("it gives other vectors each time")

    def embed(self, paths: Sequence[str], middle: bool) -> tuple[np.ndarray, dict[int, str]]:
        vectors = np.zeros((len(paths), self.width + (self.middle_width if middle else 0)), np.float32)
        reasons: dict[int, str] = {}
        start = 0
        for batch in self._decode_ahead(paths):
            rows = [start + offset for offset, pixels in enumerate(batch) if not isinstance(pixels, str)]
            reasons |= {start + offset: reason for offset, reason in enumerate(batch) if isinstance(reason, str)}
            if rows:
                # Half precision rounds differently in a batch of another size, so a short one is filled up.
                filled = np.resize(rows, _BATCH[self.device.type]) - start
                vectors[rows] = self._forward([batch[offset] for offset in filled], middle)[: len(rows)]
            start += len(batch)
        return vectors, reasons

    def _decode_ahead(self, paths: Sequence[str]) -> Iterator[list[Any]]:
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

    def _decode(self, path: str) -> Inputs | str:
        try:
            return self.preprocessor.prepare(open_picture(path, self.preprocessor.side))
        except UnreadableImage as error:
            return error.reason

    def _forward(self, prepared: list[Inputs], middle: bool = False) -> np.ndarray:
        import torch

        with torch.inference_mode():
            inputs = self.preprocessor.batch(prepared)
            layout = torch.channels_last if inputs["pixel_values"].ndim == 4 else torch.preserve_format
            inputs["pixel_values"] = inputs["pixel_values"].to(self.precision, memory_format=layout)
            if self.masks:  # ViT-MAE shuffles its patches by this, and by chance if it is not given
                patches = torch.arange(self.model.embeddings.patch_embeddings.num_patches, device=self.device)
                inputs["noise"] = patches.float().expand(len(prepared), -1)
            output = self.model(**inputs, output_hidden_states=middle)
            # ViT's pooler is a dense layer that its checkpoints lack, so it would hold random weights.
            untrained = hasattr(getattr(self.model, "pooler", None), "dense")
            pooled = None if untrained else getattr(output, "pooler_output", None)
            parts = [(output.last_hidden_state[:, 0] if pooled is None else pooled).flatten(1).float()]
            if middle and (layers := getattr(output, "hidden_states", None)):
                states = layers[len(layers) // 2].float()
                parts.append(states.mean(dim=1 if states.ndim == 3 else (2, 3)))  # over tokens, or over space
            return torch.cat(parts, dim=1).cpu().numpy()
