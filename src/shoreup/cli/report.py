"""`shoreup report`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from shoreup.cli.common import (
    PATH,
    encoding_option,
    json_option,
    next_step,
    open_project,
    print_json,
    print_table,
    progress_bars,
    project_argument,
    repeated,
    say,
    warn,
)
from shoreup.errors import ShoreupError

if TYPE_CHECKING:
    from shoreup.report import Report


@click.command()
@project_argument
@click.option(
    "--out", type=PATH, metavar="FILE", help="The page to write.  [default: report.html, or none with --json]"
)
@json_option
@click.option("--labelled", type=PATH, metavar="PATH", help="Labelled target data of your own, to score the models on.")
@click.option("--predictions", type=PATH, metavar="FILE", help="Your own model's probabilities for new labelled items.")
@repeated("--features", type=PATH, metavar="FILE", help="Your own embeddings of new labelled items.")
@encoding_option
def report(
    folder: Path,
    out: Path | None,
    as_json: bool,
    labelled: Path | None,
    predictions: Path | None,
    features: tuple[Path, ...] | None,
) -> None:
    """Write one page that says whether it worked, and whether anything was harmed.

    --labelled takes the same kind of data as the target, or a table of ids and labels. Whatever was trained on is
    left out of the scores.
    """
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        raise ShoreupError(f"The report is a web page, so {out} would mislead. End its name with .html, or use --json.")
    project = open_project(folder)
    with progress_bars() as progress:
        made = project.report(labelled, predictions=predictions, features=features, progress=progress)
    warn(made.facts.notes)
    if out or not as_json:
        made.save(out := out or Path("report.html"))
    if as_json:
        print_json(made.json())
        return
    summarise(made)
    say(f"Wrote {out}.")
    lines = made.main.measurement.lines if made.main else []
    if made.main is None or (made.main is made.facts.audit and any(line.need and line.need.answers for line in lines)):
        next_step("settle more" if made.main else "measure this model", "audit", folder)
    else:
        next_step("write out the model", "export", folder, "--out", "model")


def summarise(made: "Report") -> None:
    """The headline, and the verdicts on the focus classes, the totals and whatever was harmed."""
    from shoreup.report import wording

    say(" ".join(made.headline))
    if made.facts.earlier_audit:
        say("An earlier model was. The page keeps its verdicts, and `shoreup export --audited` writes it out.")
    if evidence := made.main or made.facts.audit:
        warn(evidence.measurement.notes)
    if made.main:
        rows = [
            [
                line.name,
                line.metric,
                *map(wording.level, (line.before, line.after)),
                wording.change_range(line),
                line.verdict,
                wording.need(line.need),
            ]
            for line in made.main.measurement.lines
            if line.verdict == "harmed" or (line.verdict and line.part != "other")
        ]
        header = ["", "", "Before", "After", "Change (95%)", "Verdict", "To settle it"]
        width = 6 + any(row[-1] for row in rows)
        say(f"Before is {made.facts.before}.\n")
        print_table(header[:width], [row[:width] for row in rows], header[2:5])
        say()
