"""`shoreup label`."""

import sys
from pathlib import Path

import click

from shoreup.cli.common import next_step, open_project, project_argument, say, warn


@click.command()
@project_argument
@click.option("--port", type=click.IntRange(0, 65535), help="By default the last one, or a free one from 8741 up.")
@click.option("--browser/--no-browser", default=None, help="Open the page. By default, for one person at a terminal.")
@click.option(
    "--annotator",
    "annotators",
    metavar="NAME",
    multiple=True,
    help="Give this person a link of their own. Repeat it for a team.",
)
@click.option(
    "--overlap",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    default=0.0,
    help="Put this share of the questions to a second person too, such as 0.1.",
)
def label(folder: Path, port: int | None, browser: bool | None, annotators: tuple[str, ...], overlap: float) -> None:
    """Run the whole loop in a browser: weak classes, questions, review, audit and report.

    The page is served to this machine only. Its link holds a secret, which is new at each start. People who
    work at once get different questions, and each answer is stored with its annotator's name.
    """
    from shoreup.web import Server

    project = open_project(folder)
    warn(project.status().notes)
    server = Server(project, port, annotators, overlap)
    warn(server.notes)
    for name, url in server.links.items():
        say(f"Label at {url}" if name is None else f"Label as {name} at {url}")
    say("Whoever has such a link on this machine can see the items and answer. Ctrl+C stops the server.")
    server.run(sys.stdout.isatty() and len(server.links) == 1 if browser is None else browser)
    say()
    next_step("see where the project stands", "status", folder)
