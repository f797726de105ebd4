"""The SQL of batches, questions and events."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Any

from shoreup.store.database import Database
from shoreup.store.records import Asked, BatchRecord, Draft, Event, Purpose, Reply

_KEY_LETTERS = "23456789bcdfghjkmnpqrstvwxz"
_LATEST = 2**63 - 1
_JOINS = "JOIN questions q ON q.key = e.question JOIN batches b ON b.number = q.batch"
_EVENTS = f"""SELECT e.number, e.kind, e.label, e.origin, e.time, q.key, b.purpose, q.batch, q.row, q.item, q.focus,
    e.annotator, e.value FROM events e {_JOINS}"""
_QUESTIONS = """SELECT q.key, b.purpose, q.batch, q.row, q.item, q.focus, q.picked_for, q.predicted, q.probability,
    (SELECT coalesce(max(number), 0) FROM events WHERE question = q.key) AS seen
    FROM questions q JOIN batches b ON b.number = q.batch"""
_AMONG = "IN (SELECT value FROM json_each(?))"


class Ledger:
    """Events are only ever appended. What stands for a question is its last event."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._digests: dict[tuple[Any, ...], str] = {}  # by the last event

    def last_event(self) -> int:
        return self.database.rows("SELECT coalesce(max(number), 0) FROM events")[0][0]

    def last_training_event(self, at: int | None = None) -> int:
        """The last event, up to `at`, that a model learns from: any but an audit's or a second opinion."""
        found = self.database.rows(
            """SELECT e.number FROM events e LEFT JOIN questions q ON q.key = e.question
            LEFT JOIN batches b ON b.number = q.batch
            WHERE e.number <= ? AND coalesce(b.purpose, 'train') = 'train' ORDER BY e.number DESC LIMIT 1""",
            [_LATEST if at is None else at],
        )
        return found[0][0] if found else 0

    def digest(self, at: int) -> str:
        """Of all that was said up to an event. Its number alone would recur after an earlier copy was put back."""
        sql = """SELECT group_concat(json_array(kind, question, label, CASE WHEN question IS NULL THEN value END))
            FROM events WHERE number <= ?"""
        with self.database.transaction():
            last = tuple(self.database.rows("SELECT * FROM events WHERE number = ?", [at]))
            if last not in self._digests:
                self._digests[last] = hashlib.sha256(str(self.database.rows(sql, [at])[0][0]).encode()).hexdigest()
        return self._digests[last]

    def time_of(self, event: int) -> str:
        """In UTC, or "" if there is no such event."""
        return "".join(time for (time,) in self.database.rows("SELECT time FROM events WHERE number = ?", [event]))

    def batches(self, purpose: Purpose = "train") -> list[BatchRecord]:
        rows = self.database.rows("SELECT number, after_event, focus, time FROM batches WHERE purpose = ?", [purpose])
        return [BatchRecord(n, purpose, after, tuple(json.loads(focus)), time) for n, after, focus, time in rows]

    def ask(
        self,
        purpose: Purpose,
        questions: Iterable[Draft],
        focus: Sequence[str] = (),
        after_event: int | None = None,
    ) -> list[Asked]:
        """Open a batch."""
        with self.database.transaction(write=True) as connection:
            after_event = self.last_training_event() if after_event is None else after_event
            batch = connection.execute(
                "INSERT INTO batches (purpose, after_event, focus) VALUES (?, ?, ?)",
                (purpose, after_event, json.dumps(focus)),
            ).lastrowid
            rows = ((_new_key(), batch, *question) for question in questions)
            connection.executemany("INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)", rows)
            return self.in_batch(batch or 0)

    def questions(self, keys: Iterable[str]) -> dict[str, Asked]:
        return {question.key: question for question in self._questions(f"q.key {_AMONG}", json.dumps(list(keys)))}

    def asked(self, purpose: Purpose = "train") -> list[Asked]:
        """Every question that was ever asked, in order."""
        return self._questions("b.purpose = ?", purpose)

    def in_batch(self, number: int) -> list[Asked]:
        return self._questions("q.batch = ?", number)

    def last_picked(self) -> int | None:
        """The number of the last batch that a model picked."""
        return self.database.rows("SELECT max(batch) FROM questions WHERE predicted IS NOT NULL")[0][0]

    def unanswered(self, purpose: Purpose = "train") -> list[Asked]:
        """The questions that are not released, and have no answer under their own key."""
        return self._questions(
            """b.purpose = ? AND NOT q.released AND 'withdraw' = coalesce(
                (SELECT kind FROM events WHERE question = q.key ORDER BY number DESC LIMIT 1), 'withdraw')""",
            purpose,
        )

    def release(self, keys: Iterable[str]) -> None:
        """Take questions out of the open batch. An answer that still arrives for one is accepted."""
        with self.database.transaction(write=True) as connection:
            connection.execute(f"UPDATE questions SET released = 1 WHERE key {_AMONG}", [json.dumps(list(keys))])

    def assign(self, keys: Iterable[str], annotator: str) -> None:
        with self.database.transaction(write=True) as connection:
            sql = "REPLACE INTO assignments (question, annotator) VALUES (?, ?)"
            connection.executemany(sql, ((key, annotator) for key in keys))

    def assignees(self, keys: Iterable[str], minutes: int) -> dict[str, str]:
        """Who has each question, of those who were given one or answered one in the last minutes."""
        sql = f"""SELECT question, annotator FROM assignments WHERE question {_AMONG} AND annotator IN (
            SELECT annotator FROM (SELECT annotator, time FROM assignments UNION ALL SELECT annotator, time FROM events)
            WHERE time > strftime('%Y-%m-%dT%H:%M:%SZ', 'now', ?))"""
        return dict(self.database.rows(sql, [json.dumps(list(keys)), f"-{minutes} minutes"]))

    def append(self, replies: Iterable[Reply], origin: str, sources: Iterable[str | None] = ()) -> None:
        said = zip(replies, chain(sources, repeat(None)), strict=False)
        with self.database.transaction(write=True) as connection:
            connection.executemany(
                """INSERT INTO events (kind, question, item, label, origin, annotator, value)
                SELECT ?, key, item, ?, ?, ?, ? FROM questions WHERE key = ?""",
                ((reply.kind, reply.label, origin, reply.annotator, source, reply.key) for reply, source in said),
            )

    def standing(self, purpose: Purpose = "train", at: int | None = None) -> list[Event]:
        """The last event of each question as of event `at`, oldest first, without those that were withdrawn."""
        return self._events(
            """e.number IN (SELECT max(number) FROM events WHERE number <= ? GROUP BY question)
            AND e.kind != 'withdraw' AND b.purpose = ?""",
            _LATEST if at is None else at,
            purpose,
        )

    def history(self, ids: Iterable[str] | None = None) -> list[Event]:
        """All that was ever said, about some items or about all."""
        return self._events("1") if ids is None else self._events(f"q.item {_AMONG}", json.dumps(list(ids)))

    def latest(self, keys: Iterable[str]) -> list[Event]:
        """The last event of each of these questions that has one."""
        last = f"SELECT max(number) FROM events WHERE question {_AMONG} GROUP BY question"
        return self._events(f"e.number IN ({last})", json.dumps(list(keys)))

    def decide(self, kind: str, name: str, value: Any = None) -> None:
        """Record a decision about a class: that it exists ("class"), its "aim", or its "removal"."""
        with self.database.transaction(write=True) as connection:
            sql = "INSERT INTO events (kind, label, value, origin) VALUES (?, ?, ?, 'user')"
            connection.execute(sql, (kind, name, json.dumps(value)))

    def decisions(self, kind: str, at: int | None = None) -> dict[str, Any]:
        """The latest value for each class, in the order in which the classes first came up."""
        sql = """SELECT kind, label, value FROM events
            WHERE question IS NULL AND kind IN (?, 'removal') AND number <= ? ORDER BY number"""
        values: dict[str, Any] = {}
        for decided, name, value in self.database.rows(sql, (kind, _LATEST if at is None else at)):
            if decided == kind:
                values[name] = json.loads(value)
            else:
                values.pop(name, None)
        return values

    def _questions(self, where: str, *values: Any) -> list[Asked]:
        return list(map(Asked._make, self.database.rows(f"{_QUESTIONS} WHERE {where} ORDER BY q.rowid", values)))

    def _events(self, where: str, *values: Any) -> list[Event]:
        return list(map(Event._make, self.database.rows(f"{_EVENTS} WHERE {where} ORDER BY e.number", values)))


def _new_key() -> str:
    """Random, so that a sheet of one project is never taken for a sheet of another."""
    number, letters = secrets.randbits(64), ""
    for _ in range(10):
        number, letter = divmod(number, len(_KEY_LETTERS))
        letters += _KEY_LETTERS[letter]
    return f"q-{letters}"
