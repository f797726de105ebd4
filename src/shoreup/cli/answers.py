"""Commands that record, take back and write out answers."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from shoreup.cli.common import (
    PATH,
    TABLE_FORMATS,
    encoding_option,
    next_step,
    open_project,
    project_argument,
    say,
    warn,
)
from shoreup.cli.status import next_batch
from shoreup.errors import counted, some

if TYPE_CHECKING:
    from shoreup.project import Imported

_CORRECTIONS_SHOWN = 10
overwrite_option = click.option("--overwrite", is_flag=True, help="Let the file's answers replace any others.")
keep_option = click.option("--keep", is_flag=True, help="Where the file contradicts a recorded answer, keep that one.")


def _say_what_differed(done: "Imported") -> None:
    if done.corrected:
        say(f"{counted(done.corrected, 'earlier answer')} corrected:")
        for correction in done.corrections[:_CORRECTIONS_SHOWN]:
            say(f"  {correction}")
        if done.corrected > _CORRECTIONS_SHOWN:
            say(f"  and {done.corrected - _CORRECTIONS_SHOWN:,} more; `shoreup answers --history` writes them all")
    if done.repeated:
        say(f"{counted(done.repeated, 'row')} had been recorded already.")
    if done.superseded:
        say(f"Kept the recorded answers in place of {some(done.superseded)}; --overwrite takes the file's.")


@click.command("import")
@project_argument
@click.argument("file", type=PATH)
@click.option("--add-classes", is_flag=True, help="Take a label that is not a class as a new class.")
@click.option("--annotator", metavar="NAME", help="Who filled in the sheet. Label Studio's export names its own.")
@overwrite_option
@keep_option
@encoding_option
def import_answers(
    folder: Path, file: Path, add_classes: bool, annotator: str | None, overwrite: bool, keep: bool
) -> None:
    """Record a filled sheet, or a Label Studio export.

    All of the file is recorded, or none of it. Importing it again changes nothing, and undoes no later correction.
    If it contradicts an answer from elsewhere, those rows are listed, and you choose --keep or --overwrite.
    """
    project = open_project(folder)
    done = project.import_answers(file, add_classes=add_classes, overwrite=overwrite, keep=keep, annotator=annotator)
    now = project.status()
    warn([*now.notes, *done.notes])
    skips = f" and {counted(done.skipped, 'skip')}" if done.skipped else ""
    say(f"Recorded {counted(done.new - done.skipped, 'new answer')}{skips} from {file}.")
    _say_what_differed(done)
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
@click.option("--out", type=PATH, metavar="FILE", default="answers.csv", show_default=True, help=TABLE_FORMATS)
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
@overwrite_option
@keep_option
@encoding_option
def teach(folder: Path, path: Path, overwrite: bool, keep: bool) -> None:
    """Learn from target labels that you already have.

    PATH is a table of id and label, or the target itself if it has labels. Labels of the reserve are never
    learned from: they are kept for audits.
    """
    done = open_project(folder).import_labels(path, overwrite=overwrite, keep=keep)
    say(f"Took {counted(done.new, 'new label')} from {path}.")
    _say_what_differed(done)
    if done.audit:
        say(f"The file labels {counted(done.audit, 'reserved item')}. Those count for audits, and are not learned.")
    if done.left_out:
        say(f"Left out {counted(done.left_out, 'item')} that had been set aside.")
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
