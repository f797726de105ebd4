"""Commands about one class."""

from pathlib import Path

import click

from shoreup.cli.common import next_step, open_project, project_argument, say


@click.command()
@project_argument
@click.argument("name", metavar="CLASS")
@click.option("--recall", type=float, metavar="SHARE", help="Find this share of the class, such as 0.95.")
@click.option("--precision", type=float, metavar="SHARE", help="Be right this often when predicting the class.")
def aim(folder: Path, name: str, recall: float | None, precision: float | None) -> None:
    """Set a class's threshold for a recall or a precision.

    The aim holds for every later model and export. With neither option, it is cleared.
    """
    project = open_project(folder)
    name = project.find_class(name)
    project.aim(name, recall=recall, precision=precision)
    if recall is None and precision is None:
        say(f"{name} has no aim now.")
    else:
        wanted = f"recall of {recall:.0%}" if recall is not None else f"precision of {precision:.0%}"
        say(f"The threshold of {name} is now set for a {wanted}, as far as the answers can tell.")
    next_step("measure what the model reaches", "audit", folder)


@click.command("add-class")
@project_argument
@click.argument("name")
def add_class(folder: Path, name: str) -> None:
    """Add a class that turned up in the target.

    It is predicted once answers have shown it.
    """
    open_project(folder).add_class(name)
    say(f"Added the class {name}. You can now give it as a label.")
    next_step("look for more of it", "query", folder, "--focus", name)
