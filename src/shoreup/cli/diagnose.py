"""`shoreup diagnose`."""

from dataclasses import asdict
from pathlib import Path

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

SHOWN = 12
SUGGESTED = 3


@click.command()
@project_argument
@click.option("--all", "everything", is_flag=True, help=f"Show every class, and not only the weakest {SHOWN}.")
@json_option
def diagnose(folder: Path, everything: bool, as_json: bool) -> None:
    """Rank the classes by how badly they are likely to do.

    It needs no target labels, and sharpens as answers come in. The figures are estimates: only an audit measures.
    """
    project = open_project(folder)
    rows, target = project.diagnose(), project.target
    warn(target.notes())
    if as_json:
        print_json([asdict(row) | {"examples": [item.id for item in target.items(row.examples)]} for row in rows])
        return
    seen, unseen = [row for row in rows if row.seen], [str(row.name) for row in rows if not row.seen]
    shown = seen if everything else seen[:SHOWN]
    say("Weakest first. These are estimates, and Rank is where a class may well stand.\n")
    print_table(
        ["Class", "Expected F1", "Rank", "Predicted", "Why"],
        [(row.name, f"{row.expected_f1:.0%}", _span(*row.rank_range), f"{row.share:.1%}", row.reason) for row in shown],
        right=["Expected F1", "Rank", "Predicted"],
    )
    say()
    if len(shown) < len(seen):
        say(f"{len(seen) - len(shown):,} stronger classes are left out; --all shows them.")
    if unseen:
        say(f"Not seen in the target: {', '.join(unseen)}.")
    weakest = (seen or rows)[: min(SUGGESTED, max(1, len(seen) // 2))]
    for row in weakest:
        if items := target.items(row.examples[:3]):
            say(f"Doubtful items for {row.name}: {', '.join(item.id for item in items)}")
    next_step("ask about the weakest", "query", folder, *(word for row in weakest for word in ("--focus", row.name)))


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"
