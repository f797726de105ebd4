"""Commands that record, take back and write out answers."""

from pathlib import Path

import click

from shoreup.cli.common import PATH, encoding_option, next_step, open_project, project_argument, say, warn
from shoreup.cli.status import next_batch
from shoreup.errors import counted, some


@click.command("import")
@project_argument
@click.argument("file", type=PATH)
@click.option("--add-classes", is_flag=True, help="Take a label that is not a class as a new class.")
@click.option("--overwrite", is_flag=True, help="Let the file's answers stand even where they were corrected later.")
@encoding_option
def import_answers(folder: Path, file: Path, add_classes: bool, overwrite: bool) -> None:
    """Record a filled sheet, or a Label Studio export.

    All of the file is recorded, or none of it. Importing it again changes nothing, and undoes no later correction.
    """
    project = open_project(folder)
    done = project.import_answers(file, add_classes=add_classes, overwrite=overwrite)
    now = project.status()
    warn(now.notes)
    skips = f" and {counted(done.skipped, 'skip')}" if done.skipped else ""
    say(f"Recorded {counted(done.new - done.skipped, 'new answer')}{skips} from {file}.")
    if done.corrected:
        say(f"{counted(done.corrected, 'earlier answer')} corrected.")
    if done.repeated:
        say(f"{counted(done.repeated, 'row')} had been recorded already.")
    if done.superseded:
        say(f"Kept your later corrections of {some(done.superseded)}; --overwrite puts the file's answers back.")
    if done.new_classes:
        say(f"New classes: {', '.join(done.new_classes)}.")
    if done.audit:
        say(f"The audit has {counted(now.audit_answers, 'answer')}, and {now.audit_pending:,} pending.")
        next_step("read the verdicts", "report", folder)
    else:
        say(f"The project has {counted(now.answers, 'answer')}, and {now.pending:,} pending.")
        next_batch(project, folder)


@click.command()
@project_argument
@click.option("--out", type=PATH, metavar="FILE", default="answers.csv", show_default=True, help="A CSV file.")
@click.option("--history", is_flag=True, help="Write every event, with skips, corrections and withdrawals.")
def answers(folder: Path, out: Path, history: bool) -> None:
    """Write all answers as a table, to train your own network on.

    The column label holds the true class where it is known. Rows whose purpose is audit are your test set.
    """
    rows = open_project(folder).write_answers(out, history=history)
    say(f"Wrote {counted(rows, 'event' if history else 'answer')} to {out}.")
    next_step("see where the project stands", "status", folder)


@click.command()
@project_argument
@click.argument("path", type=PATH)
@encoding_option
def teach(folder: Path, path: Path) -> None:
    """Learn from target labels that you already have.

    PATH is a table of id and label, or the target itself if it has labels. Items of the reserve are left out.
    """
    project = open_project(folder)
    taught, left_out = project.teach_from(path)
    say(f"Took {counted(taught, 'new label')} from {path}.")
    if left_out:
        say(f"Left out {counted(left_out, 'item')}, reserved for audits or unreadable.")
    next_step("see which classes are still weak", "diagnose", folder)


@click.command()
@project_argument
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def withdraw(folder: Path, ids: tuple[str, ...]) -> None:
    """Take back the answers about some items.

    The model becomes one that never saw them. The history is kept.
    """
    say(f"Withdrew {counted(open_project(folder).withdraw(ids, 'command'), 'answer')}.")
    next_step("see where the project stands", "status", folder)


@click.command()
@project_argument
@click.argument("ids", metavar="[ID]...", nargs=-1)
def requeue(folder: Path, ids: tuple[str, ...]) -> None:
    """Put skipped questions back in the open batch.

    With no ID, all of them.
    """
    project = open_project(folder)
    say(f"Put {counted(project.requeue(ids or None, 'command'), 'skipped question')} back.")
    next_batch(project, folder)
