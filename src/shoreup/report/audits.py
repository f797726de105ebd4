"""A stored audit in words: what it can decide, and what it shows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile

from shoreup.audit import BLANK, SKIPPED, Sample, need_for_gain, versions
from shoreup.audit import stored as audits
from shoreup.audit.stored import Audit
from shoreup.labels.rules import pending
from shoreup.report import measuring, wording
from shoreup.report.facts import NEW_ITEMS, THESE_ITEMS, Measurement
from shoreup.training.history import History


def forecast(history: History, audit: Audit, names: Sequence[str], asked: int) -> list[str]:
    """`asked` questions are open."""
    design, standing = audit.design, audit.standing(audits.said(history.ledger, history.classes))
    notes = [f"{design.inherited:,} answers from earlier audits count for this one too."] if design.inherited else []
    if not standing.tests:
        return [*notes, "The two models predict the same, so this audit can only show where the model stands."]
    scope = design.comparison.scope
    test, (against, model) = standing.tests[scope], versions.of_audit(history, audit)
    notes.append(f"Is the model {model} better than {against}, {wording.subject(scope, names)}?")
    notes.append(wording.claim(THESE_ITEMS if audit.pool else NEW_ITEMS, len(audit.rows)))
    if standing.decided:
        return [*notes, "The answers so far decide this."]
    differing = int(design.comparison.differs(scope).sum())
    return [*notes, wording.forecast(differing, need_for_gain(test), standing.need(scope), asked)]


def measure(history: History, audit: Audit, classes_too: bool = True) -> tuple[Sample, Measurement]:
    ledger = history.ledger
    with history.database.transaction():
        classes, open_, said = history.classes, pending(ledger, "audit"), audits.said(ledger, history.classes)
        (against, model), present = versions.of_audit(history, audit), versions.version(history)
        open_ = open_ if audit.number == audits.count(history.folder) else []
        batch = ledger.in_batch(open_[0].batch) if open_ else []
    standing, sample = audit.standing(said), audit.design.sample(audit.answers(said))
    answers = int(((standing.labels != BLANK) & (standing.labels != SKIPPED)).sum())
    skipped, notes = int((standing.labels == SKIPPED).sum()), []
    below = dropwhile(lambda question: question.key != open_[0].key, batch)
    if not standing.decided and any(said[question.row] != BLANK for question in below):
        notes.append("Some answers do not count yet: answer or skip the empty rows above them.")
    if skipped:
        notes.append(f"{skipped:,} items were skipped. They count for neither model.")
    if audit.number > 1:
        notes.append(f"This is the project's audit number {audit.number}. Each has its own 5% risk of a false verdict.")
    measurement = Measurement(
        current=model.id == present.id,
        model=model,
        against=against,
        trained_on=history.answers_at(audit.event),
        focus=[classes[column] for column in audit.design.comparison.focus],
        claim=THESE_ITEMS if audit.pool else NEW_ITEMS,
        items=len(audit.rows),
        groups=int(sample.comparison.groups.max()) + 1,
        answers=answers,
        number=audit.number,
        added=audit.added,
        skipped=skipped,
        open=len(open_),
        notes=notes,
    )
    if answers or standing.decided:
        lines = measuring.lines(standing, sample, classes, classes_too, of_new_items=not audit.pool)
        measurement = replace(measurement, lines=lines, verdict=lines[0].verdict, decided=standing.decided)
    return sample, measurement


def listing(history: History) -> list[Measurement]:
    """Every audit, with its accuracies alone."""
    return [measure(history, audit, classes_too=False)[1] for audit in audits.every(history.folder)]


def harm(history: History, version: str) -> Measurement | None:
    """The latest audit that found this model harmed, in its main question or on all items."""
    found = (
        measure(history, audit, classes_too=False)[1]
        for audit in reversed(list(audits.every(history.folder)))
        if versions.of_audit(history, audit)[1].id == version
    )
    return next((measurement for measurement in found if measurement.harmed), None)
