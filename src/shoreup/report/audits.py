"""A stored audit in words: what it can decide, and what it shows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shoreup.audit import BLANK, SKIPPED, Sample, outlook
from shoreup.audit import stored as audits
from shoreup.audit.stored import Audit
from shoreup.labels.rules import pending
from shoreup.report import measuring, wording
from shoreup.report.facts import Measurement
from shoreup.training.history import History


def forecast(history: History, audit: Audit, names: Sequence[str]) -> list[str]:
    design, planned = audit.design, len(audit.answers(audits.said(history.ledger, history.classes)))
    notes = [f"{design.inherited:,} answers from earlier audits count for this one too."] if design.inherited else []
    if np.array_equal(design.comparison.before, design.comparison.after):
        return [*notes, "The model predicts just what it did before, so this audit can only show where it stands."]
    focus = [*zip(names, design.comparison.focus, strict=True), (wording.SCOPES["all"], None)]
    outlooks = [(name, outlook(design, column)) for name, column in focus]
    notes += [wording.forecast(name, ahead, planned) for name, ahead in outlooks]
    if all(ahead.need.items for _, ahead in outlooks):
        notes.append(
            "So this audit can measure accuracy and set a bound on harm, but cannot show a gain. "
            "For that, first bring new items with `shoreup add --reserve 1`."
        )
    return notes


def measure(history: History, audit: Audit) -> tuple[Sample, Measurement]:
    ledger = history.ledger
    with history.database.transaction():
        classes, open_ = history.classes, len(pending(ledger, "audit"))
        answers = audit.answers(audits.said(ledger, classes))
        is_current, trained_on = history.is_present(audit.foundation, audit.event), history.answers_at(audit.event)
    sample = audit.design.sample(answers)
    skipped, counted = int((sample.labels == SKIPPED).sum()), len(sample.labels)
    notes = []
    if waiting := int((answers[counted:] != BLANK).sum()):
        notes.append(f"{waiting:,} answers do not count yet: answer or skip the empty rows above them.")
    if skipped:
        notes.append(f"{skipped:,} items were skipped or left empty. The figures describe items that can be labelled.")
    if audit.number > 1:
        notes.append(f"This is the project's audit number {audit.number}. Each has its own 5% risk of a false verdict.")
    measurement = Measurement(
        is_current,
        trained_on,
        len(audit.rows),
        int(sample.comparison.groups.max()) + 1,
        counted - skipped,
        [],
        skipped,
        open_,
        notes,
    )
    if measurement.answers:
        measurement = replace(measurement, lines=measuring.lines(audit.design, sample, classes))
    return sample, measurement
