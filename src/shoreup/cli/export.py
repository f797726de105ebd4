"""`shoreup export` and `shoreup predict`."""

from pathlib import Path

import click

from shoreup.cli.common import (
    PATH,
    TABLE_FORMATS,
    encoding_option,
    list_set_aside,
    next_step,
    open_project,
    progress_bars,
    project_argument,
    repeated,
    say,
    scheduler_option,
    warn,
)
from shoreup.errors import counted


@click.command()
@project_argument
@click.option("--out", type=PATH, metavar="MODEL", required=True, help="The folder to write, or a model to replace.")
@click.option(
    "--audited",
    type=int,
    metavar="[N]",
    is_flag=False,
    flag_value=-1,
    help="Write the model of the latest audit, or of audit N, in place of the present one.",
)
def export(folder: Path, out: Path, audited: int | None) -> None:
    """Write the model to a folder of arrays and JSON.

    It predicts on a machine that has neither the project nor the data.
    """
    project = open_project(folder)
    now, settings = project.status(), project.target.settings
    if audited is None:
        project.export(out)
        answers = now.answers
    else:
        answers = project.export_audited(out, None if audited == -1 else audited)
    warn(now.notes)
    which = "model" if audited is None else "audited model"
    say(f"Wrote the {which} to {out}. It has learned from {counted(answers, 'answer')}.")
    if audited is None and project.audit_is_current() is False:
        say("The audit's verdicts are about an earlier model, not this one. --audited writes that one.")
    needs = ["--predictions", "FILE"] if settings.own_model else []
    needs += ["--features", "FILE"] * len(settings.encoders) if settings.own_features else []
    next_step("use it", "predict", out, "PATH", *needs, "--out", "predictions.csv")


@click.command()
@click.argument("model", type=PATH)
@click.argument("path", type=PATH)
@click.option("--predictions", type=PATH, metavar="FILE", help="Your own model's probabilities, if MODEL corrects it.")
@repeated("--features", type=PATH, metavar="FILE", help="Your own embeddings, if the project ran on them.")
@click.option("--all", "every_class", is_flag=True, help="Add a column with the probability of each class.")
@click.option("--cache", type=PATH, metavar="FOLDER", help="Cache embeddings here, to resume or to try another model.")
@click.option("--out", type=PATH, metavar="FILE", default="predictions.csv", show_default=True, help=TABLE_FORMATS)
@scheduler_option
@encoding_option
def predict(
    model: Path,
    path: Path,
    predictions: Path | None,
    features: tuple[Path, ...] | None,
    every_class: bool,
    cache: Path | None,
    out: Path,
) -> None:
    """Predict with an exported model.

    PATH is the same kind of data as the project's target. The file has id, label and probability for each item.
    """
    from shoreup.serving import Export
    from shoreup.serving.tables import write_predictions
    from shoreup.store.outputs import refuse_to_replace

    refuse_to_replace(out, [path, predictions, *(features or ())])
    exported = Export.load(model)
    given = exported.read(path, predictions, features)
    warn(given.notes)
    with progress_bars() as progress:
        chunks = exported.predict(given, progress, cache)
        problems = write_predictions(out, chunks, exported.classes if every_class else ())
    say(f"Wrote {counted(len(given) - len(problems), 'prediction')} to {out}.")
    list_set_aside(problems, "their rows have no label")
    say(f"Next, open {out}, or use the model in Python: shoreup.load({str(model)!r})")
