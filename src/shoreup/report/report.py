"""One set of facts, in three forms."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from html import escape
from pathlib import Path
from typing import Any

from shoreup.display import NotebookTable, thumbnail
from shoreup.report import wording
from shoreup.report.facts import Evaluation, Facts, Finding, Measurement
from shoreup.store.outputs import writing

VERSION = 1  # of the JSON


@dataclass(frozen=True, repr=False)
class Report:
    facts: Facts

    @property
    def main(self) -> Evaluation | None:
        """The evidence about the present model that the report leads with."""
        found = (self.facts.labelled, self.facts.audit)
        return next((evidence for evidence in found if evidence and evidence.measurement.lines), None)

    @property
    def verdict(self) -> str | None:
        """The answer to the main question about the present model, if there is one."""
        return self.main.measurement.verdict if self.main else None

    @property
    def headline(self) -> list[str]:
        if self.main:
            return wording.headline(self.main.measurement)
        if self.facts.audit:
            return ["The audit has no answers that count yet."]
        return [f"{'The present' if self.facts.earlier_audit else 'This'} model has not been audited."]

    def html(self) -> str:
        """One page that needs no other file, script or network."""
        from jinja2 import Environment, PackageLoader, StrictUndefined  # not needed for `status`

        environment = Environment(
            loader=PackageLoader("shoreup.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.globals |= {"words": wording, "thumbnail": thumbnail}
        environment.filters["n"] = "{:,}".format
        return environment.get_template("report.html").render(report=self, facts=self.facts)

    def save(self, path: str | Path) -> None:
        with writing(Path(path).expanduser(), "w", encoding="utf-8") as file:
            file.write(self.html())

    def json(self) -> dict[str, Any]:
        claim = self.main.measurement.claim if self.main and self.verdict else None
        lead = {"verdict": self.verdict, "claim": claim, "headline": self.headline}
        return {"version": VERSION, **lead, **asdict(self.facts)}

    def tables(self) -> dict[str, NotebookTable]:
        """The facts as flat tables. The column `source` says which labels a measured row rests on."""
        facts = self.facts
        sources = {"audit": facts.audit, "earlier audit": facts.earlier_audit, "labelled": facts.labelled}
        evidence = {source: found for source, found in sources.items() if found}
        measured: dict[str, Measurement] = {source: found.measurement for source, found in evidence.items()}
        measured |= {"leftovers": facts.leftovers} if facts.leftovers else {}
        return {
            "verdicts": NotebookTable(
                {"source": source, **_flat(line)} for source, m in measured.items() for line in m.lines
            ),
            "audits": NotebookTable(
                {"audit": m.number, "model": m.model.id, "against": m.against.id, "claim": m.claim}
                | {"focus": ", ".join(m.focus), "items": m.items, "answers": m.answers, "verdict": m.verdict}
                for m in facts.audits
            ),
            "curves": NotebookTable(
                {"source": source, "name": name, "answers": point.answers, "f1": point.f1.value}
                | {"low": point.f1.low, "high": point.f1.high}
                for source, found in evidence.items()
                for name, curve in found.curves.items()
                for point in curve
            ),
            "confusions": NotebookTable(
                {"source": source, **vars(pair)} for source, found in evidence.items() for pair in found.confusions
            ),
            "examples": NotebookTable(row for source, found in evidence.items() for row in _examples(source, found)),
            "estimates": NotebookTable(
                {"name": row.name, "focus": row.focus, "answers": answers, "expected_f1": f1}
                for row in facts.estimates
                for answers, f1 in zip(facts.steps, row.f1, strict=True)
            ),
            "periods": NotebookTable(
                {"period": period.number, "name": row.name, "expected_f1": row.expected_f1 if row.seen else None}
                for period in facts.periods
                for row in period.diagnosis
            ),
            "advice": NotebookTable({"name": row.name, "more": row.more, "reason": row.reason} for row in facts.advice),
            "spent": NotebookTable(asdict(row) for row in facts.spent),
        }

    def _repr_html_(self) -> str:
        return f'<iframe sandbox srcdoc="{escape(self.html())}" style="width:100%;height:900px;border:0"></iframe>'

    def __repr__(self) -> str:
        return f"<Report: {' '.join(self.headline)}>"


def _flat(line: Finding) -> dict[str, Any]:
    row: dict[str, Any] = {"name": line.name, "part": line.part, "metric": line.metric, "verdict": line.verdict}
    for name, interval in {"before": line.before, "after": line.after, "change": line.change}.items():
        figures = (interval.value, interval.low, interval.high) if interval else (None, None, None)
        row |= dict(zip((name, f"{name}_low", f"{name}_high"), figures, strict=True))
    return row | {"to_settle": wording.need(line.need)}


def _examples(source: str, evidence: Evaluation) -> Iterator[dict[str, Any]]:
    for outcome, examples in {"fixed": evidence.fixed, "broken": evidence.broken}.items():
        for item in examples:
            said = {"label": item.label, "before": item.before, "after": item.after}
            yield {"source": source, "outcome": outcome, "id": item.id, **said}
