"""What a check for drift says, as plain data."""

from dataclasses import dataclass

from shoreup.serving.version import Version


@dataclass(frozen=True)
class ClassDrift:
    """It is about the items that the model puts in a class, whatever they truly are."""

    name: str
    share_before: float
    share_now: float
    share_changed: bool
    moved: bool  # whether its items look different
    columns: list[str]  # in which they do, the most changed first


@dataclass(frozen=True)
class ColumnDrift:
    name: str
    change: str  # in words
    plain: bool  # most values lie where next to none did, as with another unit


@dataclass(frozen=True)
class Drift:
    drift: bool
    foreign: bool  # most items lie where next to none did
    model: Version | None
    items: int  # that were checked
    classes: list[ClassDrift]  # the most changed first, like the columns
    columns: list[ColumnDrift]
    examples: list[str]  # the ids of the least familiar items, if there is drift
    expected_accuracy_before: float  # the model's mean probability for its own label
    expected_accuracy_now: float
    advice: str
    notes: list[str]
