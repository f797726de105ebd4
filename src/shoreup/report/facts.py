"""All that a report says, as plain data. The page, the JSON and the tables are three views of it."""

from dataclasses import dataclass, field

from shoreup.audit import Advice, Change, Interval, Need, Verdict
from shoreup.models.protocols import Reliance
from shoreup.serving.version import Version
from shoreup.training.periods import Period

NEW_ITEMS, THESE_ITEMS = "new items", "the items that you have"  # what a verdict is a claim about
SCOPES = {"focus": "Focus classes together", "others": "All other classes", "all": "All items"}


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
    """A model against another, on labels that neither was trained on."""

    current: bool  # False if the project's model has changed since
    model: Version
    against: Version
    trained_on: int  # answers
    focus: list[str]
    claim: str
    items: int  # that the labelled ones stand for
    groups: int
    answers: int
    lines: list[Finding] = field(default_factory=list)  # the first is the main question's
    verdict: str | None = None  # of the main question; None with no answers, or if the models predict the same
    decided: bool = False  # whether that, and the question of harm, need no more answers
    number: int | None = None  # of the audit
    added: bool = False  # whether it covers only the items of an `add`
    skipped: int = 0
    open: int = 0  # questions
    notes: list[str] = field(default_factory=list)

    @property
    def harmed(self) -> list[Finding]:
        """The main question and the accuracy on all items, where those found harm."""
        totals = [line for line in self.lines if line.part == "together" and line.name != SCOPES["others"]]
        return [line for line in reversed(totals) if line.verdict == Verdict.HARMED]


@dataclass(frozen=True)
class NextStep:
    kind: str  # query, audit, answer, pool, add, review, aim or export
    purpose: str
    command: list[str]  # what follows `shoreup`, with DIR for the project


@dataclass(frozen=True)
class Doubt:
    """A training answer that a model which was not told it finds hard to believe."""

    id: str
    said: str
    belief: float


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
    model: Version  # the present one
    before: str  # what it is compared with, in words
    next_step: NextStep
    doubts: list[Doubt]  # only where the next step is to review them
    answers: int
    skipped: int
    batches: int
    audit_answers: int
    spent: list[Spent]
    advice: list[Advice]
    steps: list[int]  # numbers of answers, from 0 to all
    estimates: list[Estimate]
    periods: list[Period]  # oldest first
    reliance: Reliance | None  # of the default model
    audit: Evaluation | None  # of the present model
    earlier_audit: Evaluation | None  # the latest audit, if the model has changed since
    audits: list[Measurement]  # all, oldest first, without their single classes
    labelled: Evaluation | None  # on the user's labelled items that could never have been asked about
    leftovers: Measurement | None  # on the user's labelled items that selection passed over; it has no verdicts
    notes: list[str]
