"""All that a report says, as plain data. The page, the JSON and the tables are three views of it."""

from dataclasses import dataclass, field

from shoreup.audit import Advice, Change, Interval, Need


@dataclass(frozen=True)
class Finding:
    """One metric of one class, or an accuracy over several, before and after."""

    name: str
    part: str  # "focus" or "other" for a class; "together" for an accuracy
    metric: str
    before: Interval | None
    after: Interval | None
    change: Interval | None
    verdict: str | None
    margin: float
    differing: int  # items on which the two models differ about this
    need: Need | None  # what would settle "too few to tell"
    text: str = ""  # the figures and the need, in words

    @classmethod
    def of(cls, name: str, part: str, change: Change, differing: int, need: Need | None) -> "Finding":
        return cls(name=name, part=part, differing=differing, need=need, **vars(change))


@dataclass(frozen=True)
class Example:
    id: str
    kind: str
    shown: dict[str, str]
    label: str
    before: str
    after: str


@dataclass(frozen=True)
class Confusion:
    """How many labelled items of one class each model took for another."""

    label: str
    predicted: str
    before: int
    after: int


@dataclass(frozen=True)
class Point:
    answers: int  # that the model had learned from
    f1: Interval


@dataclass(frozen=True)
class Measurement:
    """A model against "before", on labels that neither was trained on."""

    current: bool  # False if the project's model has changed since
    trained_on: int  # answers
    items: int  # that the labelled ones stand for
    groups: int
    answers: int  # that count
    lines: list[Finding]
    skipped: int = 0
    open: int = 0  # questions
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Evaluation:
    """A measurement, and what lies behind it. Counts are of the labelled items, with no weights."""

    measurement: Measurement
    n_fixed: int
    n_broken: int
    fixed: list[Example]  # a few, from different groups
    broken: list[Example]
    confusions: list[Confusion]
    curves: dict[str, list[Point]]  # for each focus class


@dataclass(frozen=True)
class Estimate:
    """The F1 that the model expects of itself. No label has checked it."""

    name: str
    focus: bool
    f1: list[float]  # after each of `Facts.steps`


@dataclass(frozen=True)
class Spent:
    name: str
    yes: int
    no: int


@dataclass(frozen=True)
class Facts:
    project: str
    before: str  # which model that is, in words
    answers: int
    skipped: int
    batches: int
    audit_answers: int
    spent: list[Spent]
    advice: list[Advice]
    steps: list[int]  # numbers of answers, from 0 to all
    estimates: list[Estimate]
    audit: Evaluation | None  # of the present model
    earlier_audit: Evaluation | None  # the latest audit, if the model has changed since
    labelled: Evaluation | None  # on the user's labelled items that could never have been asked about
    leftovers: Measurement | None  # on the user's labelled items that selection passed over; it has no verdicts
    notes: list[str]
