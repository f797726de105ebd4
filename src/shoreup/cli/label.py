"""`shoreup label`."""

import sys
from pathlib import Path

import click

from shoreup.cli.common import next_step, open_project, project_argument, say, warn


@click.command()
@project_argument
@click.option("--port", type=click.IntRange(0, 65535), help="By default the last one, or a free one from 8741 up.")
@click.option("--browser/--no-browser", default=None, help="Open the page. By default, when run in a terminal.")
def label(folder: Path, port: int | None, browser: bool | None) -> None:
    """Run the whole loop in a browser: weak classes, questions, review, audit and report.

    The page is served to this machine only. Its link holds a secret, which is new at each start.
    """
    from shoreup.web import Server

    project = open_project(folder)
    warn(project.status().notes)
    server = Server(project, port)
    warn(server.notes)
    say(f"Label at {server.url}")
    say("Whoever has this link on this machine can see the items and answer. Ctrl+C stops the server.")
    server.run(sys.stdout.isatty() if browser is None else browser)
    say()
    next_step("see where the project stands", "status", folder)
