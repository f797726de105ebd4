"""`shoreup diagnose`."""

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

if TYPE_CHECKING:
    from shoreup.project import Period

SHOWN = 12
SUGGESTED = 3


@click.command()
@project_argument
@click.option("--all", "everything", is_flag=True, help=f"Show every class, and not only the weakest {SHOWN}.")
@click.option("--period", type=int, metavar="N", help="Diagnose the items of an earlier period. The first is 1.")
@json_option
def diagnose(folder: Path, everything: bool, period: int | None, as_json: bool) -> None:
    """Rank the classes by how badly they are likely to do.

    It needs no target labels, and sharpens as answers come in. The figures are estimates: only an audit measures.
    After `add` has brought items that drifted, it is about those, and shows the earlier periods beside them.
    """
    project = open_project(folder)
    rows, target = project.diagnose(period), project.target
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
        say(f"Not seen in {'this period' if target.settings.periods else 'the target'}: {', '.join(unseen)}.")
    weakest = (seen or rows)[: min(SUGGESTED, max(1, len(seen) // 2))]
    for row in weakest:
        if items := target.items(row.examples[:3]):
            say(f"Doubtful items for {row.name}: {', '.join(item.id for item in items)}")
    if len(target.parts) > 1 and len(periods := project.periods()) > 1:
        _show_periods(periods, [str(row.name) for row in shown] + unseen[: None if everything else SHOWN])
        if period not in (None, len(periods)):
            next_step("see the present period, which the questions are about", "diagnose", folder)
            return
    next_step("ask about the weakest", "query", folder, *(word for row in weakest for word in ("--focus", row.name)))


def _show_periods(periods: list["Period"], names: list[str]) -> None:
    from shoreup.report import wording

    say("\nThe F1 that the present model expects in each period:\n")
    header = [f"Period {period.number}" for period in periods]
    rows = [[name, *(wording.expected(period.expected_f1(name)) for period in periods)] for name in names]
    print_table(["Class", *header], rows, right=header)
    say()
    for title, period in zip(header, periods, strict=True):
        say(f"{title} is {wording.period(period)}.")


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"
