"""The tensors of a safetensors file, each mapped on its own, so that only what is in use takes memory."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_OLD_NAMES = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}


class MissingWeights(LookupError):
    """Holds the tensor's name."""


@dataclass(frozen=True)
class Weights:
    path: Path
    tensors: dict[str, Any]  # the type, shape and offsets of each
    start: int
    prefix: str = ""

    @classmethod
    def open(cls, path: Path) -> Self:
        with path.open("rb") as file:
            size = int.from_bytes(file.read(8), "little")
            tensors = json.loads(file.read(min(size, path.stat().st_size)))
        for old, new in _OLD_NAMES.items():
            tensors = {name.replace(old, new): tensor for name, tensor in tensors.items()}
        return cls(path, tensors, 8 + size)

    def __truediv__(self, module: str) -> Self:
        return replace(self, prefix=f"{self.prefix}{module}.")

    def has(self, module: str) -> bool:
        return any(name.startswith(self.prefix + module) for name in self.tensors)

    def __getitem__(self, name: str) -> np.ndarray:
        """In float32."""
        if (tensor := self.tensors.get(self.prefix + name)) is None:
            raise MissingWeights(self.prefix + name)
        offset, kind = self.start + tensor["data_offsets"][0], tensor["dtype"]
        array = np.asarray(np.memmap(self.path, _TYPES[kind], "r", offset, tuple(tensor["shape"])))
        if kind == "BF16":
            return (array.astype(np.uint32) << 16).view(np.float32)
        return np.require(array, np.float32, "A")
