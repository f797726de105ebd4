"""Tables of results, for the terminal, for Markdown and for LaTeX."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shoreup.bench.protocols import HELD_OUT, PAPER
from shoreup.bench.results import AP, F1, MEASURES, OTHERS, RECALL, Curve, Measure, grouped

PROTOCOL_NOTES = {
    PAPER: "Paper: the binary classifier at 0.5 over the whole target, queried items included.",
    HELD_OUT: "Held out: the classifier over all classes, on groups that were set aside before any query.",
}
SPREAD_NOTE = "Percent, as the mean ± the standard deviation over seeds."
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\^{}", "±": r"$\pm$"}


@dataclass(frozen=True)
class ResultTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str

    def markdown(self) -> str:
        rule = ["---", *["---:"] * (len(self.header) - 1)]
        lines = [" | ".join(re.sub(r"([|<\\])", r"\\\1", c) for c in row) for row in (self.header, rule, *self.rows)]
        return "\n".join([f"**{self.title}**", "", *(f"| {line} |" for line in lines), "", self.note, ""])

    def latex(self) -> str:
        """Needs the package booktabs."""
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (self.header, *self.rows))
        lines = [
            r"\begin{table}\centering",
            rf"\caption{{{_latex(self.title)}. {_latex(self.note)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}\toprule",
            header + r" \midrule",
            *rows,
            r"\bottomrule\end{tabular}\end{table}",
        ]
        return "\n".join(lines) + "\n"


def _latex(text: str) -> str:
    return re.sub(r"[\\~^±&%$#_{}]", lambda found: _LATEX.get(found[0], "\\" + found[0]), text)


def summary(curves: Sequence[Curve], titles: Mapping[str, str] | None = None) -> ResultTable:
    """Both protocols side by side."""
    protocols = grouped(curves, "protocol")
    measures = [measure for measure in MEASURES if measure.protocol in protocols]
    rows = [
        [name, *(measure.cell(own, 2 if measure is OTHERS else 1) for measure in measures)]
        for name, own in _by_method(curves, titles).items()
    ]
    tasks = list(grouped(curves, "task"))
    title = f"After {curves[0]['round']} rounds, " + (
        f"on {tasks[0]}" if len(tasks) == 1 else f"over {len(tasks)} tasks"
    )
    notes = [SPREAD_NOTE, *(PROTOCOL_NOTES[protocol] for protocol in protocols)]
    notes += ["Others: the change of accuracy outside the focus class."] if HELD_OUT in protocols else []
    return ResultTable(title, ["Method", *map(_heading, measures)], rows, " ".join(notes))


def by_task(curves: Sequence[Curve], measure: Measure, titles: Mapping[str, str] | None = None) -> ResultTable:
    tasks = list(grouped(curves, "task"))
    rows = [
        [name, *(measure.cell(grouped(own, "task").get(task, [])) for task in tasks), measure.cell(own)]
        for name, own in _by_method(curves, titles).items()
    ]
    note = f"{SPREAD_NOTE} {PROTOCOL_NOTES[measure.protocol]}"
    return ResultTable(f"{_heading(measure)}, by task", ["Method", *tasks, "Mean"], rows, note)


def against(curves: Sequence[Curve], reference: str) -> ResultTable:
    """Classes differ far more than methods do, so methods are compared class by class."""
    methods = grouped(curves, "method")
    measures = [measure for measure in (RECALL, AP, F1) if measure.protocol in grouped(curves, "protocol")]
    rows = [
        [name, *(measure.paired(own, methods[reference]) for measure in measures)]
        for name, own in methods.items()
        if name != reference
    ]
    note = "Points, on the same classes and seeds, ± the standard error over classes. In brackets, the tasks won."
    return ResultTable(f"Gain over {reference}", ["Method", *map(_heading, measures)], rows, note)


def overview(curves: Sequence[Curve], reference: str) -> list[ResultTable]:
    tables = [summary(curves)]
    if len(grouped(curves, "method")) > 1:
        tables.append(against(curves, reference))
    if len(grouped(curves, "task")) > 1:
        tables += [
            by_task(curves, measure) for measure in (RECALL, AP) if measure.protocol in grouped(curves, "protocol")
        ]
    return tables


def _heading(measure: Measure) -> str:
    return f"{'Paper' if measure.protocol == PAPER else 'Held out'}: {measure.title}"


def _by_method(curves: Sequence[Curve], titles: Mapping[str, str] | None) -> dict[str, list[Curve]]:
    """Each model's methods, after its scores with no queries. With `titles`, those methods in that order."""
    rows = {}
    for model, own in grouped(curves, "model").items():
        methods = grouped(own, "method")
        rows[f"no queries@{model}"] = [Curve(curve.rows[:1]) for curve in next(iter(methods.values()))]
        rows |= methods
    return rows if titles is None else {title: rows[name] for name, title in titles.items()}
