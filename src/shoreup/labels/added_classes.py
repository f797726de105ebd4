"""Classes that turned up in the target: adding one, and renaming or removing one that was added by mistake."""

from collections.abc import Sequence

from shoreup.errors import ShoreupError
from shoreup.labels.rules import current
from shoreup.learner.classes import Classes
from shoreup.limits import MAX_NAME_CHARACTERS
from shoreup.store import Draft, Event, Ledger, Reply

_ORIGIN = "change of a class"


def add(ledger: Ledger, classes: Sequence[str], name: str) -> None:
    if not 0 < len(name := name.strip()) <= MAX_NAME_CHARACTERS:
        raise ShoreupError(f"A class's name has 1 to {MAX_NAME_CHARACTERS:,} characters, not {len(name):,}.")
    if name in Classes(classes):
        raise ShoreupError(f"{name!r} is a class already. Choose another name.")
    Classes([*classes, name])
    ledger.decide("class", name)


def remove(ledger: Ledger, name: str, audited_at: Sequence[int]) -> list[Event]:
    """Withdraw the answers that name the class, and return those that counted. An audit keeps its model's classes."""
    with ledger.database.transaction(write=True):
        if name not in ledger.decisions("class"):
            raise ShoreupError(f"The project began with {name!r}. Only a class that was added can be changed.")
        if any(name in ledger.decisions("class", event) for event in audited_at):
            raise ShoreupError(f"An audit is about a model that has the class {name!r}, so it cannot be changed.")
        standing = [ledger.standing("train"), ledger.standing("audit"), ledger.standing("second")]
        named = [event for events in standing for event in events if name in (event.label, event.focus)]
        ledger.append([Reply(event.key, "withdraw") for event in named], _ORIGIN)
        ledger.release(q.key for q in ledger.asked("train") + ledger.asked("second") if q.focus == name)
        ledger.decide("removal", name)
        counted = {*current(standing[0]), *current(standing[1])}
        # An answer that gave another class as the true one is still right, so it moves to a question of its own.
        _answer_anew(ledger, [event for event in named if event in counted and event.label not in (None, name)], None)
    return [event for event in named if event in counted and event.label in (None, name)]


def rename(ledger: Ledger, classes: Sequence[str], name: str, new: str, audited_at: Sequence[int]) -> int:
    """Return how many answers moved. Where `new` is a class already, a no about the old name says nothing of it."""
    with ledger.database.transaction(write=True):
        aim = ledger.decisions("aim").get(name)
        answers, rest = remove(ledger, name, audited_at), Classes([other for other in classes if other != name])
        if (column := rest.find(new := new.strip())) is None:
            add(ledger, list(map(str, rest.names)), new)
            if aim:
                ledger.decide("aim", new, aim)
        else:
            new, answers = str(rest.name(column)), [event for event in answers if event.kind != "no"]
        labels = [event._replace(kind="label", label=new) for event in answers if event.kind != "no"]
        kept_keys = [event for event in labels if event.focus != name]
        ledger.append([Reply(e.key, "label", new, annotator=e.annotator) for e in kept_keys], _ORIGIN)
        _answer_anew(ledger, [event for event in labels if event.focus == name], None)
        _answer_anew(ledger, [event for event in answers if event.kind == "no"], new)
    return len(answers)


def _answer_anew(ledger: Ledger, answers: Sequence[Event], focus: str | None) -> None:
    if answers:
        asked = zip(ledger.ask("train", [Draft(event.row, event.id, focus) for event in answers]), answers, strict=True)
        ledger.append([Reply(q.key, e.kind, e.label, annotator=e.annotator) for q, e in asked], _ORIGIN)
