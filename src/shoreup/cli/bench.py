"""`shoreup bench` and `shoreup exhibit`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shoreup.cli.common import print_table, say
from shoreup.cli.study import study_of, study_options, working
from shoreup.errors import ShoreupError

if TYPE_CHECKING:
    from shoreup.bench.tables import ResultTable

USUAL_METHODS = ("random", "entropy", "always-one", "paper", "default")
TABLES = {"table1": "comparison", "table2": "comparison", "table3": "ablation"}
FIGURES = {
    "figure1": "neglect",
    "figure3": "side_effects",
    "figure4": "upper_limit",
    "figure5": "yes_and_no",
    "figure6": "remedy",
}


@click.command(short_help="Compare methods, with simulated answers.")
@study_options
def bench(**given: Any) -> None:
    """Compare methods on a labelled source and target.

    Answers are simulated from the target's labels. Each class gets a run of its own, under the paper's protocol and on
    held-out items. The first method is the one that the others are compared with.
    Run the same command again to resume.
    """
    from shoreup.bench.results import curves, write_csv
    from shoreup.bench.tables import overview

    methods = given["methods"] or USUAL_METHODS
    with working() as progress:
        rows = study_of(given | {"methods": methods}, progress).run(())
    write_csv(given["out"] / "results.csv", rows)
    _show(overview(curves(rows), methods[0]), given["out"] / "results")


@click.command(short_help="Make a table or a figure of the paper.")
@click.argument("name", type=click.Choice([*TABLES, *FIGURES], case_sensitive=False))
@study_options
def exhibit(name: str, **given: Any) -> None:
    """Make a table or a figure of the paper, on any data.

    The paper is Xiao, Gu and Liu, "Category-Aware Active Domain Adaptation" (2024). Runs are shared with `bench`.
    """
    from shoreup.bench import exhibits, figures
    from shoreup.bench.results import write_csv

    if given["model"] and not given["methods"]:
        raise ShoreupError(f"{name} has its own methods and models. To change the model, name a --method too.")
    if name in FIGURES and (len(given["methods"]) > 1 or given["protocol"] == "held-out"):
        raise ShoreupError(f"{name} shows one --method under the paper's protocol. To compare more, use table1.")
    with working() as progress:
        study = study_of(given, progress)
        if name in TABLES:
            tables, rows = getattr(exhibits, TABLES[name])(study)
        else:
            for task in study.plan.tasks:
                rows = getattr(exhibits, FIGURES[name])(replace(study, plan=replace(study.plan, tasks=[task])))
                stem = name + "-" + re.sub(r"[^\w-]", "_", task.name)
                paths = [study.folder / f"{stem}.{suffix}" for suffix in ("csv", "pdf", "png")]
                write_csv(paths[0], rows)
                figures.save(getattr(figures, FIGURES[name]), rows, task.name, paths[1:])
                say(f"Wrote {paths[1]}, .png and .csv.")
            return
    write_csv(study.folder / f"{name}.csv", rows)
    _show(tables, study.folder / name)


def _show(tables: list["ResultTable"], stem: Path) -> None:
    from shoreup.store.outputs import writing

    for suffix, texts in (".md", [t.markdown() for t in tables]), (".tex", [t.latex() for t in tables]):
        with writing(stem.with_suffix(suffix), "w", encoding="utf-8") as file:
            file.write("\n".join(texts))
    for table in tables:
        say(table.title)
        header = [heading.replace(": ", "\n") for heading in table.header]
        print_table(header, table.rows, right=header[1:])
        say(table.note + "\n")
    say(f"Wrote {stem}.csv, with a row for each class, seed and round, and the tables as .md and .tex.")
