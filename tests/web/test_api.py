import io
import json
import shutil
from itertools import groupby

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from projects import answer, make_project, true_class, write_images

from shoreup import Project
from shoreup.limits import MAX_REQUEST_BYTES
from shoreup.project import Item
from shoreup.web import create_app, shapes

SECRET = "s3cret"
API, IMAGES = f"/{SECRET}/api", f"/{SECRET}/images"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    source, target = write_images(folder / "source", 30, 1), write_images(folder / "target", 90, 2)
    Project.create(folder / "project", source, target, encoder="pixels", reserve=0.3)
    return folder


@pytest.fixture
def project(original, tmp_path):
    return Project(shutil.copytree(original, tmp_path / "copy") / "project")


@pytest.fixture
def client(project):
    return create_app(project, SECRET).test_client()


def batch(client, n=6, focus=("cat",), **more):
    return client.post(f"{API}/batch", json={"n": n, "focus": focus, "new": False} | more).json["questions"]


def say(client, question, kind, seen=0, **more):
    return client.post(
        f"{API}/answers", json={"replies": [{"key": question["key"], "kind": kind, "seen": seen} | more]}
    )


def test_no_route_answers_without_the_secret(client):
    rules = list(client.application.url_map.iter_rules())
    assert len(rules) > 15 and all(rule.rule.startswith(f"/{SECRET}/") for rule in rules)
    for start in ["", "/", "/s3cre", "/s3cret1", "/S3CRET", "/é"]:
        for path in ["/", "/api/project", "/api/answers", "/images/example/0/0", "/report", "/static/js/main.js"]:
            for response in (client.get(start + path), client.post(start + path, json={})):
                assert response.status_code == 403
                assert SECRET not in response.text + str(response.headers)


def test_other_host_names_and_origins_are_refused_even_with_the_secret(client, project):
    replies = {"replies": [{"key": batch(client)[0]["key"], "kind": "yes", "seen": 0}]}
    for headers in [
        {"Host": "rebound.example"},
        {"Host": "localhost.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1234"},
        {"Origin": "null"},
    ]:
        assert client.get(f"{API}/project", headers=headers).status_code in (400, 403)
        assert client.post(f"{API}/answers", json=replies, headers=headers).status_code in (400, 403)
    assert client.post(f"{API}/answers", data=json.dumps(replies), content_type="text/plain").status_code == 415
    assert not project.history()
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.post(f"{API}/answers", json=replies, headers=tunnel).status_code == 200


def test_the_page_sets_no_cookie_and_runs_only_its_own_scripts(client):
    with client.get(f"/{SECRET}/") as page:
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert page.headers["Referrer-Policy"] == "no-referrer" and "Set-Cookie" not in page.headers
    report = client.get(f"/{SECRET}/report")
    assert report.status_code == 200 and "sandbox" in report.headers["Content-Security-Policy"]


def test_only_the_projects_own_items_are_served(client, project):
    open_row, reserved_row = (int(np.flatnonzero(project.target.reserved == flag)[0]) for flag in (False, True))
    served = Image.open(io.BytesIO(client.get(f"{IMAGES}/row/{open_row}").data)).convert("L")
    item = project.target.items([open_row])[0]
    assert np.abs(np.asarray(served, int) - np.asarray(Image.open(item.shown["path"]))).mean() < 5
    rows = [f"row/{row}" for row in (reserved_row, 90, -1, 10**30)]
    for path in [*rows, f"question/{item.id}", "question/q-unknown", "example/3/0", "example/0/99", item.shown["path"]]:
        assert client.get(f"{IMAGES}/{path}", follow_redirects=True).status_code == 404
    assert client.get(f"/{SECRET}/static/../guard.py").status_code == 404


def test_an_image_that_has_changed_is_not_shown(client, project):
    question = batch(client)[0]
    Image.new("L", (18, 18)).save(project.questions([question["key"]])[0].item.shown["path"])
    assert client.get(f"/{SECRET}/{question['item']['image']}").status_code == 410
    inlined = {one["key"]: bool(one["item"]["tile"]) for one in client.get(f"{API}/batch").json["questions"]}
    assert not inlined.pop(question["key"]) and all(inlined.values())


def test_a_repeated_save_counts_once_and_a_different_one_conflicts(client, project):
    question = batch(client)[0]
    assert say(client, question, "yes").json == say(client, question, "yes").json
    refused = say(client, question, "no")
    assert refused.status_code == 409 and [event.kind for event in project.history()] == ["yes"]
    assert say(client, question, "no", seen=refused.json["conflicts"][0]["number"]).status_code == 200
    assert [event.kind for event in project.answers()] == ["no"]


