"""What commands share: their project argument, and their ways of showing things."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shoreup.cli.group import note, printable
from shoreup.errors import counted
from shoreup.shell import program, quoted

if TYPE_CHECKING:
    from shoreup.dataset.encoding import Progress
    from shoreup.project import Project

PATH = click.Path(path_type=Path)
TABLE_FORMATS = "A table: .csv, .tsv, .xlsx for Excel, or .parquet or .jsonl for exact joins."
project_argument = click.argument("folder", metavar="DIR", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


def repeated(*names: str, **settings: Any) -> Callable[[Any], Any]:
    """An option that may be given several times, and is None if it is not given."""
    return click.option(*names, multiple=True, callback=lambda context, option, values: values or None, **settings)


def _connect(context: click.Context, _: click.Parameter, address: str | None) -> None:
    if address is not None and not context.resilient_parsing:
        from shoreup.cluster import connect

        context.find_root().with_resource(connect(address))


scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    expose_value=False,
    callback=_connect,
    help="Do the heavy work on the workers of this Dask scheduler.",
)


def _decode_as(context: click.Context, _: click.Parameter, name: str | None) -> None:
    if not context.resilient_parsing:
        from shoreup.readers import text_encoding

        context.find_root().with_resource(text_encoding(name, cache(note)))


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    expose_value=False,
    callback=_decode_as,
    help="The encoding of text files that are not Unicode, such as cp1250.",
)


def open_project(folder: Path) -> "Project":
    from shoreup.project import Project

    click.get_current_context().meta["project"] = quoted(folder)
    project = Project(folder)
    warn(project.notes)
    return project


def say(text: str = "") -> None:
    click.echo(printable(text))


def warn(notes: Iterable[str]) -> None:
    for text in notes:
        note(text)


def next_step(purpose: str, *words: object) -> None:
    """The last line of every command, as in next_step("see the weak classes", "diagnose", folder)."""
    click.echo(click.style("Next", bold=True) + printable(f", {purpose}: {quoted(*program(), *words)}"))


def print_json(value: Any) -> None:
    def plain(other: Any) -> Any:
        return asdict(other) if is_dataclass(other) and not isinstance(other, type) else other.tolist()

    click.echo(json.dumps(value, indent=2, default=plain))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], right: Iterable[str] = ()) -> None:
    """`right` names the columns of numbers. Cells are never read as markup, and never cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table, numbers = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False), set(right)
    for title in header:
        table.add_column(Text(title), justify="right" if title in numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=160)).print(table)


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """Bars on stderr, if it is a terminal."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        tasks: dict[str, Any] = {}

        def show(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = display.add_task(task)
            display.update(tasks[task], completed=done, total=total)

        yield show


def list_set_aside(items: Sequence[Any], more: str, most: int = 10) -> None:
    """`items` have an id and a reason. `more` says where to find those that are not listed."""
    if items:
        say(f"{counted(len(items), 'item')} could not be used, and {'was' if len(items) == 1 else 'were'} set aside:")
        for item in items[:most]:
            side = " (source)" if getattr(item, "side", "") == "source" else ""
            say(f"  {item.id}{side}: {item.reason}")
        if len(items) > most:
            say(f"  and {len(items) - most:,} more; {more}")
