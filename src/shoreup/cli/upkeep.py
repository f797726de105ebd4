"""Commands for a project whose data grows or moves."""

from pathlib import Path
from typing import Any

import click

from shoreup.cli.common import (
    PATH,
    encoding_option,
    list_set_aside,
    next_step,
    open_project,
    progress_bars,
    project_argument,
    repeated,
    say,
    scheduler_option,
    warn,
)
from shoreup.errors import counted
from shoreup.shell import quoted


@click.command()
@project_argument
@click.argument("path", type=PATH)
@click.option("--predictions", type=PATH, metavar="FILE", help="Your own model's probabilities, as for init.")
@repeated("--features", type=PATH, metavar="FILE", help="Your own embeddings, as for init.")
@click.option("--prefix", metavar="TEXT", default="", help="Put this before the new ids, if old items have the same.")
@click.option("--reserve", type=float, metavar="SHARE", help="The share to keep for audits; 1 for all. As for init.")
@scheduler_option
@encoding_option
def add(folder: Path, path: Path, **options: Any) -> None:
    """Add target items, and keep every answer.

    Items that the project has already are passed over, so PATH may be the old folder or file after it has grown.
    """
    project = open_project(folder)
    with progress_bars() as progress:
        added = project.add(path, **options, progress=progress)
    warn(added.notes)
    say(f"Added {counted(added.items, 'item')}, of which {added.reserved:,} are kept for audits.")
    if added.known:
        say(f"The project had the other {added.known:,} already.")
    list_set_aside(added.set_aside, f"`shoreup status {quoted(folder)} --json` lists them all")
    next_step("see which classes are weak", "diagnose", folder)


@click.command()
@project_argument
@click.option("--target", type=PATH, help="Where the target, its embeddings or an added part is now.")
@click.option("--source", type=PATH, help="Where the source is now.")
@click.option("--encoder", type=PATH, metavar="FOLDER", help="Where the encoder's folder is now.")
@encoding_option
def relink(folder: Path, **places: Path | None) -> None:
    """Say where a project's data has moved to.

    A project that moved by itself, or along with its data, needs no relinking.
    """
    if not any(places.values()):
        raise click.UsageError("Give --target, --source or --encoder.")
    open_project(folder).relink(**places)
    for name, path in places.items():
        if path:
            say(f"The {name} is now at {path}.")
    next_step("see where the project stands", "status", folder)
