"""The one step that follows from a verdict."""

from shoreup.audit import Verdict, frames
from shoreup.errors import counted
from shoreup.limits import MAX_BATCH
from shoreup.report import wording
from shoreup.report.facts import NEW_ITEMS, Measurement, NextStep
from shoreup.training.history import History

QUERY = NextStep("query", "teach the model with more answers", ["query", "DIR"])
AUDIT = NextStep("audit", "measure this model", ["audit", "DIR"])
EXPORT = NextStep("export", "write out the model", ["export", "DIR", "--out", "model"])


def next_step(history: History, measurement: Measurement | None) -> NextStep:
    if measurement is None or not measurement.current:
        return AUDIT if history.ledger.last_training_event() else QUERY
    if measurement.harmed:
        if aimed := [name for name, aim in history.ledger.decisions("aim").items() if aim]:
            return NextStep("aim", f"clear the aim of {aimed[-1]}, which costs accuracy", ["aim", "DIR", aimed[-1]])
        if measurement.trained_on:
            return NextStep("review", "check the doubtful answers, under Review", ["label", "DIR"])
        return QUERY
    if measurement.lines and measurement.verdict is None:
        return QUERY
    if measurement.decided:
        return EXPORT if measurement.verdict == Verdict.IMPROVED else QUERY
    if measurement.number is None:  # the user's own labels
        return AUDIT
    needs = [line.need for line in measurement.lines if line.part == "together" and line.need]
    if not needs:
        return NextStep("answer", "answer the audit's questions", ["audit", "DIR"])
    if wanted := needs[0].answers:
        n = min(wanted, max(measurement.answers, 100), MAX_BATCH)  # a long forecast is a rough one
        purpose = f"answer {counted(n, 'more question')}" + f" (it may take about {wanted:,})" * (wanted > n)
        return NextStep("answer", purpose, ["audit", "DIR", "-n", str(n)])
    if measurement.claim == NEW_ITEMS and frames.pool_fits(history, measurement.added):
        purpose = f"decide it for the items that you have (for new items it takes {wording.need(needs[0])})"
        return NextStep("pool", purpose, ["audit", "DIR", "--pool"])
    purpose = f"add {wording.need(needs[0])}, and audit again"
    return NextStep("add", purpose, ["add", "DIR", "PATH", "--reserve", "1"])
