"""Figures and verdicts in words, the same on the page and in the terminal."""

from collections.abc import Sequence

from shoreup.audit import Interval, Need, Verdict
from shoreup.audit.verdicts import ACCURACY_MARGIN, CLASS_MARGIN
from shoreup.errors import counted
from shoreup.report.facts import NEW_ITEMS, SCOPES, Finding, Measurement
from shoreup.training.periods import Period

CLEAR_GAIN_GROUPS = 15  # about so many groups must differ before a gain in 9 of 10 is called
MARGINS = f"{100 * CLASS_MARGIN:.0f} points of zero for a class, or {100 * ACCURACY_MARGIN:.0f} for an accuracy"


def percent(share: float) -> str:
    """A sample never shows that a model is always right, or always wrong."""
    return ">99%" if share >= 0.995 else "<1%" if share <= 0.005 else f"{share:.0%}"


def points(change: float, fine: bool = False) -> str:
    """An end of an interval that is not 0 is never shown as 0, since a verdict may turn on it."""
    digits = next((digits for digits in range(int(fine), 4) if round(100 * change, digits)), None)
    return "0" if digits is None else f"{100 * change:+.{digits}f}"


def level(interval: Interval | None) -> str:
    return "undefined" if interval is None else "?" if interval.value is None else percent(interval.value)


def level_range(interval: Interval | None) -> str:
    return "" if interval is None else f"{100 * interval.low:.0f} to {100 * interval.high:.0f}"


def change(line: Finding) -> str:
    if line.change is None:
        return ""
    fine = line.metric == "accuracy"
    return "?" if line.change.value is None else points(round(line.change.value, 2 + fine), fine)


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
        parts.insert(0, f"{before} before, {after} after")
    if line.need:
        parts.append(f"settling it takes {need(line.need)}")
    return "; ".join(parts)


def listed(names: Sequence[str], most: int = 4) -> str:
    names = list(dict.fromkeys(names))
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def subject(scope: str, focus: Sequence[str]) -> str:
    return f"on {listed(focus)}" if scope in ("focus", SCOPES["focus"]) else "on all items"


def claim(about: str, items: int) -> str:
    if about == NEW_ITEMS:
        return "The verdict is a claim about new items like those held out."
    return f"The verdict is a claim about the {items:,} items that you have and did not train on, not about new ones."


def frame(measurement: Measurement) -> str:
    """Which items an audit is of."""
    which = "reserved" if measurement.claim == NEW_ITEMS else "untrained"
    return f"{measurement.answers:,} of {measurement.items:,} {which}{', added' * measurement.added}"


def period(period: Period) -> str:
    return f"{listed(period.origins)}, with {counted(period.items, 'item')} and {counted(period.answers, 'answer')}"


def expected(f1: float | None) -> str:
    return "not seen" if f1 is None else percent(f1)


def headline(measurement: Measurement) -> list[str]:
    """Two sentences: did it work, and was anything harmed? Harm comes first, unless the model is the better for it."""
    main, lines = measurement.lines[0], measurement.lines[1:]
    if main.verdict is None:
        return ["The two models predict the same, so this shows only where the model stands."]
    worked = _accuracy(main, measurement.focus)
    if harmed := measurement.harmed:
        return [_accuracy(harmed[0], measurement.focus), *[worked] * (harmed[0] is not main)]
    if losses := _grouped([line for line in lines if line.verdict == Verdict.HARMED]):
        return [worked, f"Harmed: {losses}."][:: 1 if main.verdict == Verdict.IMPROVED else -1]
    overall = next((line for line in lines if line.name == SCOPES["all"] and line.part == "together"), None)
    if overall is None:
        return [worked]
    if overall.verdict == Verdict.IMPROVED:
        return [worked, "Accuracy on all items improved."]
    return [worked, f"Real harm to the accuracy on all items is {'' if harmless(overall) else 'not '}ruled out."]


def _accuracy(line: Finding, focus: Sequence[str]) -> str:
    verdict, where = str(line.verdict).capitalize(), subject(line.name, focus)
    if line.change is not None and line.verdict in (Verdict.IMPROVED, Verdict.HARMED):
        low, high = (
            points(end, fine=True).lstrip("+") for end in sorted(map(abs, (line.change.low, line.change.high)))
        )
        span = low if low == high else f"{low} to {high}"
        return f"{verdict}: accuracy {where} {'rose' if line.change.low > 0 else 'fell'} by {span} points."
    return f"{verdict}: accuracy {where} changed by {change_range(line)} points."


def _grouped(lines: Sequence[Finding]) -> str:
    names: dict[str, list[str]] = {}
    for line in lines:
        names.setdefault(line.metric, []).append(line.name.lower() if line.part == "together" else line.name)
    return "; ".join(f"{metric} of {listed(its)}" for metric, its in names.items())


def forecast(differing: int, at_best: Need, from_here: Need, asked: int) -> str:
    """What a clear gain takes, what the answers so far suggest, and how many questions are open."""
    seen = f"The two models differ about this on {counted(differing, 'item')}."
    if at_best.items or from_here.items:
        return (
            f"{seen} That is likely too few to decide it, which takes {need(at_best if at_best.items else from_here)}."
        )
    if from_here.answers > asked:
        return f"{seen} {asked:,} answers are likely too few to decide it: that takes about {from_here.answers:,}."
    return f"{seen} {asked:,} answers can show a gain, if it is a clear one."


def reach(groups: int) -> str | None:
    """What a small reserve can decide, before any model has been taught."""
    if not groups or (gain := CLEAR_GAIN_GROUPS / groups) <= 0.02:
        return None
    shown = f"gains from about {100 * gain:.0f} points" if gain <= 0.2 else "only very large gains"
    return (
        f"With {counted(groups, 'group')}, an audit can show {shown} for new items. "
        "Finer ones take a larger --reserve, or are shown for the items that you have."
    )
