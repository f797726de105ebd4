"""What the pretrained image and text encoders share: finding the files, and choosing the device and the precision."""

import hashlib
import json
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from shoreup.encoders.base import Encoder
from shoreup.encoders.weights import MissingWeights, Weights
from shoreup.errors import ShoreupError, require, some
from shoreup.readers.digests import digest_file

LOADING = threading.Lock()  # so that threads which start together load a network once
# A model's folder may also hold training state, other formats, or the user's data.
_MODEL_FILES = ("*config*.json", "modules.json", "tokenizer.json", "*tokens*.json", "vocab.*", "merges.txt", "*.model")
_PRECISIONS = ("int8", "float32", "half")
_ONNX_MODULES = ("onnx", "onnxruntime", "tokenizers")
_UNUSED = ("pooler", "mask_token", "num_batches_tracked")


@dataclass(frozen=True)
class Pretrained(Encoder):
    """`model` is a name on the Hugging Face hub, pinned to the commit `revision`, or a folder, pinned to `digest`.

    With a `precision`, "int8" or "float32", it runs as an ONNX graph on every machine. With none, torch runs it in the
    half precision that the machine has, and the float32 graph stands in where torch is not installed.
    """

    model: str
    revision: str | None = None
    digest: str | None = None
    precision: str | None = None

    @property
    def name(self) -> str:
        return self.model

    def spec(self) -> dict[str, Any]:
        """A later field is left out at its default, so that what was cached before it is still found."""
        first = ("type", "model", "revision", "digest")
        return {name: value for name, value in super().spec().items() if value or name in first}

    @classmethod
    def locate(cls, name: str) -> Self:
        encoder = cls._pinned(name)
        with loading(name):
            return replace(encoder, precision=_graph_precision() if encoder.has_graph() else None)

    def has_graph(self) -> bool:
        """Whether shoreup can write this network as an ONNX graph."""
        return False

    def runs_as_graph(self) -> bool:
        with loading(self.model):
            return self.precision is not None or (find_spec("torch") is None and self.has_graph())

    def require_graph(self) -> None:
        for module in _ONNX_MODULES:
            require(module, "onnx", f"The encoder {self.model}")
        self.check_unchanged()
        if self.precision is None and not self.has_graph():
            raise ShoreupError(
                f"The encoder {self.model} has no ONNX graph. SigLIP, CLIP, DINOv2, BERT, DistilBERT, RoBERTa and "
                "XLM-RoBERTa have one, with their usual preprocessing and their weights in model.safetensors. "
                "Export without --onnx, or start a project from your own embeddings with --features."
            )

    @classmethod
    def _pinned(cls, name: str) -> Self:
        folder = Path(name).expanduser()
        if folder.is_dir():
            if not (folder / "config.json").is_file():
                raise ShoreupError(f"{folder} has no config.json. Give the folder that save_pretrained wrote.")
            local = cls(str(folder.resolve()))
            with loading(name):
                return replace(local, digest=local._digest())
        hub = _import_hub(name)
        with loading(name):
            return cls(name, Path(hub.hf_hub_download(name, "config.json")).parent.name)

    def has_file(self, name: str) -> bool:
        """Without fetching it."""
        if self.revision is None:
            return Path(self.model, name).is_file()
        hub = _import_hub(self.model)
        if isinstance(hub.try_to_load_from_cache(self.model, name, revision=self.revision), str):
            return True
        with hub.utils.disable_progress_bars():
            hub.snapshot_download(self.model, revision=self.revision, allow_patterns=["config.json"])
        # Offline, a file may only be missing from the cache. The hub's list tells, and raises if it was never fetched.
        return any(file.path == name for file in hub.get_cached_repo_tree(self.model, revision=self.revision))

    def file(self, name: str) -> Path | None:
        """One of the model's files, fetched if need be. None if the model has no such file."""
        if not self.has_file(name):
            return None
        if self.revision is None:
            return Path(self.model, name)
        return Path(_import_hub(self.model).hf_hub_download(self.model, name, revision=self.revision))

    def settings(self, name: str) -> Any:
        path = self.file(name)
        return None if path is None else json.loads(path.read_bytes())

    def weights(self, folder: str = "") -> Weights:
        if (path := self.file(f"{folder}model.safetensors")) is None:
            raise ShoreupError(f"The encoder {self.model} has no {folder}model.safetensors. Choose another.")
        return Weights.open(path)

    def load(self, auto_class: Any, **options: Any) -> Any:
        """Code that comes with a model is never run."""
        return auto_class.from_pretrained(self.model, revision=self.revision, trust_remote_code=False, **options)

    def load_network(self, auto_class: Any, precision: Any, part: str = "") -> Any:
        """Refuse any network that would not give the vectors that it gave before. Only `part` of it needs weights."""
        from huggingface_hub.utils import disable_progress_bars, enable_progress_bars

        self.check_unchanged()
        enable_progress_bars()  # the first download takes a while
        network, report = self.load(auto_class, dtype=precision, output_loading_info=True)
        disable_progress_bars()
        prefix = f"{part}." if part and hasattr(network, part) else ""
        needed = (name for name in report["missing_keys"] if name.startswith(prefix))
        if missing := sorted(name for name in needed if not any(unused in name for unused in _UNUSED)):
            raise ShoreupError(f"The encoder {self.model} has no weights for {some(missing, 3)}. Choose another.")
        return network.eval()

    def check_unchanged(self) -> None:
        if self.digest is not None and self.digest != self._digest():
            raise ShoreupError(
                f"The encoder in {self.model} has changed or gone, so its vectors would not match the earlier ones. "
                "Put the earlier model back, or start a new project with this one."
            )

    def local_files(self) -> list[Path]:
        """The files that make up a model in a folder, as paths below it."""
        home = Path(self.model)
        files = []
        for part in {"", *(Path(module["path"]).name for module in self.settings("modules.json") or [])} - {".."}:
            weights = list((home / part).glob("*.safetensors*")) or list((home / part).glob("pytorch_model*"))
            files += weights + [file for pattern in _MODEL_FILES for file in (home / part).glob(pattern)]
        return sorted({file.relative_to(home) for file in files}, key=Path.as_posix)

    def _digest(self) -> str:
        parts = [(file.as_posix(), digest_file(str(self.model / file))) for file in self.local_files()]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def loading(name: str) -> AbstractContextManager[None]:
    """Only a file that cannot be fetched is put down to the name or the network."""
    return _explained(f"Cannot load the encoder {name!r}", fetches=not Path(name).expanduser().is_dir())


