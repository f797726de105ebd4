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
@click.option("--allow-harm", is_flag=True, help="Write the model even if an audit found it harmed.")
@click.option("--onnx", is_flag=True, help="Also write MODEL/model.onnx, which ONNX Runtime runs with no shoreup.")
def export(folder: Path, out: Path, audited: int | None, allow_harm: bool, onnx: bool) -> None:
    """Write the model to a folder of arrays and JSON.

    It predicts on a machine that has neither the project nor the data.
    """
    from shoreup.serving.export import ONNX_FILE

    project = open_project(folder)
    now, settings = project.status(), project.target.settings
    if audited is None:
        version = project.export(out, allow_harm=allow_harm, onnx=onnx)
    else:
        project.export_audited(out, number := None if audited == -1 else audited, allow_harm=allow_harm, onnx=onnx)
        version = project.audits()[(number or 0) - 1].model
    warn(now.notes)
    say(f"Wrote the {'model' if audited is None else 'audited model'} {version} to {out}.")
    if (graph := out / ONNX_FILE).exists():
        say(f"{graph} is the same model for ONNX Runtime. docs/guides/onnx.md shows how to feed it.")
    if audited is None and project.audit_is_current() is False:
        say("The audit's verdicts are about an earlier model, not this one. --audited writes that one.")
        if project.audits()[-1].harmed:
            warn(["That model was harmed, and nothing shows yet that this one is better. Audit it before you use it."])
    next_step("use it", "predict", out, "PATH", *settings.predict_options, "--out", "predictions.csv")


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
    from shoreup.drift import foreign_note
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
    warn(filter(None, [foreign_note(exported, given, cache)]))
    by = f" of the model {exported.version}" if exported.version else ""
    say(f"Wrote {counted(len(given) - len(problems), 'prediction')}{by} to {out}.")
    list_set_aside(problems, "their rows have no label")
    say(f"Next, open {out}, or use the model in Python: shoreup.load({str(model)!r})")
