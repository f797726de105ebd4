"""What the pretrained image and text encoders share: finding the files, and choosing the device and the precision."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from shoreup.encoders.base import Encoder
from shoreup.errors import ShoreupError, require


@dataclass(frozen=True)
class Pretrained(Encoder):
    """`model` is a name on the Hugging Face hub, pinned to the commit `revision`, or a folder, with no revision."""

    model: str
    revision: str | None

    @property
    def name(self) -> str:
        return self.model

    @classmethod
    def locate(cls, name: str) -> Self:
        folder = Path(name).expanduser()
        if folder.is_dir():
            return cls(str(folder.resolve()), None)
        require("transformers", "torch", f"The encoder {name}")
        from huggingface_hub import hf_hub_download

        with loading(name):
            return cls(name, Path(hf_hub_download(name, "config.json")).parent.name)

    def file(self, name: str) -> Path | None:
        """One of the model's files, fetched if need be. None if the model has no such file."""
        if self.revision is None:
            return path if (path := Path(self.model, name)).is_file() else None
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import RemoteEntryNotFoundError

        try:
            return Path(hf_hub_download(self.model, name, revision=self.revision))
        except RemoteEntryNotFoundError:
            return None

    def settings(self, name: str) -> Any:
        path = self.file(name)
        return None if path is None else json.loads(path.read_bytes())

    def load(self, auto_class: Any, **options: Any) -> Any:
        """Code that comes with a model is never run."""
        return auto_class.from_pretrained(self.model, revision=self.revision, trust_remote_code=False, **options)


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except ShoreupError:
        raise
    except Exception as error:  # the hub and transformers have many kinds, and all mean the same to the user
        cause = str(error).strip().partition("\n")[0]
        raise ShoreupError(
            f"Cannot load the encoder {name!r}: {cause}\n"
            "Check the name and the network, or give --encoder the folder of a model that transformers has saved."
        ) from error


def import_transformers(name: str) -> Any:
    for module in ("torch", "transformers"):
        require(module, "torch", f"The encoder {name}")
    import transformers

    transformers.logging.set_verbosity_error()  # it reports the classifier's unused weights at length
    transformers.logging.disable_progress_bar()
    return transformers


def device_and_precision() -> tuple[Any, Any]:
    """Half precision wherever the hardware has it. Emulated, it would be slower than float32."""
    import torch

    full = os.environ.get("SHOREUP_PRECISION") == "float32"
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.float32 if full else torch.float16
    if torch.backends.mps.is_available():
        return torch.device("mps"), torch.float32 if full else torch.float16
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.device("cpu"), torch.bfloat16 if native and not full else torch.float32
