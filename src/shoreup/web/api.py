"""The JSON routes. Each parses, calls the project, and shows the result."""

import hashlib
from dataclasses import asdict

from flask import Blueprint, abort

from shoreup.labels import agreement
from shoreup.labels.columns import TellingColumns
from shoreup.labels.questions import as_questions, order_by_similarity
from shoreup.labels.sharing import take_share
from shoreup.project import Project, Question
from shoreup.shell import quoted
from shoreup.store import Purpose
from shoreup.training import suggestions
from shoreup.web import shapes
from shoreup.web.annotators import Link
from shoreup.web.parsing import body, field, listed, reply
from shoreup.web.pictures import inline
from shoreup.web.shapes import Json

_ILLUSTRATED = 30  # of the weakest classes come with doubtful items
_DOUBTFUL = 4
_FIRST_GRID = 60  # questions at most, whose small images travel with the batch


def api(project: Project, link: Link) -> Blueprint:
    routes = Blueprint("api", __name__)
    with project.database.transaction():
        names = project.classes if project.target.settings.source_kind == "table" else []
        columns = TellingColumns({name: project.examples(name) for name in names})
    _overview(routes, project, link)
    _classes(routes, project, columns)
    _questions(routes, project, link, columns)
    _answers(routes, project, link)
    _audits(routes, project, link, columns)
    _exports(routes, project)
    return routes


def _overview(routes: Blueprint, project: Project, link: Link) -> None:
    @routes.get("/project")
    def describe() -> Json:
        """With the focus of the last batch that a model picked, so that the page can go on from there."""
        settings, plan = project.target.settings, project.last_plan()
        return {
            "name": project.path.name,
            "identity": hashlib.sha256((project.path.as_uri() + (link.annotator or "")).encode()).hexdigest()[:16],
            "annotator": link.name(),
            "renamable": link.annotator is None,
            "classes": project.classes,
            "added": project.classes[len(settings.classes) :],
            "pictured": len(settings.classes) if settings.source_kind == "images" else 0,
            "parts": len(project.target.parts),
            "plan": None if plan is None else asdict(plan),
        }

    @routes.get("/progress")
    def progress() -> Json:
        advice = [{"name": one.name, "more": one.more, "reason": one.reason} for one in project.advice()]
        return asdict(project.status()) | {"advice": advice}


def _classes(routes: Blueprint, project: Project, columns: TellingColumns) -> None:
    @routes.get("/classes")
    def diagnose() -> Json:
        rows, target = project.diagnose(), project.target
        doubtful = [target.items(row.examples[:_DOUBTFUL]) for row in rows[:_ILLUSTRATED]]
        doubtful += [[]] * (len(rows) - len(doubtful))
        return {"classes": list(map(shapes.diagnosis, rows, doubtful))}

    @routes.post("/classes")
    def add_class() -> Json:
        project.add_class(field(body(), "name", str))
        return {"classes": project.classes}

    @routes.post("/classes/rename")
    def rename_class() -> Json:
        return {"answers": project.rename_class(field(body(), "name", str), field(body(), "new", str))}

    @routes.post("/classes/remove")
    def remove_class() -> Json:
        return {"answers": project.remove_class(field(body(), "name", str))}

    @routes.get("/examples/<int:column>")
    def examples(column: int) -> Json:
        if column >= len(classes := project.classes):
            abort(404, "The project has no such class.")
        if usual := columns.of(classes[column]):
            return {"examples": [shapes.content("table", usual, "")], "usual": True}
        kind, found = project.target.settings.source_kind or "", enumerate(project.examples(classes[column]))
        return {"examples": [shapes.content(kind, shown, f"example/{column}/{n}") for n, shown in found if shown]}


def _questions(routes: Blueprint, project: Project, link: Link, columns: TellingColumns) -> None:
    def share(notes: list[str]) -> Json:
        asked = take_share(project.ledger, link.name()) + agreement.open_for(project.ledger, link.name())
        return _batch(project, columns, order_by_similarity(project.target, as_questions(project.target, asked)), notes)

    @routes.get("/batch")
    def open_batch() -> Json:
        return share([])

    @routes.post("/batch")
    def next_batch() -> Json:
        asked = body()
        n, focus, new = field(asked, "n", int), listed(asked, "focus", str), field(asked, "new", bool)
        batch = project.query(n, focus, ask=asked.get("ask"), new=new, annotator=link.name())
        if link.overlap:
            agreement.ask_again(project.ledger, link.name(), link.overlap, n)
        return share(batch.notes)

    @routes.post("/questions")
    def look_up() -> Json:
        return {"questions": [shapes.card(one, columns) for one in project.questions(listed(body(), "keys", str))]}

    @routes.get("/questions/<key>")
    def in_full(key: str) -> Json:
        found = project.questions([key])
        return shapes.question(found[0], whole=True) if found else abort(404, "The project has no such question.")


