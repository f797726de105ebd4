"""Figures and verdicts in words, the same on the page and in the terminal."""

from collections.abc import Sequence

from shoreup.audit import Interval, Need, Outlook, Verdict, fewest_groups
from shoreup.audit.verdicts import ACCURACY_MARGIN, CLASS_MARGIN
from shoreup.errors import counted
from shoreup.report.facts import Finding, Measurement

SCOPES = {"focus": "Focus classes together", "others": "All other classes", "all": "All items"}
MARGINS = f"{100 * CLASS_MARGIN:.0f} points of zero for a class, or {100 * ACCURACY_MARGIN:.0f} for an accuracy"


def percent(share: float) -> str:
    """A sample never shows that a model is always right, or always wrong."""
    return ">99%" if share >= 0.995 else "<1%" if share <= 0.005 else f"{share:.0%}"


def points(change: float, fine: bool = False) -> str:
    number = round(100 * change, int(fine))
    return f"{number:+.{int(fine)}f}" if number else "0"


def level(interval: Interval | None) -> str:
    return "undefined" if interval is None else "?" if interval.value is None else percent(interval.value)


def level_range(interval: Interval | None) -> str:
    return "" if interval is None else f"{100 * interval.low:.0f} to {100 * interval.high:.0f}"


def change(line: Finding) -> str:
    if line.change is None:
        return ""
    return "?" if line.change.value is None else points(line.change.value, line.metric == "accuracy")


def change_range(line: Finding) -> str:
    fine = line.metric == "accuracy"
    return "" if line.change is None else f"{points(line.change.low, fine)} to {points(line.change.high, fine)}"


def need(need: Need | None) -> str:
    if need is None:
        return ""
    if need.answers:
        return f"about {need.answers:,} more answers"
    return f"{'about' if need.enough else 'over'} {need.items:,} more items"


def harmless(line: Finding) -> bool:
    """Whether a loss beyond the margin is ruled out, whatever the verdict on a gain."""
    return line.change is not None and line.change.low > -line.margin


def why_undefined(line: Finding) -> str:
    who = "the model never predicts" if line.before else "neither model predicts" if not line.after else None
    return f"{who or 'the first model never predicts'} it here"


def describe(line: Finding) -> str:
    if line.change is None:
        return why_undefined(line)
    parts = [f"changed by {change_range(line)} points"]
    if "?" not in (before := level(line.before), after := level(line.after)):
        parts.insert(0, f"{before} to {after}")
    if line.need:
        parts.append(f"settling it takes {need(line.need)}")
    return "; ".join(parts)


def listed(names: Sequence[str], most: int = 4) -> str:
    names = list(dict.fromkeys(names))
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def headline(measurement: Measurement) -> list[str]:
    """Two sentences: did it work, and was anything harmed?"""
    lines = [line for line in measurement.lines if line.verdict]
    if not measurement.trained_on and not any(line.differing for line in lines):
        return ["The model has learned from no answers yet, so this shows only where it stands."]
    focus = [line for line in lines if line.part == "focus"]
    totals = {line.name: line for line in lines if line.part == "together"}
    gains = _grouped([line for line in focus if line.verdict == Verdict.IMPROVED])
    if gains:
        worked = f"Improved: {gains}."
    elif SCOPES["focus"] in totals and totals[SCOPES["focus"]].verdict == Verdict.IMPROVED:
        worked = "The focus classes improved together, though no single one can be shown to."
    elif totals[SCOPES["all"]].verdict == Verdict.IMPROVED:
        worked = "Overall accuracy improved, though no focus class can be shown to."
    elif any(line.verdict == Verdict.TOO_FEW for line in focus):
        worked = "Too few to tell whether the focus classes improved."
    else:
        worked = "The focus classes did not improve."
    if losses := _grouped([line for line in lines if line.verdict == Verdict.HARMED]):
        return [worked, f"Harmed: {losses}."]
    if not harmless(others := totals[SCOPES["others"]]):
        return [worked, "No harm was found, but it is not ruled out."]
    gained = others.verdict == Verdict.IMPROVED
    return [worked, f"Taken together, the other classes {'improved' if gained else 'came to no real harm'}."]


def near_misses(measurement: Measurement) -> bool:
    """Whether a reader will see an interval that clears zero beside "too few to tell"."""
    shown = (line.change for line in measurement.lines if line.part != "other" and line.verdict == Verdict.TOO_FEW)
    return any(change and change.low * change.high > 0 for change in shown)


def _grouped(lines: Sequence[Finding]) -> str:
    names: dict[str, list[str]] = {}
    for line in lines:
        names.setdefault(line.metric, []).append(line.name.lower() if line.part == "together" else line.name)
    return "; ".join(f"{metric} of {listed(its)}" for metric, its in names.items())


def forecast(name: str, outlook: Outlook, planned: int) -> str:
    """`planned` is the size that the audit will have once its open questions are answered."""
    if not outlook.differing:
        return f"{name}: the two models agree on every item here, so no gain or harm can be shown."
    groups = f" in {counted(outlook.groups, 'group')}" if outlook.groups < outlook.differing else ""
    seen = f"{name}: the two models differ on {counted(outlook.differing, 'item')}{groups}."
    if outlook.need.items:
        return f"{seen} No number of answers can show a gain: at best that takes {need(outlook.need)}."
    if outlook.need.answers > planned:
        return f"{seen} {planned:,} answers cannot show a gain: at best that takes about {outlook.need.answers:,}."
    return f"{seen} {planned:,} answers can show a gain, if it is a clear one."


def reach(groups: int) -> str | None:
    """What a small reserve can decide, before any model has been taught."""
    overall = fewest_groups(n_focus=3) / max(groups, 1)
    if not groups or overall / 0.2 <= 0.03:
        return None
    shown = "only very large gains"
    if overall <= 0.1:
        shown = f"gains from {100 * overall:.1f} points overall, or 20 points in a class of {overall / 0.2:.0%} or more"
    return f"With {counted(groups, 'group')}, an audit can show {shown}. To see finer ones, raise --reserve."
