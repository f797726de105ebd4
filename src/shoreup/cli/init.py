"""`shoreup init`."""

from pathlib import Path
from typing import Any

import click

from shoreup.cli.common import (
    PATH,
    encoding_option,
    list_set_aside,
    next_step,
    progress_bars,
    project_argument,
    repeated,
    say,
    scheduler_option,
    warn,
)
from shoreup.errors import counted
from shoreup.shell import quoted


@click.command(short_help="Make a project from a labelled source and a target.")
@project_argument
@click.option("--source", type=PATH, help="Labelled data. Not needed with --predictions or --class.")
@click.option("--target", type=PATH, required=True, help="The data that the model should work on.")
@repeated("--class", "classes", metavar="NAME", help="A class; repeat it. With no source, the names alone are used.")
@repeated(
    "--encoder",
    metavar="NAME",
    help="For images or texts: a Hugging Face name, a folder, or 'pixels'. Repeat it for more views.",
)
@click.option("--label-column", metavar="C", help="The source's column of classes, if it is not named label.")
@click.option("--text-column", metavar="C", help="The column of texts, if it is not named text.")
@click.option("--id-column", metavar="C", help="The column of ids, if it is not named id.")
@click.option("--group-column", metavar="C", help="The column that says which items belong together, if not group.")
@click.option("--group-pattern", metavar="REGEX", help="File names that agree in its brackets form a group: '(.*)_'.")
@click.option(
    "--group-stems/--no-group-stems",
    default=True,
    help="Group files whose names differ only in their last number, if they look alike. On by default.",
)
@click.option("--predictions", type=PATH, metavar="FILE", help="Your own model's probabilities for the target.")
@repeated(
    "--features",
    type=PATH,
    metavar="FILE",
    help="Your own embeddings; repeat it for more views. Images and texts are only shown.",
)
@repeated("--source-features", type=PATH, metavar="FILE", help="Those of the source, if --features lacks them.")
@click.option(
    "--reserve",
    type=float,
    metavar="SHARE",
    help="The share of the target's groups to keep for audits; 0 for none. By default a fifth, up to 20,000 items.",
)
@click.option("--strategy", metavar="NAME", default="default", help="The rule that picks questions, such as paper.")
@click.option("--model", metavar="NAME", help="The model that learns from answers. By default, the strategy's own.")
@click.option("--seed", type=int, metavar="N", default=0, help="The same seed and answers give the same questions.")
@click.option("--cache", type=PATH, metavar="FOLDER", help="Where to cache embeddings, to share them between projects.")
@scheduler_option
@encoding_option
def init(folder: Path, **options: Any) -> None:
    """Make a project in DIR from a labelled source and a target.

    PATH is an image folder, a list of paths and labels, a table of texts or numbers (CSV, xlsx, JSON Lines, Parquet),
    or embeddings (.npy, .npz). Labels that come with the target are not looked at. If init is interrupted, run it
    again: it goes on where it stopped.
    """
    from shoreup.project import Project

    with progress_bars() as progress:
        project = Project.create(folder, **options, progress=progress)
    warn(project.notes)
    settings = project.target.settings
    counts, classes = settings.counts, counted(len(settings.classes), "class", "classes")
    say(f"Made the project {folder}.")
    say(
        f"  Source   {counted(settings.source_size, 'item')} in {classes}"
        if settings.source
        else f"  Source   none; {classes}"
    )
    copies = f", with {counted(counts['duplicates'], 'exact copy', 'exact copies')}" if counts["duplicates"] else ""
    how = "of copies" if project.target.encoders.main.takes == "table" else "of near-duplicates"
    if project.target.index.names is not None:
        how = "by file name" if settings.group_pattern else "as given"
    say(f"  Target   {counted(counts['items'], 'item')} in {counted(counts['groups'], 'group')} ({how}){copies}")
    if counts["reserve"]:
        say(f"  Reserve  {counted(counts['reserve'], 'item')}, kept for audits and never learned from")
        if reach := project.audit_reach():
            say(f"           {reach}")
    elif settings.reserve is None:
        say("  Reserve  none: the target has too few groups for an audit to decide anything")
    else:
        say("  Reserve  none, so an audit will need newly added items")
    names = ", ".join(encoder.name for encoder in project.target.encoders.named.values())
    say(f"  Encoder  {'none: your own embeddings' if project.target.encoders.main.takes == 'embeddings' else names}")
    fitted = "fitted on the source" if settings.source else "from the class names"
    say("  Before   " + ("your own model" if settings.own_model else f"shoreup's own model, {fitted}"))
    if project.target.index.names is None and project.target.parts[0].kind == "images":
        say("If several photographs show one object, say so with --group-pattern, and run init again: it is quick now.")
    list_set_aside(project.set_aside(), f"`shoreup status {quoted(folder)} --json` lists them all")
    next_step("see which classes are weak", "diagnose", folder)
