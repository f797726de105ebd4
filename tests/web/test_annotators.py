"""Several people on one project."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from desk import expect, look, on_screen, press, said
from projects import answer, make_project, read_csv, run, write_csv

from shoreup.labels import agreement
from shoreup.web import create_app

ONE, TWO = "annotator-1", "annotator-2"


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path)


class Person:
    def __init__(self, project, name, overlap=0.0):
        self.client = create_app(project, "s", name, overlap).test_client()

    def batch(self, n=None, new=False):
        asked = {"n": n, "focus": ["cat"], "new": new}
        response = self.client.post("/s/api/batch", json=asked) if n else self.client.get("/s/api/batch")
        return {question["item"]["id"]: question for question in response.json["questions"]}

    def say(self, questions, kind):
        replies = [{"key": question["key"], "kind": kind, "seen": 0} for question in questions]
        assert self.client.post("/s/api/answers", json={"replies": replies}).status_code == 200


def test_people_who_ask_at_once_get_different_items_and_keep_them(project):
    people = [Person(project, f"annotator-{n}") for n in range(3)]
    with ThreadPoolExecutor() as pool:
        batches = list(pool.map(lambda person: person.batch(5), people))
    assert len({id_ for batch in batches for id_ in batch}) == 15
    assert people[0].batch(5, new=True).keys().isdisjoint({*batches[1], *batches[2]})
    assert [person.batch() for person in people[1:]] == batches[1:] and project.status().pending == 15


def test_the_questions_of_someone_who_has_left_go_to_the_others(project):
    left, two = Person(project, ONE).batch(4), Person(project, TWO)
    assert two.batch() == {}
    with project.database.transaction(write=True) as connection:
        connection.execute("UPDATE assignments SET time = '2000-01-01T00:00:00Z'")
    assert two.batch() == left


def test_an_audit_is_shared_from_the_top_down(project):
    answer(project, project.query(12, "cat").questions)
    keys = [question.key for question in project.audit(20).questions]
    shares = [Person(project, name).client.get("/s/api/audit/share").json["questions"] for name in (ONE, TWO)]
    assert [[question["key"] for question in share] for share in shares] == [keys[:10], keys[10:]]


def test_a_second_opinion_is_asked_once_and_changes_no_model(project):
    one, two = Person(project, ONE, 1), Person(project, TWO, 1)
    one.say((first := one.batch(4)).values(), "no")
    assert first.keys().isdisjoint(one.batch(4))
    version, again = project.version(), [question for id_, question in two.batch(4).items() if id_ in first]
    two.say(again[:1], "yes")
    two.say(again[1:], "no")
    assert project.version() == version and [event.kind for event in project.answers()] == ["no"] * 4
    assert agreement.agreements(project.ledger) == [(ONE, 4, 4, 3), (TWO, 0, 4, 3)]
    assert first.keys().isdisjoint(Person(project, "annotator-3", 1).batch(4))


def test_about_the_chosen_share_is_asked_twice(tmp_path):
    project = make_project(tmp_path, 400, reserve=0, strategy="random")
    one = Person(project, ONE)
    for _ in range(5):
        one.say(one.batch(60).values(), "no")
    Person(project, TWO, 0.25).batch(200)
    assert 30 < len(project.pending("second")) < 125  # 75, within six standard deviations


def test_imports_name_their_annotators(project, tmp_path):
    first, second = project.query(2, "cat").questions
    sheet = write_csv(tmp_path / "sheet.csv", [{"question": first.key, "answer": "no"}])
    run("import", project.path, sheet, "--annotator", ONE)
    (tasks := tmp_path / "tasks.json").write_text(
        json.dumps([{"question": second.key, "annotator": 7, "answer": "no"}])
    )
    run("import", project.path, tasks, "--annotator", ONE)
    project.write_answers(tmp_path / "answers.csv")
    assert [row["annotator"] for row in read_csv(tmp_path / "answers.csv")] == [ONE, "7"]


def test_two_links_and_their_disagreement_in_review(desk, project):
    project.query(2, "cat")
    one = desk.serve(project, 0, "--annotator", ONE, "--annotator", TWO, "--overlap", "1").open("answer")
    desk.url = desk.server.stdout.readline().split()[-1]
    look(one, 2)
    keys = on_screen(one)
    press(one, "Enter")
    expect(one.locator(".tile")).to_have_count(30)
    two = desk.open("answer")
    two.set_viewport_size({"width": 1600, "height": 1000})
    expect(two.locator("#annotator")).to_have_text(f"as {TWO}")
    look(two, 32)
    assert set(on_screen(one)).isdisjoint(on_screen(two))
    item = project.questions(keys[:1])[0].id
    two.locator(".tile").filter(has=two.get_by_text(item, exact=True)).click()
    press(two, "Enter")
    expect(two.locator("#saved")).to_have_text("Saved")
    press(two, "3")
    two.get_by_label("Show").first.select_option("disputed")
    expect(two.locator(".opinions li")).to_have_text([f"{ONE}: Not cat", f"{TWO}: Yes, cat"])
    two.get_by_role("button", name="Yes").click()
    expect(two.locator(".said")).to_contain_text("Corrected")
    assert said(project)[keys[0]] == "yes"
    two.reload()
    expect(two.locator(".annotators li").first).to_contain_text("agreed on 1 of 2")


def test_a_name_typed_in_the_page_goes_with_the_answers(desk, project):
    page = desk.serve(project).open("classes")
    page.locator("#annotator button").click()
    page.get_by_label("Your name").fill("<b>مراجع 1</b>")
    press(page, "Enter")
    expect(page.locator("#annotator")).to_have_text("as <b>مراجع 1</b>")
    project.query(2, "cat")
    page = desk.open("answer")
    look(page, 2)
    press(page, "Enter")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert {event.annotator for event in project.answers()} == {"<b>مراجع 1</b>"}
