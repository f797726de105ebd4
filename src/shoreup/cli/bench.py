"""`shoreup bench` and `shoreup exhibit`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shoreup.cli.common import PATH, print_table, say
from shoreup.cli.study import executor_of, study_of, study_options, tasks_of, working
from shoreup.errors import ShoreupError

if TYPE_CHECKING:
    from shoreup.bench.tables import ResultTable

USUAL_METHODS = ("random", "entropy", "always-one", "paper", "default")
FOR_ONE_CLASS = {"methods": "--method"} | {
    name: f"--{name}" for name in ("model", "protocol", "focus", "classes", "dann", "backbone", "steps")
}
TABLES = {"table1": "comparison", "table2": "comparison", "table3": "ablation"}
FIGURES = {
    "figure1": "neglect",
    "figure3": "side_effects",
    "figure4": "upper_limit",
    "figure5": "yes_and_no",
    "figure6": "remedy",
}


@click.command(short_help="Compare methods, with simulated answers.")
@click.option("--retraining", is_flag=True, help="Compare shoreup with labelling and retraining, on the whole model.")
@click.option("--cache", type=PATH, metavar="FOLDER", help="With --retraining: a project's cache of embeddings.")
@study_options
def bench(retraining: bool, cache: Path | None, **given: Any) -> None:
    """Compare methods on a labelled source and target.

    Answers are simulated from the target's labels. Each class gets a run of its own, under the paper's protocol and on
    held-out items. The first method is the one that the others are compared with.
    Run the same command again to resume.

    With --retraining, shoreup and the usual classifiers each get 10 rounds of 40 true classes, unless --rounds and
    --batch say otherwise. It prints the lead in macro F1 and the labels saved, and draws the learning curves.
    """
    if retraining:
        _beside_retraining(given, cache or given["out"] / "features")
        return
    if cache:
        raise ShoreupError("--cache is for --retraining. Other comparisons keep their embeddings in --out.")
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
                paths = _task_files(study.folder, name, task.name, "csv", "pdf", "png")
                write_csv(paths[0], rows)
                figures.save(getattr(figures, FIGURES[name]), rows, task.name, paths[1:])
                say(f"Wrote {paths[1]}, .png and .csv.")
            return
    write_csv(study.folder / f"{name}.csv", rows)
    _show(tables, study.folder / name)


def _beside_retraining(given: dict[str, Any], cache: Path) -> None:
    from shoreup.bench import figures, retraining, savings
    from shoreup.bench.results import write_csv
    from shoreup.bench.runner import run_units

    if unfit := [option for name, option in FOR_ONE_CLASS.items() if given[name]]:
        raise ShoreupError(f"--retraining has its own methods, and scores all classes. Leave out {', '.join(unfit)}.")
    folder, by_task = given["out"], {}
    with working() as progress:
        for task in tasks_of(given):
            data = retraining.prepare(task, given["encoder"], cache, progress)
            runs = retraining.plan(data, given["seeds"], given["rounds"], given["batch"])
            by_task[task.name] = run_units(runs, folder, executor_of(given), progress, given["again"])
    write_csv(folder / "retraining.csv", [row for rows in by_task.values() for row in rows])
    _show(savings.overview(by_task), folder / "retraining", each="method")
    for name, rows in by_task.items():
        paths = _task_files(folder, "retraining", name, "png", "pdf")
        figures.save(figures.retraining, rows, name, paths)
        say(f"Drew the curves in {paths[0]} and .pdf.")


def _task_files(folder: Path, name: str, task: str, *suffixes: str) -> list[Path]:
    stem = name + "-" + re.sub(r"[^\w-]", "_", task)
    return [folder / f"{stem}.{suffix}" for suffix in suffixes]


def _show(tables: list["ResultTable"], stem: Path, each: str = "class") -> None:
    from shoreup.store.outputs import writing

    for suffix, texts in (".md", [t.markdown() for t in tables]), (".tex", [t.latex() for t in tables]):
        with writing(stem.with_suffix(suffix), "w", encoding="utf-8") as file:
            file.write("\n".join(texts))
    for table in tables:
        say(table.title)
        header = [heading.replace(": ", "\n") for heading in table.header]
        print_table(header, table.rows, right=header[1:])
        say(table.note + "\n")
    say(f"Wrote {stem}.csv, with a row for each {each}, seed and round, and the tables as .md and .tex.")
