"""`shoreup query`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from shoreup.cli.common import PATH, next_step, open_project, project_argument, say, scheduler_option, warn
from shoreup.errors import counted


@click.command()
@project_argument
@click.option(
    "--focus", metavar="CLASS", multiple=True, help="A class to fix; repeat it. By default, the model chooses."
)
@click.option("-n", type=int, metavar="N", default=40, show_default=True, help="The size of the batch.")
@click.option(
    "--ask", type=click.Choice(["yes-no", "label"]), help="By default, yes-no with --focus and label without."
)
@click.option("--new", is_flag=True, help="Release the unanswered questions, in place of carrying them forward.")
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    default="batch.csv",
    show_default=True,
    help="A sheet (.csv, .tsv, .xlsx), or tasks for Label Studio (.json).",
)
@scheduler_option
def query(folder: Path, focus: tuple[str, ...], n: int, ask: Any, new: bool, out: Path) -> None:
    """Write the next batch of questions to a sheet.

    Unanswered questions are carried forward, and the batch is topped up. A sheet that holds answers which have not
    been imported is never written over.
    """
    project = open_project(folder)
    batch = project.query(n, focus, ask=ask, new=new, out=out)
    warn([*project.target.notes(), *batch.notes])
    if not batch.questions:
        say(f"There is nothing left to ask, so {out} has no questions.")
        next_step("write out the model", "export", folder, "--out", "model")
        return
    if batch.focus and not focus:
        say(f"No focus was named, so these are about the weakest classes: {', '.join(batch.focus)}.")
    about = Counter(question.focus for question in batch.questions)
    shares = ", ".join(
        f"{count} about {name}" if name else f"{count} for the true class" for name, count in about.most_common()
    )
    say(f"Wrote {counted(len(batch.questions), 'question')} to {out}: {shares}.")
    if batch.carried:
        say(f"{batch.carried:,} of them had been left unanswered; --new releases those.")
    if out.suffix.lower() == ".json":
        next_step("when you have exported the answers from Label Studio", "import", folder, "EXPORT.json")
        return
    if set(about) != {None}:
        say("Fill in answer with yes, no or skip, or label with the true class. An empty row stays open.")
    else:
        say("Fill in label with the true class, (none) or skip. An empty row stays open.")
    next_step("when it is filled in", "import", folder, out)
