"""Keys, and what each view says."""

import shutil
import subprocess

import numpy as np
import pytest
from desk import expect, look, press, said
from projects import answer, blobs, make_project, write_csv, write_embeddings

from shoreup import Project
from shoreup.project import Reply


def project_of(folder, classes):
    return Project.create(folder / "project", *write_embeddings(folder, classes=classes))


def next_question(page, project):
    expect(page.locator("[aria-busy]")).to_have_count(0)
    expect(page.locator(".stage[data-shown]")).to_be_visible()
    key = page.locator(".single").get_attribute("data-key")
    assert key not in said(project)
    return key


def test_a_digit_gives_a_likely_class_and_letters_always_reach_the_box(desk, tmp_path):
    project = project_of(tmp_path, ["cash", "currency", "card_arrival", "zone 2"])
    project.query(5)
    page = desk.serve(project).open("answer")
    first = next_question(page, project)
    expect(page.locator(".options kbd")).to_have_text(["1", "3", "4", "5", "6"])  # 2 is part of a name
    offered = page.locator(".options .name").nth(1).inner_text()
    press(page, "3", "3")  # the second press must not answer an item unseen
    expect(page.locator("#saved")).to_have_text("Saved")
    second = next_question(page, project)
    page.locator(".stage").click()
    press(page, *"currency")
    expect(page.locator(".picker input")).to_have_value("currency")
    page.evaluate("""() => {
        const send = fetch, held = new Promise((resolve) => (window.release = resolve));
        window.fetch = (...request) => held.then(() => send(...request));
    }""")
    press(page, "Enter", *"cash")
    page.evaluate("release()")
    third = next_question(page, project)
    expect(page.locator(".picker input")).to_have_value("cash")
    press(page, "Enter")
    expect(page.locator(".progress .stat b").first).to_have_text("3")
    assert said(project) == {first: offered, second: "currency", third: "cash"}
    press(page, "Escape", "1")
    page.get_by_label("Find a class").fill("card arrival")
    expect(page.locator(".rows .who .name")).to_have_text(["card_arrival"])


def test_where_the_classes_are_digits_a_digit_is_that_class(desk, tmp_path):
    project = project_of(tmp_path, ["1", "2", "7"])
    project.query(2)
    page = desk.serve(project).open("answer")
    key = next_question(page, project)
    press(page, "7")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert said(project) == {key: "7"}


def test_review_shows_a_skips_question_and_takes_buttons_and_an_arabic_layout(desk, tmp_path):
    project = make_project(tmp_path)
    project.record([Reply(key := project.query(1, "cat").questions[0].key, "skip")])
    page = desk.serve(project).open("review")
    page.get_by_label("Show").first.select_option("skipped")
    expect(card := page.locator(".card")).to_contain_text("Is this cat?")
    card.dispatch_event("keydown", {"key": "غ", "code": "KeyY"})
    expect(card).to_contain_text("Yes, cat")
    for action, shown, stands in [("Skip", "Skipped", {key: "skip"}), ("Withdraw", "Withdrawn", {})]:
        card.get_by_role("button", name=action).click()
        expect(card).to_contain_text(shown)
        assert said(project) == stands


def test_answering_starts_on_the_focus_shown(desk, tmp_path):
    project = make_project(tmp_path)
    project.query(3, "cat")
    page = desk.serve(project).open("classes")
    expect(page.locator(".tally")).to_have_text("Focus: cat")
    project.query(3, "dog", new=True)
    press(page, "Enter")
    expect(page.locator("h1")).to_contain_text("Which are cat?")

    answer(project, project.query(3, ask="yes-no", new=True).questions)
    expect(desk.open("classes").locator(".tally")).to_contain_text("No focus")

    answer(project, project.query(3, ["cat", "dog", "owl"]).questions)  # a finished focus gives way to the weakest
    expect(desk.open("classes").locator(".tally")).to_have_text(f"Focus: {project.diagnose()[0].name}")


