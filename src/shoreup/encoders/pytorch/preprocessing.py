"""From a picture to the inputs of a network, as the network's own processor makes them."""

from contextlib import suppress
from typing import Any

import numpy as np

Inputs = dict[str, np.ndarray]


class Preprocessor:
    """Where the processor only scales and shifts the resized pixels, they stay bytes until they are on the device."""

    def __init__(self, processor: Any, device: Any, plain_scaling: bool = False) -> None:
        """`plain_scaling` leaves out whatever else the processor does to the values."""
        from PIL import Image

        self.processor, self.device = processor, device
        self.scaling: tuple[Any, Any] | None = None
        self.sample = Image.fromarray(np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8))
        expected = self.prepare(self.sample)["pixel_values"]
        self.side = max(expected.shape) if expected.ndim == 3 else max(self.sample.size)
        matches = False
        with suppress(AttributeError, TypeError, ValueError, RuntimeError):  # the processor has no such options
            self.scaling = self._scaling()
            pixels = self.batch([self.prepare(self.sample)])["pixel_values"].cpu().numpy()
            matches = pixels.shape == (1, *expected.shape) and (
                plain_scaling or np.allclose(pixels, expected, atol=1e-4)
            )
        if not matches:
            self.scaling = None

    def _scaling(self) -> tuple[Any, Any]:
        import torch

        processor = self.processor
        mean, std = (processor.image_mean, processor.image_std) if processor.do_normalize else (0.0, 1.0)
        mean, std = (torch.tensor(value, device=self.device).reshape(-1, 1, 1) for value in (mean, std))
        return (processor.rescale_factor if processor.do_rescale else 1) / std, -mean / std

    def prepare(self, image: Any) -> Inputs:
        """The part that threads can do, for one picture."""
        options = {"do_rescale": False, "do_normalize": False} if self.scaling else {}
        return {name: np.asarray(values[0]) for name, values in self.processor(image, **options).items()}

    def batch(self, prepared: list[Inputs]) -> dict[str, Any]:
        import torch

        stacked = {name: np.stack([inputs[name] for inputs in prepared]) for name in prepared[0]}
        tensors = {name: torch.from_numpy(values).to(self.device) for name, values in stacked.items()}
        if self.scaling:
            gain, offset = self.scaling
            tensors["pixel_values"] = torch.addcmul(offset, tensors["pixel_values"].float(), gain)
        return tensors
