"""`shoreup dann`."""

from pathlib import Path
from typing import Any

import click

from shoreup.cli.common import PATH, say, warn
from shoreup.cli.study import dann_options, dann_settings, own_task, reading_options, working
from shoreup.errors import some


@click.command(short_help="Learn features by domain-adversarial training.")
@click.option("--source", type=PATH, required=True, help="Labelled items.")
@click.option("--target", type=PATH, required=True, help="Items of the new setting. Their labels are not trained on.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="A folder for this run.")
@click.option("--end-to-end", is_flag=True, help="Train a ResNet on the images, not a layer on frozen embeddings.")
@dann_options
@click.option("--source-only", is_flag=True, help="Train the same network without the target, as a control.")
@click.option("--seed", default=0, show_default=True, help="Decides the first weights and every batch.")
@reading_options
def dann(source: Path, target: Path, out: Path, end_to_end: bool, source_only: bool, seed: int, **given: Any) -> None:
    """Learn features that hide which domain an item is from.

    Writes source.npz and target.npz, which `init` and `bench` take. Run the same command again to resume.
    """
    from shoreup.bench.features import embed
    from shoreup.dann import adapt

    settings = dann_settings(given, end_to_end, source_only=source_only, seed=seed)
    with working() as progress:
        known, new = own_task("", source, target, given).read()
        if not end_to_end:
            known, new = embed(known, new, given["encoder"], out / "features", progress)
        adapted = adapt(known, new, settings, out, lambda *counts: progress("Training", *counts))
    say(f"Wrote {adapted.source} and {adapted.target}.")
    predicted = adapted.predicted
    if unread := [id_ for id_, name in zip(new.ids, predicted, strict=True) if not name]:
        warn([f"The target's {some(unread)} could not be read. Their rows are NaN, which init and bench set aside."])
    if new.labels is not None and (labelled := (new.labels != "") & (predicted != "")).any():
        accuracy = (predicted == new.labels)[labelled].mean()
        say(f"After the last step, accuracy on the {labelled.sum():,} labelled target items is {accuracy:.1%}.")
