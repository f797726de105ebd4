"""The training loop. The last step's network is the result: no checkpoint is ever chosen by a score."""

import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from shoreup.dann.inputs import EVALUATION_ROWS, EvaluationBatches, TrainingBatches
from shoreup.dann.network import Network, Pooled
from shoreup.encoders.pretrained import device_and_precision
from shoreup.errors import ShoreupError
from shoreup.store.files import replacing

RATE = 0.01  # a tenth of it for the backbone
CHECKPOINT_SECONDS = 60


class Trainer:
    """Weights stay in float32. Products run in half precision where the hardware has it."""

    def __init__(self, batches: TrainingBatches, n_classes: int) -> None:
        self.batches, self.settings = batches, batches.settings
        self.device, self.precision = device_and_precision()
        backbone = torch.nn.Identity() if self.settings.backbone is None else Pooled(self.settings.backbone)
        width = batches.source.shape[1] if self.settings.backbone is None else backbone.width
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.settings.seed)
            self.network = Network(backbone, width, n_classes).to(self.device, memory_format=torch.channels_last)
        new = [value for name, value in self.network.named_parameters() if not name.startswith("backbone.")]
        groups = [{"params": new, "share": 1.0}, {"params": list(backbone.parameters()), "share": 0.1}]
        self.optimiser = torch.optim.SGD(groups, RATE, momentum=0.9, weight_decay=1e-3, nesterov=True)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.precision == torch.float16)

    def train(self, checkpoint: Path, progress: Callable[[int, int], None]) -> None:
        """Carry on from `checkpoint` if it exists, and save it every minute."""
        parts = {"network": self.network, "optimiser": self.optimiser, "scaler": self.scaler}
        done, length = 0, self.settings.length
        if checkpoint.exists():
            saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
            done = saved["step"]
            for name, part in parts.items():
                if saved[name]:  # the scaler of a run without float16 has no state
                    part.load_state_dict(saved[name])
        self.network.train()
        saved_at = time.monotonic()
        for step, (inputs, labels) in enumerate(self._ahead(self.batches, range(done, length)), done + 1):
            loss = self._step(step - 1, inputs, labels)
            if step == length or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                if not loss.isfinite():
                    raise ShoreupError(f"DANN's loss is {loss} at step {step}. Try SHOREUP_PRECISION=float32.")
                with replacing(checkpoint) as file:
                    torch.save({"step": step} | {name: part.state_dict() for name, part in parts.items()}, file)
                saved_at = time.monotonic()
            progress(step, length)

    def embed(self, content: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each item's features, and the index of its predicted class."""
        self.network.eval()
        batches = EvaluationBatches(content, self.settings.size)
        features, predicted = [], []
        with torch.no_grad(), self._autocast():
            for inputs in self._ahead(batches, range(0, len(content), EVALUATION_ROWS)):
                batch = self.network(inputs.to(self.device, non_blocking=True))
                features.append(batch.float().cpu().numpy())
                predicted.append(self.network.classifier(batch).argmax(dim=1).cpu().numpy())
        return np.concatenate(features), np.concatenate(predicted)

    def _step(self, step: int, inputs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        for group in self.optimiser.param_groups:
            group["lr"] = group["share"] * RATE * (1 + 0.001 * step) ** -0.75
        ramp = min(1000, self.settings.length / 5)  # TLlib's 1,000 steps, or fewer so that a short run gets there too
        with self._autocast():
            inputs, labels = (tensor.to(self.device, non_blocking=True) for tensor in (inputs, labels))
            loss = self.network.loss(inputs, labels, 2 / (1 + math.exp(-step / ramp)) - 1)
        self.optimiser.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.step(self.optimiser)
        self.scaler.update()
        return loss.detach()

    def _autocast(self) -> Any:
        # Frozen embeddings are cheap to train on, and may hold values that float16 cannot.
        half = self.precision != torch.float32 and self.settings.backbone is not None
        return torch.autocast(self.device.type, self.precision if half else None, enabled=half)

    def _ahead(self, batches: Any, keys: range) -> Any:
        """Worker processes decode images while an accelerator works on the batch before."""
        busy = self.device.type != "cpu" and self.settings.backbone is not None
        workers = min(16, os.cpu_count() or 1) if busy else 0
        return torch.utils.data.DataLoader(
            batches, batch_size=None, sampler=keys, num_workers=workers, pin_memory=self.device.type == "cuda"
        )
