"""`shoreup status`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shoreup.cli.common import (
    json_option,
    next_step,
    open_project,
    print_json,
    print_table,
    project_argument,
    say,
    warn,
)
from shoreup.errors import counted

if TYPE_CHECKING:
    from shoreup.project import Project


@click.command()
@project_argument
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show the answers so far, what is still open, and whether more answers are likely to help."""
    project = open_project(folder)
    now, advice = project.status(), project.advice()
    warn(now.notes)
    if as_json:
        trust = {"advice": advice, "audit_is_current": project.audit_is_current(), "model": project.version()}
        print_json(asdict(now) | trust | {"set_aside": [item._asdict() for item in project.set_aside()]})
        return
    items = now.items
    aside = f", {items['unreadable']:,} set aside" if items["unreadable"] else ""
    say(
        f"Target   {counted(items['items'], 'item')}: "
        f"{items['pool']:,} to learn from, {items['reserve']:,} kept for audits{aside}"
    )
    say(
        f"Answers  {now.answers:,} in {counted(now.batches, 'batch', 'batches')}; "
        f"{now.pending:,} pending, {now.skipped:,} skipped"
    )
    say(f"Model    {project.version()}")
    if now.audit_answers or now.audit_pending:
        stale = "" if project.audit_is_current() else "; it is about an earlier model"
        say(f"Audit    {counted(now.audit_answers, 'answer')}; {now.audit_pending:,} pending{stale}")
    if now.classes:
        say()
        aims = [", ".join(f"{metric} {value:.0%}" for metric, value in row.aim.items()) for row in now.classes]
        advised = {row.name: f"{'Ask more' if row.more else 'Stop'}. {row.reason}" for row in advice}
        rows = [
            (row.name, row.yes, row.no, row.pending, advised.get(row.name, ""), aim)
            for row, aim in zip(now.classes, aims, strict=True)
        ]
        header = ["Class", "Yes", "No", "Pending", "Advice", "Aim"][: 5 + any(aims)]
        print_table(header, [row[: len(header)] for row in rows], header[1:4])
        say()
    if now.answers or now.pending:
        next_batch(project, folder)
    else:
        next_step("see which classes are weak", "diagnose", folder)


def next_batch(project: "Project", folder: Path) -> None:
    """Name the query that goes on as the last one did, without the classes that are done."""
    plan, pending = project.last_plan(), project.pending()
    done = {row.name for row in project.advice() if not row.more}
    if plan and plan.focus and done.issuperset(plan.focus) and not pending:
        audited = project.audit_is_current()
        next_step(
            "read the verdicts" if audited else "measure what it brought", "report" if audited else "audit", folder
        )
        return
    names = plan.focus if plan and plan.ask == "yes-no" else ()
    focus = [word for name in names if name not in done for word in ("--focus", name)]
    focus += ["--ask", "yes-no"] if plan and plan.ask == "yes-no" and not plan.focus else []
    purpose = "get the open questions, topped up" if pending else "get another batch"
    next_step(purpose, "query", folder, *focus)
