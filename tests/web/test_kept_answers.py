"""What the browser does with answers that it could not save, and with undo."""

import socket
from contextlib import ExitStack, suppress

import pytest
from desk import expect, look, on_screen, press, said
from projects import make_project, write_csv

from shoreup.project import Reply


@pytest.fixture
def project(tmp_path):
    project = make_project(tmp_path)
    project.query(3, "cat")
    return project


def grid(desk):
    page = desk.open("answer")
    look(page, 3)
    return page, on_screen(page)


def put_off(page):
    expect(page.locator("dialog.failure")).to_be_visible()
    press(page, "Escape")
    expect(page.locator("dialog.failure, [aria-busy]")).to_have_count(0)


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.locator("[aria-busy]")).to_have_count(0)


def test_kept_answers_follow_the_marks_and_arrive_after_a_restart(desk, project):
    with ExitStack() as held:
        with suppress(OSError):
            held.enter_context(socket.create_server(("127.0.0.1", 8741)))
        old, keys = grid(desk.serve(project))
    desk.stop()
    press(old, "y", "Enter")
    put_off(old)
    for key in keys:
        old.locator(f"[data-key={key}]").click()
    expect(desk.restart(project).locator("#toast")).to_contain_text("Saved 3 answers")
    assert said(project) == dict(zip(keys, ["no", "yes", "yes"], strict=True))
    old.bring_to_front()
    old.get_by_role("button", name="Save and go on").click()
    saved(old)
    assert len(project.history()) == 3


def test_putting_off_a_conflict_keeps_every_answer(desk, project, tmp_path):
    page, keys = grid(desk.serve(project))
    desk.stop()
    press(page, "y", "Enter")
    put_off(page)
    page.close()
    project.import_answers(write_csv(tmp_path / "sheet.csv", [{"question": keys[0], "answer": "no"}]))
    page = desk.restart(project)
    expect(page.locator("dialog.conflict li")).to_have_count(1)
    press(page, "Escape")
    expect(page.locator("#saved")).to_have_text("Not saved")
    page.get_by_role("button", name="Send again").click()
    page.get_by_role("button", name="Save Enter", exact=True).click()
    expect(page.locator("#toast")).to_contain_text("Saved 2 answers")
    assert said(project) == dict.fromkeys(keys, "no")


def test_a_kept_undo_is_reported_as_one(desk, project):
    page, _ = grid(desk.serve(project))
    press(page, "Enter")
    saved(page)
    desk.stop()
    press(page, "u")
    put_off(page)
    expect(desk.restart(project).locator("#toast")).to_have_text("3 answers taken back.")
    assert said(project) == {}


def test_undo_takes_back_only_what_this_tab_said_last(desk, project):
    (first, keys), (second, _) = grid(desk.serve(project)), grid(desk)
    for page in (first, second):
        press(page, "y")
        expect(page.locator("#saved")).to_have_text("Marks not saved yet")
        press(page, "Enter")
        saved(page)
    press(second, "u")
    expect(second.locator("#toast")).to_contain_text("3 answers given or changed elsewhere")
    assert len(said(project)) == 3
    project.record([Reply(keys[1], "yes")])
    press(first, "u")
    expect(first.locator("#toast")).to_contain_text("2 answers taken back")
    assert said(project) == {keys[1]: "yes"}
