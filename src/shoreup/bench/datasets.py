"""Tasks: a user's own source and target, or those of a public data set in the folder that it unpacks to."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import numpy as np

from shoreup.dataset.inputs import require_groups
from shoreup.errors import ShoreupError, some
from shoreup.readers import Columns, Items, read_items, require_columns

# Saito et al. (2019) keep every image of these, out of DomainNet's 345 classes.
DOMAINNET_126 = """
aircraft_carrier alarm_clock ant anvil asparagus axe banana basket bathtub bear bee bird blackberry blueberry
bottlecap broccoli bus butterfly cactus cake calculator camel camera candle cannon canoe carrot castle cat ceiling_fan
cello cell_phone chair chandelier coffee_cup compass computer cow crab crocodile cruise_ship dog dolphin dragon drums
duck dumbbell elephant eyeglasses feather fence fish flamingo flower foot fork frog giraffe goatee grapes guitar
hammer helicopter helmet horse kangaroo lantern laptop leaf lion lipstick lobster microphone monkey mosquito mouse mug
mushroom onion panda peanut pear peas pencil penguin pig pillow pineapple potato power_outlet purse rabbit raccoon
rhinoceros rifle saxophone screwdriver sea_turtle see_saw sheep shoe skateboard snake speedboat spider squirrel
strawberry streetlight string_bean submarine swan table teapot teddy-bear television The_Eiffel_Tower
The_Great_Wall_of_China tiger toe train truck umbrella vase watermelon whale zebra
"""


@dataclass(frozen=True)
class Task:
    name: str
    source: Path
    target: Path
    batch: int | None = None  # answers in a round; by default 1% of the target
    classes: tuple[str, ...] = ()  # items of other classes are left out; by default all stay
    columns: Columns | None = None
    group_pattern: str | None = None

    def read(self) -> tuple[Items, Items]:
        source, target = (read_items(path, self.columns, self.group_pattern) for path in (self.source, self.target))
        require_columns(self.columns or Columns(), source, target)
        source.require_labels()
        require_groups(target, self.group_pattern)
        for note in source.notes + target.notes:
            warnings.warn(note, stacklevel=2)
        return self._chosen(source), self._chosen(target)

    def _chosen(self, items: Items) -> Items:
        if not self.classes:
            return items
        if missing := sorted(set(self.classes) - set(items.require_labels())):
            raise ShoreupError(f"{items.path} lacks the classes {some(missing)}. Download and unpack it again.")
        return items[np.isin(items.require_labels(), self.classes)]


@dataclass(frozen=True)
class Benchmark:
    domains: dict[str, tuple[str, ...]]  # the paper's short name, and the names that its folder goes by
    sources: tuple[str, ...] = ()  # by default, every domain
    batch: int | None = None
    classes: tuple[str, ...] = ()

    @property
    def pairs(self) -> dict[str, tuple[str, str]]:
        pairs = permutations(self.domains, 2)
        return {
            f"{source}-{target}": (source, target)
            for source, target in pairs
            if source in (self.sources or self.domains)
        }


DATASETS = {
    "office-home": Benchmark(
        {
            "Ar": ("art",),
            "Cl": ("clipart",),
            "Pr": ("product",),
            "Rw": ("real world", "real_world", "realworld", "real"),
        }
    ),
    "domainnet-126": Benchmark(
        {"cl": ("clipart",), "pt": ("painting",), "rl": ("real",), "sk": ("sketch",)},
        sources=("cl", "sk"),
        batch=100,
        classes=tuple(DOMAINNET_126.split()),
    ),
    "visda-2017": Benchmark({"S": ("train",), "R": ("validation",)}, sources=("S",), batch=100),
    "office-31": Benchmark({"A": ("amazon",), "D": ("dslr",), "W": ("webcam",)}),
}


def dataset_tasks(name: str, folder: Path, wanted: Sequence[str] = ()) -> list[Task]:
    """The tasks named in `wanted`, such as "Ar-Cl", or all that the paper uses."""
    if name not in DATASETS:
        raise ShoreupError(f"There is no data set {name!r}. Choose one of {some(DATASETS)}.")
    dataset = DATASETS[name]
    known = {task.casefold(): task for task in dataset.pairs}
    if unknown := [task for task in wanted if task.casefold() not in known]:
        raise ShoreupError(f"{name} has no task {some(unknown)}. Choose among {some(dataset.pairs, 12)}.")
    tasks = []
    for task in dict.fromkeys(known[task.casefold()] for task in wanted or known):
        source, target = (_find_domain(folder, dataset.domains[domain]) for domain in dataset.pairs[task])
        tasks.append(Task(task, source, target, dataset.batch, dataset.classes))
    return tasks


def _find_domain(folder: Path, names: tuple[str, ...]) -> Path:
    """The folder may be the data set's own, or the one that its archive was unpacked in."""
    for pattern in ("*/", "*/*/"):
        for path in sorted(folder.glob(pattern)):
            if path.name.casefold() in names and "__MACOSX" not in path.parts:
                return path
    raise ShoreupError(f"{folder} has no folder named {names[0]!r}. Give the folder that holds the data set's domains.")
