"""Commands about one class."""

import sys
import warnings
from pathlib import Path

import click

from shoreup.cli.common import next_step, open_project, project_argument, say, warn
from shoreup.shell import quoted


@click.command()
@project_argument
@click.argument("name", metavar="CLASS")
@click.option("--recall", type=float, metavar="SHARE", help="Find this share of the class, such as 0.95.")
@click.option("--precision", type=float, metavar="SHARE", help="Be right this often when predicting the class.")
@click.option("--dry-run", is_flag=True, help="Show the expected cost, and change nothing.")
def aim(folder: Path, name: str, recall: float | None, precision: float | None, dry_run: bool) -> None:
    """Set a class's threshold for a recall or a precision.

    It first shows what that is expected to cost, and at a terminal asks before it gives up real accuracy. The aim
    holds for every later model and export. With neither option, it is cleared.
    """
    from shoreup.audit.aims import CostlyAim

    project = open_project(folder)
    cost = project.aim_cost(name, recall=recall, precision=precision)
    name = cost.name
    say(str(cost))
    if dry_run or (cost.is_high and sys.stdin.isatty() and not click.confirm("Set the aim all the same?")):
        say("Nothing was changed.")
        next_step("raise recall and precision together", "query", folder, "--focus", name)
        return
    with warnings.catch_warnings(action="ignore", category=CostlyAim):
        project.aim(name, recall=recall, precision=precision)
    if cost.is_high:
        warn([f"That is a real loss of accuracy. To take the aim back: {quoted('shoreup', 'aim', folder, name)}"])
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