def _answers(routes: Blueprint, project: Project, link: Link) -> None:
    @routes.post("/answers")
    def record() -> Json:
        """The response is the acknowledgement: by then, the answers are on the disk.

        It names the events that this tab made and that still stand, which are all that its undo may take back.
        """
        sent = body()
        replies = [reply(one)._replace(annotator=link.name()) for one in listed(sent, "replies", dict)]
        tab = f"tab {field(sent, 'tab', str):.40}" if "tab" in sent else None
        event = project.record(replies, "web", source=tab)
        latest = project.ledger.latest(one.key for one in replies)
        return {"event": event, "own": {one.key: one.number for one in latest if tab and one.source == tab}}

    @routes.get("/answers/<any(train, audit):purpose>")
    def earlier(purpose: Purpose) -> Json:
        return {"answers": [shapes.event(one.event) | {"belief": one.belief} for one in project.review(purpose)]}

    @routes.get("/answers/disputed")
    def disputed() -> Json:
        """Each as it stands now, with what the two people said."""
        split = {pair.first.key: pair for pair in agreement.pairs(project.ledger) if not pair.agrees}
        latest = project.ledger.latest(split)
        return {
            "answers": [shapes.event(one) | {"opinions": list(map(shapes.event, split[one.key]))} for one in latest]
        }

    @routes.get("/annotators")
    def annotators() -> Json:
        return {"annotators": [one._asdict() for one in agreement.agreements(project.ledger)]}


def _audits(routes: Blueprint, project: Project, link: Link, columns: TellingColumns) -> None:
    @routes.get("/audit")
    def standing() -> Json:
        verdicts = project.verdicts()
        return {
            "questions": list(map(shapes.question, project.audit_questions())),
            "verdicts": verdicts and shapes.verdicts(verdicts),
            "next": shapes.next_step(project.next_step(), project.path),
            "audits": list(map(shapes.audit, project.audits())),
        }

    @routes.get("/audit/share")
    def audit_share() -> Json:
        questions = as_questions(project.target, take_share(project.ledger, link.name(), "audit"))
        return _batch(project, columns, questions, []) | {"later": project.status().audit_pending - len(questions)}

    @routes.get("/audit/decided")
    def decided() -> Json:
        return {"decided": project.audit_is_decided()}

    @routes.post("/audit")
    def draw() -> Json:
        asked = body()
        added, pool, more = (None if asked.get(k) is None else field(asked, k, bool) for k in ("added", "pool", "more"))
        batch = project.audit(field(asked, "n", int), added=added, pool=pool, more=bool(more))
        return _batch(project, columns, batch.questions, batch.notes)  # the order is part of the audit's design


def _exports(routes: Blueprint, project: Project) -> None:
    out = shapes.model_folder(project.path)

    @routes.get("/export")
    def describe_export() -> Json:
        command = quoted("shoreup", "export", project.path, "--out", out)
        return {"model": str(project.version()), "out": str(out), "exists": out.exists(), "command": command}

    @routes.post("/export")
    def export() -> Json:
        body()
        try:
            version = project.export(out)
        except OSError as error:
            abort(400, f"Cannot write {out}: {error.strerror}. Run the command with another --out.")
        words = ["predict", out, "PATH", *project.target.settings.predict_options, "--out", "predictions.csv"]
        return {"version": str(version), "predict": quoted("shoreup", *words)}


def _batch(project: Project, columns: TellingColumns, questions: list[Question], notes: list[str]) -> Json:
    naming = list(filter(suggestions.suits, questions))
    likely = suggestions.likely_classes(project.learner(), naming) if naming else {}
    shown = [shapes.card(q, columns) for q in questions]
    for shape in shown:
        if shape["key"] in likely:
            shape["likely"] = likely[shape["key"]]
    for question, shape in zip(questions[:_FIRST_GRID], shown, strict=False):
        if question.focus is not None:
            shape["item"]["tile"] = inline(question.item)
    return {"questions": shown, "notes": notes}