def test_a_released_question_and_its_successor_conflict_too(client, project):
    old = batch(client, 2)
    new = batch(client, 2, new=True)
    assert [q.id for q in project.ledger.asked()[:2]] == [q.id for q in project.pending()]
    assert say(client, old[0], "yes").status_code == say(client, old[1], "label", label="dog").status_code == 200
    assert say(client, new[1], "no").status_code == 200  # a dog is no cat
    (conflict,) = say(client, new[0], "no").json["conflicts"]
    assert (conflict["key"], conflict["kind"], len(project.history())) == (new[0]["key"], "yes", 3)
    assert say(client, new[0], "no", seen=conflict["number"]).status_code == 200
    assert [event.kind for event in project.answers() if event.key in (old[0]["key"], new[0]["key"])] == ["no"]


def test_the_page_goes_on_from_a_commands_batch(client, project):
    asked = project.query(4, ["dog", "owl"], ask="label").questions
    assert client.get(f"{API}/project").json["plan"] == {"focus": ["dog", "owl"], "ask": "label"}
    assert {question["key"] for question in client.get(f"{API}/batch").json["questions"]} == {q.key for q in asked}
    answer(project, asked[:3])
    progress = client.get(f"{API}/progress").json
    assert (progress["answers"], progress["pending"]) == (3, 1) and progress["advice"]


def test_an_audit_gives_no_hint_of_a_class(client, project):
    answer(project, project.query(12, "cat").questions)
    questions = client.post(f"{API}/audit", json={"n": 8}).json["questions"]
    assert client.get(f"{API}/audit").json["questions"] == questions and len(questions) == 8
    assert [question["key"] for question in questions] == [question.key for question in project.audit_questions()]
    for question in questions:
        image = client.get(f"/{SECRET}/{question['item']['image']}")
        told = json.dumps([question, client.get(f"{API}/questions/{question['key']}").json]) + str(image.headers)
        assert image.status_code == 200 and not any(hint in told for hint in ("cat", "dog", "owl", "png", "row"))
    answer(project, project.audit_questions())
    assert [one["belief"] for one in client.get(f"{API}/answers/audit").json["answers"]] == [None] * 8
    assert client.get(f"{API}/audit").json["verdicts"]["current"] and len(project.answers()) == 12
    answer(project, project.query(3, "cat").questions)
    assert not client.get(f"{API}/audit").json["verdicts"]["current"]


def test_a_slip_comes_first_in_review(tmp_path):
    project = make_project(tmp_path, reserve=0)
    ids = [item.id for item in project.target.items(range(60))]
    project.teach(ids, ["cat" if id_ == "t2:owl" else true_class(id_) for id_ in ids])
    client = create_app(project, SECRET).test_client()
    answers = client.get(f"{API}/answers/train").json["answers"]
    (first,) = client.post(f"{API}/questions", json={"keys": [answers[0]["key"]]}).json["questions"]
    assert len(answers) == 60 and first["item"] == {"id": "t2:owl"} and answers[0]["belief"] < 0.2
    assert len(project.learner().answers) == 60


def test_look_alikes_come_side_by_side(tmp_path):
    project = make_project(tmp_path, strategy="random")
    client = create_app(project, SECRET).test_client()
    shown = [question["item"]["id"] for question in batch(client, 30)]
    asked = [question.id for question in project.pending()]
    runs = [len(list(groupby(map(true_class, ids)))) for ids in (shown, asked)]
    assert sorted(shown) == sorted(asked) and runs[0] < 0.7 * runs[1]


def test_long_texts_and_wide_rows_are_cut_on_cards_only():
    for item in (
        Item(0, "a", "text", {"text": "x" * 9_000}),
        Item(0, "a", "table", dict.fromkeys(map(str, range(500)), "1")),
    ):
        card, whole = shapes.item(item, ""), shapes.item(item, "", whole=True)
        assert card["cut"] and not whole["cut"] and len(json.dumps(card)) < len(json.dumps(whole)) / 2


def test_oversized_and_malformed_requests_are_refused(client):
    for data, status in [(" " * (MAX_REQUEST_BYTES + 1), 413), ("{", 400), ("[" * 100_000, 400), ("[]", 400)]:
        response = client.post(f"{API}/answers", data=data, content_type="application/json")
        assert response.status_code == status and response.json["error"]


SCALARS = st.none() | st.booleans() | st.integers() | st.text(max_size=4) | st.sampled_from(["yes", "cat", "\ud800"])
FIELDS = st.sampled_from(
    ["n", "focus", "new", "ask", "added", "keys", "replies", "key", "kind", "label", "seen", "name"]
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner), max_leaves=5)


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(["answers", "batch", "questions", "classes", "audit"]), FIELDS, VALUES)
def test_any_value_in_any_field_gets_an_answer_or_a_message(client, project, route, field, value):
    key = (project.ledger.asked() or project.query(1, "cat").questions)[0].key
    reply = {"key": key, "kind": "yes", "seen": 0, field: value}
    body = {"n": 1, "focus": [], "new": False, "keys": [key], "replies": [reply], "name": "cat", field: value}
    assert client.post(f"{API}/{route}", json=body).status_code in (200, 400, 409)
