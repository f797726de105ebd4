"""Dates and times of day, as seconds. A date counts from 1970, and is in UTC unless it names an offset."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime

import numpy as np

from shoreup.readers.clues import Clues, weigh

DAY = 86_400
YEAR = 365.25 * DAY
LAST_YEAR = 2039  # the latest that two digits stand for, unless the caller knows better

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: number for number, name in enumerate(_NAMES.split(), 1) for n in (3, 4, len(name))}
_EPOCH = date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:|$)|\d{8}T\d{4}")
_CLOCK = re.compile(
    r"(\d{1,2}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_YEAR_FIRST = re.compile(r"(\d{4})\s?[-/.年]\s?(\d{1,2})(?:\s?[-/.月]\s?(\d{1,2})[.日]?)")
_MONTH_ONLY = re.compile(r"(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d)|(?P<m2>\d{1,2})/(?P<y2>(?:19|20)\d\d)")
# With points and a short year, only the padded form is a date: 1.2.10 is a version.
_NUMERIC = re.compile(r"(?!\d\.\d\d?\.\d\d\b|\d\d\.\d\.\d\d\b)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d.])")
_NAMED = [
    re.compile(r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<m>[a-z]{3,9})\.?,?[-/ ]?(?P<y>\d{4}|\d\d)"),
    re.compile(r"(?P<m>[a-z]{3,9})\.?[-/ ](?P<d>\d\d?)(?:st|nd|rd|th)?(?:,? |[-/,])(?P<y>\d{4}|\d\d)"),
    re.compile(r"(?P<y>\d{4})[-/ ](?P<m>[a-z]{3,9})[-/ ](?P<d>\d\d?)"),
    re.compile(r"(?P<m>[a-z]{3,9})\.?[-/ ](?P<y>\d{4})(?P<d>)"),
]
_ORDERS = ("dmy", "mdy", "ymd")


def clock_seconds(cell: str) -> float | None:
    """A time of day with no date."""
    return None if (match := _CLOCK.match(cell.lower())) is None else _seconds(match)


def _seconds(clock: re.Match[str]) -> float:
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("")
    hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
    offset = int(sign + "1") * (3600 * int(zone_hours) + 60 * int(zone_minutes or 0)) if sign else 0
    return 3600 * hour + 60 * int(minutes) + float(seconds.replace(",", ".") or 0) - offset


def date_readings(cell: str, last_year: int = LAST_YEAR) -> tuple[str, dict[str, float]]:
    """The date's separator, and its seconds under each order that fits. Both keys are "" if the order is plain."""
    if _ISO.match(cell):
        with suppress(ValueError):
            moment = datetime.fromisoformat(cell)
            return "", {"": (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()}
    text, seconds = _WEEKDAY.sub("", cell.lower()), 0.0
    if clock := _CLOCK.search(text):
        text, seconds = re.sub(r"(?<=\d)t$|,?\s*(\bat\s+)?$", "", text[: clock.start()]), _seconds(clock)
    separator, fields = _fields(text)
    found = {}
    for order, (year, month, day) in fields.items():
        full_year = int(year) if len(year) == 4 else last_year - (last_year - int(year)) % 100
        with suppress(ValueError):
            found[order] = (date(full_year, int(month), int(day or 1)).toordinal() - _EPOCH) * DAY + seconds
    return separator, found


def _fields(text: str) -> tuple[str, dict[str, tuple[str, str, str]]]:
    """The year, the month and the day under each order."""
    if match := _NUMERIC.fullmatch(text):
        a, separator, b, c = match.groups()
        return separator, {"dmy": (c, b, a), "mdy": (c, a, b)} | ({"ymd": (a, b, c)} if len(a) == len(c) else {})
    if match := _YEAR_FIRST.fullmatch(text):
        return "", {"": (match[1], match[2], match[3])}
    if match := _MONTH_ONLY.fullmatch(text):
        return "", {"": (match["y"] or match["y2"], match["m"] or match["m2"], "")}
    for pattern in _NAMED:
        if (match := pattern.fullmatch(text)) and match["m"] in _MONTHS:
            return "", {"": (match["y"], str(_MONTHS[match["m"]]), match["d"])}
    return "", {}


def counted_seconds(number: float) -> float:
    """A date that was saved as a number: a spreadsheet's days, 20240131, or Unix time in any of its usual units."""
    if abs(number) < 1e5:
        return round((number + _SPREADSHEET_EPOCH - _EPOCH) * DAY, 3)
    if 1e7 <= number < 1e8 and number.is_integer():
        with suppress(ValueError):
            return float((date.fromisoformat(str(int(number))).toordinal() - _EPOCH) * DAY)
    return next((number / unit for unit in (1, 1e3, 1e6) if abs(number) < 1e10 * unit), number / 1e9)


def date_clues(cells: list[str], shapes: Counter[str]) -> dict[str, Clues]:
    """For each separator of dates such as 01/02/2024."""
    if not any(map(_NUMERIC.search, shapes)):
        return {}
    found: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for day in dict.fromkeys(match[0] for cell in cells if (match := _NUMERIC.match(_WEEKDAY.sub("", cell.lower())))):
        separator, values = date_readings(day)
        if values:
            found[separator][day] = values
    return {separator: _clues(separator, days) for separator, days in found.items()}


def _clues(separator: str, days: dict[str, dict[str, float]]) -> Clues:
    """Where the days leave it open, points mean the day first, and the year is last unless that scatters the dates."""
    misfits = {order: sum(order not in values for values in days.values()) for order in _ORDERS}
    clues = weigh(misfits, [day for day, values in days.items() if len(set(values.values())) > 1])
    read = [order for order in clues.possible if misfits[order] < len(days)]
    span = {order: np.ptp([values[order] for values in days.values() if order in values]) for order in read}
    usual = [order for order in read if order != "ymd"]
    if usual and "ymd" in span and len(days) >= 10 and all(3 * span["ymd"] < span[order] for order in usual):
        return clues._replace(likely="ymd")
    if usual and not clues.likely and not misfits[usual[0]] and (len(usual) == 1 or separator == "."):
        return clues._replace(likely=usual[0])
    return clues