def running(name: str) -> AbstractContextManager[None]:
    return _explained(f"The encoder {name!r} loads, and cannot embed an item", fetches=False)


@contextmanager
def _explained(what: str, fetches: bool) -> Iterator[None]:
    try:
        yield
    except ShoreupError:
        raise
    except MissingWeights as error:
        raise ShoreupError(f"{what}: it has no weights for {error}. Choose another.") from None
    except Exception as error:  # the hub and transformers have many kinds
        cause = str(error).strip().partition("\n")[0]
        library = type(error).__module__
        if isinstance(error, ImportError):
            remedy = "Install what it needs with pip, or choose another encoder."
        elif fetches and (isinstance(error, OSError) or library.startswith(("huggingface_hub", "http"))):
            remedy = "Check the name and the network, or give --encoder the folder of a model that transformers saved."
        else:
            remedy = "Choose another encoder, or embed the items yourself and give the vectors with --features."
        raise ShoreupError(f"{what}: {cause}\n{remedy}") from error


def _import_hub(name: str) -> Any:
    require("huggingface_hub", "onnx", f"The encoder {name}")
    import huggingface_hub.constants
    import huggingface_hub.utils

    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    return huggingface_hub


def import_transformers(name: str) -> Any:
    for module in ("torch", "transformers"):
        require(module, "torch", f"The encoder {name}")
    _import_hub(name)
    import transformers

    transformers.logging.set_verbosity_error()  # it reports the classifier's unused weights at length
    transformers.logging.disable_progress_bar()
    return transformers


def _graph_precision() -> str | None:
    """That of a new encoder. None leaves the network to torch."""
    wanted = os.environ.get("SHOREUP_PRECISION")
    if wanted and wanted not in _PRECISIONS:
        raise ShoreupError(f"SHOREUP_PRECISION is {wanted!r}. Unset it, or set it to one of {some(_PRECISIONS)}.")
    if wanted == "half" or (wanted != "int8" and _has_gpu()):
        return None
    return wanted or "int8"


def _has_gpu() -> bool:
    """torch takes seconds to import, so it is asked only on a Mac, or beside a GPU's driver."""
    likely = sys.platform == "darwin" or any(map(shutil.which, ("nvidia-smi", "rocm-smi")))
    return likely and find_spec("torch") is not None and device_and_precision()[0].type != "cpu"


def device_and_precision() -> tuple[Any, Any]:
    """Half precision wherever the hardware has it. Emulated, it would be slower than float32."""
    import torch

    full = os.environ.get("SHOREUP_PRECISION") == "float32"
    if torch.cuda.is_available():
        # Some networks overflow float16, and bfloat16 has the range of float32.
        half = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
        return torch.device("cuda"), torch.float32 if full else half
    if torch.backends.mps.is_available():
        return torch.device("mps"), torch.float32 if full else torch.float16
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.device("cpu"), torch.bfloat16 if native and not full else torch.float32
