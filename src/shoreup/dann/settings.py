"""What can be chosen about a DANN run. All else follows the recipe of TLlib, which the paper's authors used."""

from dataclasses import dataclass

from shoreup.errors import ShoreupError

DEFAULT_BACKBONE = "microsoft/resnet-50"
END_TO_END_STEPS = 20_000
FROZEN_STEPS = 1_000


@dataclass(frozen=True)
class Settings:
    backbone: str | None = None  # a hub name or a folder, to train on images; None trains on frozen embeddings
    steps: int | None = None
    batch: int = 32  # from each domain
    size: int = 224  # of an image's side
    source_only: bool = False  # the same network and schedule with no target, as a control
    seed: int = 0

    def __post_init__(self) -> None:
        if self.length < 1 or self.batch < 2 or self.size < 32 or self.seed < 0:
            raise ShoreupError(
                "DANN needs at least 1 step, a batch of 2, images of 32 pixels and a seed of 0, "
                f"not {self.length}, {self.batch}, {self.size} and {self.seed}."
            )

    @property
    def length(self) -> int:
        usual = FROZEN_STEPS if self.backbone is None else END_TO_END_STEPS
        return usual if self.steps is None else self.steps
