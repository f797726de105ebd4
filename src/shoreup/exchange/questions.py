"""What is put to a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shoreup.cells import CONTROL


@dataclass(frozen=True)
class SheetQuestion:
    """Is this item of the class `focus`? With no focus: what is its class? `shown` comes from `Items.show`."""

    key: str
    id: str
    focus: str | None = None
    shown: Mapping[str, str] = field(default_factory=dict)
    suggestion: str | None = None


def without_controls(text: str) -> str:
    return CONTROL.sub(" ", text)
