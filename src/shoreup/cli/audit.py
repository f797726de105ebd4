"""`shoreup audit`."""

from pathlib import Path

import click

from shoreup.cli.common import PATH, next_step, open_project, project_argument, say, warn
from shoreup.errors import counted


@click.command()
@project_argument
@click.option("-n", type=int, metavar="N", default=100, show_default=True, help="The number of questions.")
@click.option(
    "--focus", metavar="CLASS", multiple=True, help="A class to judge; repeat it. By default, those asked about."
)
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
def audit(folder: Path, n: int, focus: tuple[str, ...], added: bool | None, out: Path) -> None:
    """Write questions that measure whether the answers helped.

    They ask for the true class of a sample of the reserve, and are never learned from. Run it again to top the audit
    up. After more training it audits the new model, and the earlier answers count again.
    """
    project = open_project(folder)
    batch = project.audit(n, focus, added=added, out=out)
    warn(project.target.notes())
    for note in batch.notes:
        say(note)
    say()
    if not batch.questions:
        say("Every item of this audit has an answer. To audit more, add some: shoreup add DIR PATH --reserve 1")
        next_step("read the verdicts", "report", folder)
        return
    carried = f"; {batch.carried:,} of them had been left open" if batch.carried else ""
    say(f"Wrote {counted(len(batch.questions), 'question')} to {out}{carried}.")
    if out.suffix.lower() == ".json":
        next_step("when you have exported the answers from Label Studio", "import", folder, "EXPORT.json")
        return
    say("Fill in label with the true class, (none) or skip. Work from the top and leave no gaps; stop anywhere.")
    next_step("when it is filled in", "import", folder, out)
