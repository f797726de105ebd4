"""`shoreup check`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from shoreup.cli.common import (
    PATH,
    encoding_option,
    json_option,
    next_step,
    print_json,
    print_table,
    progress_bars,
    repeated,
    say,
    warn,
)
from shoreup.errors import counted, some

if TYPE_CHECKING:
    from shoreup.drift import Drift

_SHOWN = 10


@click.command()
@click.argument("model", type=PATH)
@click.argument("path", type=PATH)
@click.option("--predictions", type=PATH, metavar="FILE", help="Your own model's probabilities, if MODEL corrects it.")
@repeated("--features", type=PATH, metavar="FILE", help="Your own embeddings, if the project ran on them.")
@click.option("--cache", type=PATH, metavar="FOLDER", help="Cache embeddings here, to share them with predict.")
@json_option
@encoding_option
def check(
    model: Path,
    path: Path,
    predictions: Path | None,
    features: tuple[Path, ...] | None,
    cache: Path | None,
    as_json: bool,
) -> None:
    """Tell whether new data has drifted from what an exported model was fitted on.

    It needs no labels and no project. Drift is no error, so the status is 0 either way: scripts read "drift" in the
    JSON.
    """
    from shoreup import drift
    from shoreup.serving import Export

    exported = Export.load(model)
    given = exported.read(path, predictions, features)
    with progress_bars() as progress:
        found = drift.check(exported, given, progress, cache)
    warn([*given.notes, *found.notes])
    if as_json:
        print_json(found)
        return
    _show(found)
    needs = [word for file in features or () for word in ("--features", file)]
    needs += ["--predictions", predictions] if predictions else []
    if found.drift and found.model:
        next_step("with the model's project as DIR", "add", "DIR", path, *needs)
    elif found.drift:
        next_step("start a project on these items", "init", "DIR", "--source", "SOURCE", "--target", path, *needs)
    else:
        next_step("use the model", "predict", model, path, *needs)


def _show(found: "Drift") -> None:
    lead = "Drift: these are unlike" if found.drift else "No drift: these are like"
    model = f"the model {found.model}" if found.model else "the model"
    say(f"{lead} the items that {model} was fitted on. Checked {counted(found.items, 'item')}.")
    say(
        f"By its own estimate its accuracy is {found.expected_accuracy_now:.0%} here, and was "
        f"{found.expected_accuracy_before:.0%}.{' Under drift that is often too high.' * found.drift}\n"
    )
    classes = [
        [
            row.name,
            f"{row.share_before:.0%} to {row.share_now:.0%}" if row.share_changed else "",
            (f"in {some(row.columns, 3)}" if row.columns else "yes") if row.moved else "",
        ]
        for row in found.classes
    ]
    columns = [[column.name, column.change] for column in found.columns]
    for header, rows in ((["Column", "Change"], columns), (["Predicted class", "Share", "Looks different"], classes)):
        if rows:
            print_table(header, rows[:_SHOWN])
            say(f"and {len(rows) - _SHOWN:,} more, which --json lists\n" if len(rows) > _SHOWN else "")
    if found.examples:
        say(f"The least familiar items: {some(found.examples)}.")
    say(found.advice)