def test_a_phone_has_room_and_an_expired_link_is_explained(desk, tmp_path):
    project = make_project(tmp_path)
    answer(project, project.query(12, "cat").questions)
    answer(project, project.audit(10).questions)
    project.query(2, "cat")
    page = desk.serve(project).open("answer")
    page.set_viewport_size({"width": 375, "height": 667})
    look(page, 2)
    assert page.locator(".top").bounding_box()["height"] < 80
    press(page, "4")
    expect(page.locator("table").last).to_be_visible()
    assert page.locator(".flow, .wide, body").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")
    page.goto(desk.url[:-2] + "/")
    assert page.locator("body").inner_text().startswith("This link is incomplete or has expired.")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # only it can be told to print
def test_the_report_follows_dark_mode_and_prints_whole(desk, tmp_path):
    project = make_project(tmp_path)
    answer(project, project.query(30, "cat").questions)
    answer(project, project.audit(30, pool=False).questions)  # single classes get verdicts only for new items
    page = desk.context.new_page()
    page.set_content(project.report().html())
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(26, 32, 36)"
    folded = page.locator("details:not([open]) :is(p, th)").all_text_contents()
    page.pdf(path=tmp_path / "report.pdf", format="A4", margin=dict.fromkeys(["left", "right"], "15mm"))
    text = subprocess.run(["pdftotext", "-raw", tmp_path / "report.pdf", "-"], capture_output=True, check=True).stdout
    printed = "".join(text.decode().split())
    assert folded and all("".join(words.split()) in printed for words in folded)
    assert "+100Verdict" in printed


def test_a_class_added_by_mistake_is_renamed(desk, tmp_path):
    project = make_project(tmp_path)
    project.add_class("fxo")
    project.record([Reply(key := project.query(1).questions[0].key, "label", "fxo")])
    page = desk.serve(project).open("classes")
    page.get_by_role("button", name="Rename or remove").click()
    page.get_by_label("New name").fill("fox")
    press(page, "Enter")
    expect(page.locator(".rows .who .name", has_text="fox")).to_be_visible()
    assert said(project) == {key: "fox"}


def test_a_wide_row_shows_its_id_and_the_columns_that_tell_its_class(desk, tmp_path):
    noise = np.random.default_rng(0).normal(size=(90, 128)).round(2)
    rows = [
        {"id": f"r{n}", "label": "ab"[n % 2]} | {f"c{c}": cell for c, cell in enumerate(row)} | {"c120": 50 * (n % 2)}
        for n, row in enumerate(noise)
    ]
    table = write_csv(tmp_path / "table.csv", rows)
    project = Project.create(tmp_path / "project", table, table)
    (question,) = project.query(1, "b").questions
    page = desk.serve(project).open("answer")
    expect(page.locator(".tile .id")).to_have_text(f"id {question.id}")
    expect(page.locator(".tile dt")).to_have_count(6)
    expect(page.locator(".tile dl > div", has_text="c120")).to_contain_text("usually 50")
    first = project.audit(2, more=True).questions[0]
    press(page, "4")
    page.get_by_role("button", name="Answer 2 questions").click()
    expect(page.locator(".stage .id")).to_have_text(f"id {first.id}")
    expect(page.locator(".stage")).to_contain_text("c120")
    assert not page.locator(".usual, .options kbd").count()


def test_added_items_get_an_audit_of_their_own(desk, tmp_path):
    project = make_project(tmp_path)
    X, y = blobs(90, 3, 0.6)
    np.savez(tmp_path / "more.npz", X=X, id=[f"new{row}:{name}" for row, name in enumerate(y)])
    project.add(tmp_path / "more.npz", reserve=0.5)
    answer(project, project.query(12, "cat").questions)
    answer(project, project.audit(200, more=True).questions)
    page = desk.serve(project).open("audit")
    expect(page.locator(".models")).to_be_visible()
    assert not page.get_by_role("button", name="Draw more questions").count()  # every item has its answer
    page.get_by_role("button", name="Audit the items added last").click()
    expect(page.locator("table").last.locator("tbody tr")).to_have_count(2)
    assert [audit.added for audit in project.audits()] == [False, True]
