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
    step = made.facts.next_step
    next_step(step.purpose, *(folder if word == "DIR" else word for word in step.command))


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
                line.verdict or "",
                wording.need(line.need),
            ]
            for line in made.main.measurement.lines
            if line.verdict == "harmed" or (line.metric != "f1" and line.part != "other")
        ]
        header = ["", "", "Before", "After", "Change", "Verdict", "To settle it"]
        width = 6 + any(row[-1] for row in rows)
        measured = made.main.measurement
        if made.verdict:
            say(wording.claim(measured.claim, measured.items))
        say(f"Before is {made.facts.before}, {measured.against}. After is {measured.model}.\n")
        print_table(header[:width], [row[:width] for row in rows], header[2:5])
        say()
    if doubts := made.facts.doubts:
        rows = [[doubt.id, doubt.said, wording.percent(doubt.belief)] for doubt in doubts]
        print_table(["Doubtful item", "Answer", "Belief"], rows, ["Belief"])
        say()
    if len(made.facts.audits) > 1 or made.facts.earlier_audit:
        rows = [
            [str(m.number), str(m.model), str(m.against), wording.frame(m), m.verdict or ""] for m in made.facts.audits
        ]
        print_table(["Audit", "Model", "Against", "Items", "Verdict"], rows)
        say()
