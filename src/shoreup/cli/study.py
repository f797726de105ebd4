"""The options that `bench` and `exhibit` share, and the study that they describe."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shoreup.cli.common import PATH, progress_bars, scheduler_option, warn
from shoreup.errors import ShoreupError, some
from shoreup.limits import MAX_BATCH

if TYPE_CHECKING:
    from shoreup.bench import Task
    from shoreup.bench.exhibits import Study
    from shoreup.bench.runner import Executor
    from shoreup.dann import Settings
    from shoreup.dataset.encoding import Progress

COUNT = click.IntRange(min=1)


def options(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


reading_options = options(
    click.option("--encoder", metavar="NAME", help="For images and texts: a hub name, a folder, or pixels."),
    *(
        click.option(f"--{role}-column", metavar="C", help=f"A table's column of {role}s.")
        for role in ("id", "label", "text", "group")
    ),
    click.option("--group-pattern", metavar="REGEX", help="Captures the group in an item's file name."),
)

dann_options = options(
    click.option("--backbone", metavar="NAME", help="The ResNet to train end to end.  [default: microsoft/resnet-50]"),
    click.option("--steps", type=COUNT, help="DANN's steps.  [default: 1000 frozen, 20000 end to end]"),
    click.option("--size", default=224, show_default=True, help="The side of an image, for DANN end to end."),
)

study_options = options(
    click.option("--source", "sources", type=PATH, multiple=True, help="Labelled items. Repeat for more tasks."),
    click.option("--target", "targets", type=PATH, multiple=True, help="Labelled items: one for each --source."),
    click.option("--dataset", metavar="NAME", help="office-home, domainnet-126, visda-2017 or office-31."),
    click.option("--data", type=PATH, help="The folder in which you unpacked that data set."),
    click.option("--task", "tasks", multiple=True, help="A task of the data set, as Ar-Cl, or a name for each pair."),
    click.option("--method", "methods", multiple=True, help="RULE or RULE@MODEL. A rule may be FILE.py:NAME."),
    click.option("--model", metavar="NAME", help="The model for each method that names none."),
    click.option("--protocol", type=click.Choice(["paper", "held-out"]), help="Run only one of the two."),
    click.option("--seeds", type=COUNT, default=3, show_default=True, help="How many seeds, counted from 0."),
    click.option("--rounds", type=COUNT, help="Rounds of questions.  [default: 5]"),
    click.option("--batch", type=click.IntRange(1, MAX_BATCH), help="Questions in a round.  [default: the paper's]"),
    click.option("--focus", metavar="CLASS", multiple=True, help="Run only these classes."),
    click.option("--classes", type=COUNT, help="Run a random sample of so many classes."),
    click.option("--dann", type=click.Choice(["frozen", "end-to-end"]), help="Use DANN's features, as the paper does."),
    dann_options,
    reading_options,
    click.option("--jobs", type=COUNT, help="Processes.  [default: one for each core]"),
    scheduler_option,
    click.option("--again", is_flag=True, help="Repeat runs that have a result."),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        default="bench",
        show_default=True,
        help="The folder for features and results.",
    ),
)


def study_of(given: dict[str, Any], progress: "Progress") -> "Study":
    from shoreup.bench import FeatureRecipe, Plan
    from shoreup.bench.exhibits import Study
    from shoreup.bench.methods import Method
    from shoreup.bench.protocols import PROTOCOLS

    if not given["dann"] and given["steps"]:
        raise ShoreupError("--steps is for DANN. Add --dann frozen or --dann end-to-end, or leave it out.")
    dann = dann_settings(given, end_to_end=given["dann"] == "end-to-end")
    plan = Plan(
        tasks_of(given),
        [Method.parse(name, given["model"]) for name in dict.fromkeys(given["methods"])],
        FeatureRecipe(given["encoder"], dann if given["dann"] else None),
        [given["protocol"]] if given["protocol"] else PROTOCOLS,
        given["seeds"],
        given["rounds"],
        given["batch"],
        given["focus"],
        given["classes"],
    )
    return Study(plan, given["out"], executor_of(given), progress, given["again"])


def executor_of(given: dict[str, Any]) -> "Executor":
    from shoreup.bench.runner import on_this_machine
    from shoreup.cluster import connected, spread

    return spread if connected() else on_this_machine(given["jobs"] or -1)


def dann_settings(given: dict[str, Any], end_to_end: bool, **more: Any) -> "Settings":
    from shoreup.dann import DEFAULT_BACKBONE, Settings

    if given["backbone"] and not end_to_end:
        raise ShoreupError("--backbone is for DANN end to end. Ask for that too, or name a frozen one with --encoder.")
    if given["encoder"] and end_to_end:
        raise ShoreupError("--encoder names a frozen network. Name the one to train end to end with --backbone.")
    return Settings(
        (given["backbone"] or DEFAULT_BACKBONE) if end_to_end else None, given["steps"], size=given["size"], **more
    )


def own_task(name: str, source: Path, target: Path, given: dict[str, Any]) -> "Task":
    from shoreup.bench import Task
    from shoreup.readers import Columns

    columns = Columns(*(given[f"{role}_column"] for role in ("id", "label", "text", "group")))
    return Task(name, source, target, columns=columns, group_pattern=given["group_pattern"])


def tasks_of(given: dict[str, Any]) -> list["Task"]:
    from shoreup.bench import dataset_tasks

    sources, targets = given["sources"], given["targets"]
    if given["dataset"] and given["data"] and not sources and not targets:
        tasks = dataset_tasks(given["dataset"], given["data"], given["tasks"])
        return [replace(task, group_pattern=given["group_pattern"]) for task in tasks]
    if given["dataset"] or given["data"] or not sources or len(sources) != len(targets):
        raise ShoreupError("Give either a --target for each --source, or --dataset NAME with --data FOLDER.")
    names = given["tasks"] or [f"{source.stem}-{target.stem}" for source, target in zip(sources, targets, strict=True)]
    if len(set(names)) != len(sources) or len(names) != len(sources):
        raise ShoreupError(f"{len(sources)} pairs go by the names {some(names)}. Name each with a --task of its own.")
    return [own_task(*task, given) for task in zip(names, sources, targets, strict=True)]


@contextmanager
def working() -> Iterator["Progress"]:
    """Progress bars while it lasts, and then its warnings as notes."""
    with warnings.catch_warnings(record=True) as caught, progress_bars() as progress:
        yield progress
    warn(dict.fromkeys(str(warning.message) for warning in caught))
