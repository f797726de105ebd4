"""The paper's figures, drawn from the rows that `exhibits` gives, and the learning curves beside retraining."""

from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shoreup.bench.rivals import AT_RANDOM
from shoreup.bench.savings import learning_curves
from shoreup.bench.units import Row
from shoreup.store.outputs import writing

BLUE, RED, ORANGE, GREEN = "#0072B2", "#D55E00", "#E69F00", "#009E73"  # Okabe and Ito's, for every kind of sight
WIDTH = 6.75  # inches: two columns
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # class names are the user's text
}
_RECALL, _OTHERS = "Change of recall (points)", "Change of accuracy on\nnon-members (points)"


def save(draw: Callable[[Figure, list[Row]], None], rows: list[Row], title: str, paths: Sequence[Path]) -> None:
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((WIDTH, 3.0), layout="constrained")
        draw(figure, rows)
        figure.suptitle(title, fontsize=9)
        for path in paths:
            with writing(path) as file:
                figure.savefig(file, format=path.suffix[1:], dpi=200)


def neglect(figure: Figure, rows: list[Row]) -> None:
    rows, axes = _ordered(rows, "recall_before"), figure.subplots()
    _signed_bars(axes, rows, "recall_change", _RECALL)
    _name_classes(axes, rows, "Classes, from the lowest recall before any query to the highest")
    counts = _twin(axes, "Items queried", ORANGE)
    counts.plot(_column(rows, "queried"), "o", color=ORANGE, markersize=3, clip_on=False)
    counts.set_ylim(bottom=0)
    counts.yaxis.set_major_locator(MaxNLocator(integer=True))


def side_effects(figure: Figure, rows: list[Row]) -> None:
    rows, axes = _ordered(rows, "others_change"), figure.subplots()
    _signed_bars(axes, rows, "others_change", _OTHERS)
    _name_classes(axes, rows, "Focus class")


def upper_limit(figure: Figure, rows: list[Row]) -> None:
    names = list(dict.fromkeys(row["class"] for row in rows))
    lines = -(-len(names) // 3)
    figure.set_figheight(0.3 + 1.9 * lines)
    for place, name in enumerate(names, 1):
        own, axes = [row for row in rows if row["class"] == name], figure.add_subplot(lines, min(3, len(names)), place)
        axes.plot(_column(own, "answers"), _column(own, "recall"), color=BLUE, linewidth=1)
        axes.set(title=name, xlabel="Answers", ylim=(0, 102))
        axes.set_ylabel("Recall (%)", color=BLUE)
        loss = _twin(axes, "Validation loss", RED)
        loss.plot(_column(own, "answers"), _column(own, "validation_loss"), "--", color=RED, linewidth=1)
        loss.set_ylim(bottom=0)


def yes_and_no(figure: Figure, rows: list[Row]) -> None:
    figure.set_figheight(4.6)
    rows, (upper, lower) = _ordered(rows, "recall_change"), figure.subplots(2, sharex=True)
    upper.bar(range(len(rows)), _column(rows, "yes_share"), color=BLUE, label="Answers that were yes (%)")
    _paired_bars(lower, rows, change_yes_only=("Yes answers alone", GREEN), change_no_only=("No answers alone", RED))
    for axes, label in (upper, "Change of recall (points)"), (lower, "All answers"):
        axes.plot(_column(rows, "recall_change"), ".-", color=ORANGE, linewidth=1, label=label)
        _legend(axes)
    upper.set_ylabel("Percent, or points")
    lower.set_ylabel(_RECALL)
    _name_classes(lower, rows, "Focus class")


def remedy(figure: Figure, rows: list[Row]) -> None:
    """As in the paper, it shows the classes whose non-members lost. If none did, it shows all."""
    figure.set_figheight(4.2)
    harmed = [row for row in rows if row["others_change"] < 0]
    rows, panels = _ordered(harmed or rows, "others_change"), figure.subplots(2, sharex=True)
    for axes, column, label in zip(panels, ("others_change", "recall_change"), (_OTHERS, _RECALL), strict=True):
        bars = {column: ("Without the remedy", RED), f"remedy_{column}": ("With the remedy", BLUE)}
        _paired_bars(axes, rows, **bars)
        axes.set_ylabel(label)
    _legend(panels[0])
    _name_classes(panels[1], rows, "Focus classes whose non-members lost" if harmed else "Focus class")


def retraining(figure: Figure, rows: list[Row]) -> None:
    """One task. A classifier keeps its colour, and is dashed where it asks at random."""
    axes, (ours, *rivals) = figure.subplots(), learning_curves(rows)
    colours = dict(zip(dict.fromkeys(rival.model for rival in rivals), (RED, GREEN, ORANGE), strict=False))
    axes.plot(ours.labels, ours.mean, "o-", color=BLUE, linewidth=2, markersize=3, label=ours.method, zorder=3)
    axes.fill_between(
        ours.labels, ours.scores.min(axis=0), ours.scores.max(axis=0), color=BLUE, alpha=0.15, linewidth=0
    )
    for rival in rivals:
        style = "--" if rival.rule == AT_RANDOM else "-"
        axes.plot(rival.labels, rival.mean, style, color=colours[rival.model], linewidth=1, label=rival.method)
    axes.set(xlabel="Labels", ylabel="Macro F1 on held-out items (%)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right center")


def _column(rows: list[Row], name: str) -> np.ndarray:
    return np.array([row[name] for row in rows])


def _ordered(rows: list[Row], name: str) -> list[Row]:
    return sorted(rows, key=lambda row: row[name])


def _signed_bars(axes: Axes, rows: list[Row], name: str, label: str) -> None:
    values = _column(rows, name)
    axes.bar(range(len(rows)), values, color=np.where(values < 0, RED, BLUE))
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set_ylabel(label)


def _paired_bars(axes: Axes, rows: list[Row], **bars: tuple[str, str]) -> None:
    for offset, (name, (label, colour)) in zip((-0.2, 0.2), bars.items(), strict=True):
        axes.bar(np.arange(len(rows)) + offset, _column(rows, name), 0.4, color=colour, label=label)
    axes.axhline(0, color="black", linewidth=0.6)


def _legend(axes: Axes) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 0.97), ncols=3)


def _twin(axes: Axes, label: str, colour: str) -> Axes:
    twin = axes.twinx()
    twin.spines["right"].set_visible(True)
    twin.set_ylabel(label, color=colour)
    return twin


def _name_classes(axes: Axes, rows: list[Row], label: str) -> None:
    """Past 130 classes the names could not be read. They stay in the figure's table."""
    names = [name if len(name := row["class"]) <= 20 else name[:19] + "…" for row in rows] * (len(rows) <= 130)
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=min(7, 400 / len(rows)))
    axes.set(xlabel=label, xlim=(-0.8, len(rows) - 0.2))
