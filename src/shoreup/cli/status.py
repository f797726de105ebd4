"""`shoreup status`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shoreup.cli.common import (
    counted,
    json_option,
    next_step,
    open_project,
    print_json,
    print_table,
    project_argument,
    say,
    warn,
)

if TYPE_CHECKING:
    from shoreup.project import Project


@click.command()
@project_argument
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show the answers so far, and what is still open."""
    project = open_project(folder)
    now = project.status()
    warn(now.notes)
    if as_json:
        print_json(asdict(now) | {"set_aside": [item._asdict() for item in project.set_aside()]})
        return
    items = now.items
    aside = f", {items['unreadable']:,} set aside" * bool(items["unreadable"])
    say(
        f"Target   {counted(items['items'], 'item')}: "
        f"{items['pool']:,} to learn from, {items['reserve']:,} kept for audits{aside}"
    )
    say(
        f"Answers  {now.answers:,} in {counted(now.batches, 'batch', 'batches')}; "
        f"{now.pending:,} pending, {now.skipped:,} skipped"
    )
    if now.audit_answers or now.audit_pending:
        say(f"Audit    {counted(now.audit_answers, 'answer')}; {now.audit_pending:,} pending")
    if now.classes:
        say()
        aims = [", ".join(f"{metric} {value:.0%}" for metric, value in row.aim.items()) for row in now.classes]
        rows = [(row.name, row.yes, row.no, row.pending, aim) for row, aim in zip(now.classes, aims, strict=True)]
        width = 4 + any(aims)
        print_table(
            ["Class", "Yes", "No", "Pending", "Aim"][:width], [row[:width] for row in rows], ["Yes", "No", "Pending"]
        )
        say()
    if now.answers or now.pending:
        next_batch(project, folder)
    else:
        next_step("see which classes are weak", "diagnose", folder)


def next_batch(project: "Project", folder: Path) -> None:
    """Name the query that goes on as the last one did."""
    batch = next((batch for batch in reversed(project.ledger.batches()) if batch.focus), None)
    yes_no = batch is not None and any(question.focus for question in project.ledger.in_batch(batch.number))
    focus = [word for name in batch.focus for word in ("--focus", name)] if batch and yes_no else []
    purpose = "get the open questions, topped up" if project.ledger.pending() else "get another batch"
    next_step(purpose, "query", folder, *focus)
