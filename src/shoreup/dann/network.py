"""A feature extractor, a classifier, and a discriminator that the extractor learns to fool."""

from typing import Any

import torch
from torch import nn

from shoreup.encoders.image import ImageEncoder
from shoreup.encoders.pretrained import import_transformers, loading
from shoreup.errors import ShoreupError

FEATURES = 256
HIDDEN = 1024


class Pooled(nn.Module):
    """A pretrained ResNet, from pixels as bytes to its pooled output."""

    def __init__(self, name: str) -> None:
        super().__init__()
        transformers = import_transformers(name)
        with loading(name):
            self.resnet = ImageEncoder.locate(name).load(transformers.AutoModel, dtype=torch.float32)
        if (kind := self.resnet.config.model_type) != "resnet":
            raise ShoreupError(f"{name} is a {kind}, and only a ResNet is trained end to end. Try microsoft/resnet-50.")
        self.width = self.resnet.config.hidden_sizes[-1]
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]))
        self.register_buffer("std", 255 * torch.tensor([0.229, 0.224, 0.225]))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        values = ((pixels - self.mean) / self.std).permute(0, 3, 1, 2)  # still channels-last in memory
        return self.resnet(pixel_values=values).pooler_output.flatten(1)


class Network(nn.Module):
    def __init__(self, backbone: nn.Module, width: int, n_classes: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.bottleneck = _layer(width, FEATURES)
        self.classifier = nn.Linear(FEATURES, n_classes)
        self.discriminator = nn.Sequential(_layer(FEATURES, HIDDEN), _layer(HIDDEN, HIDDEN), nn.Linear(HIDDEN, 1))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.bottleneck(self.backbone(inputs))

    def loss(self, inputs: torch.Tensor, labels: torch.Tensor, reversal: float) -> torch.Tensor:
        """The source's rows come first, with `labels`. The target's follow, and share the batch statistics."""
        features = self(inputs)
        loss = nn.functional.cross_entropy(self.classifier(features[: len(labels)]).float(), labels)
        if len(inputs) == len(labels):
            return loss
        from_source = (torch.arange(len(inputs), device=inputs.device) < len(labels)).float()
        guesses = self.discriminator(ReverseGradient.apply(features, reversal))[:, 0].float()
        return loss + nn.functional.binary_cross_entropy_with_logits(guesses, from_source)


class ReverseGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: torch.Tensor, factor: float) -> torch.Tensor:
        context.factor = factor
        return features.view_as(features)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return -context.factor * gradient, None


def _layer(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU())
