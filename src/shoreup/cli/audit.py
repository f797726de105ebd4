"""`shoreup audit`."""

from pathlib import Path
from typing import Any

import click

from shoreup.cli.common import PATH, next_step, open_project, project_argument, say, warn
from shoreup.errors import counted


@click.command()
@project_argument
@click.option("-n", type=int, metavar="N", default=100, show_default=True, help="The number of questions.")
@click.option(
    "--focus", metavar="CLASS", multiple=True, help="A class to judge; repeat it. By default, those asked about."
)
@click.option("--no-focus", is_flag=True, help="Judge all items, whichever classes were asked about.")
@click.option(
    "--against", metavar="MODEL", help="Compare with this model's id or folder. By default, with the first model."
)
@click.option(
    "--pool/--reserve",
    default=None,
    help="Judge the items that you have, or new ones. By default new ones, unless the reserve cannot show a gain.",
)
@click.option("--more", is_flag=True, help="Go on after the main question is decided, to judge single classes.")
@click.option(
    "--added/--all", default=None, help="Audit only the reserved items of the latest `add`, or the whole reserve."
)
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    default="audit.csv",
    show_default=True,
    help="A sheet (.csv, .tsv, .xlsx), or tasks for Label Studio (.json).",
)
def audit(folder: Path, focus: tuple[str, ...], no_focus: bool, out: Path, **options: Any) -> None:
    """Write questions that decide whether the model is better than before.

    They ask for the true class of items that no model has learned from, and are never learned from. Run it again to
    top the audit up, until it is decided. After more training it audits the new model, and the earlier answers count
    again.
    """
    if focus and no_focus:
        raise click.UsageError("Give --focus or --no-focus, not both.")
    project = open_project(folder)
    batch = project.audit(focus=focus or (() if no_focus else None), out=out, **options)
    warn(project.target.notes())
    for note in batch.notes:
        say(note)
    say()
    if not batch.questions:
        if project.audit_is_decided() and not options["more"]:
            say(
                f"There are no more questions, so {out} has none. For figures on single classes, --more goes on asking."
            )
        else:
            say("Every item of this audit has an answer.")
        next_step("read the verdicts", "report", folder)
        return
    carried = f"; {batch.carried:,} of them had been left open" if batch.carried else ""
    say(f"Wrote {counted(len(batch.questions), 'question')} to {out}{carried}.")
    if out.suffix.lower() == ".json":
        next_step("when you have exported the answers from Label Studio", "import", folder, "EXPORT.json")
        return
    say("Fill in label with the true class, (none) or skip. Work from the top and leave no gaps; stop anywhere.")
    next_step("when it is filled in", "import", folder, out)
