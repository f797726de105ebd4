"""The page in a real browser, against the real command."""

from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from desk import expect, look, on_screen, press, said
from projects import answer, make_project, true_class, write_csv

from shoreup import Project, load
from shoreup.labels.questions import order_by_similarity


def test_the_whole_loop_by_keyboard(desk, pictures):
    page = desk.serve(pictures).open("classes")
    expect(page.locator(".rows .row")).to_have_count(3)
    press(page, "c", "/", "o", "w", "Enter", "Space", "Enter")
    look(page, 30)
    expect(page.locator("h1")).to_contain_text("Which are owl?")
    expect(page.locator(".examples [data-state=ready]")).to_have_count(9)
    keys = on_screen(page)
    press(page, "y", "n", "z")
    expect(page.locator(".closer [data-state=ready]")).to_be_visible()
    press(page, "s", "y", "u", "t", "d", "o", "Enter")
    expect(page.locator(".tile:focus")).to_have_attribute("data-key", keys[4])
    press(page, "Enter", "Enter")  # the second press must not answer the next grid
    expect(page.locator(".progress .stat b").first).to_have_text("29")
    expected = dict(zip(keys, ["yes", "no", "skip", "dog", *["no"] * 26], strict=True))
    assert said(pictures) == expected

    press(page, "u")
    expect(page.locator(f"[data-key={keys[0]}]")).to_have_attribute("aria-checked", "true")
    assert said(pictures) == {}
    look(page, 30)
    press(page, "Enter")
    expect(page.locator(f"[data-key={keys[0]}]")).to_have_count(0)
    assert said(pictures) == expected

    press(page, "3")
    expect(page.locator(".card:focus [data-state=ready]")).to_be_visible()
    doubted = page.locator(".card:focus").get_attribute("data-key")
    corrected = "no" if expected[doubted] == "yes" else "yes"
    press(page, corrected[0])
    expect(page.locator(".card").first).to_contain_text("Corrected")
    assert said(pictures) == expected | {doubted: corrected}

    press(page, "4")
    expect(page.get_by_role("button", name="Start an audit")).to_be_visible()
    press(page, "Enter")
    expect(page.locator(".forecast")).to_be_visible()
    press(page, "Enter")
    questions = pictures.audit_questions()
    for number, question in enumerate(questions):
        expect(page.locator("[aria-busy]")).to_have_count(0)
        if pictures.audit_is_decided():
            questions = questions[:number]
            break
        expect(page.locator(f"[data-key={question.key}] .stage [data-state=ready]")).to_be_visible()
        assert not page.locator("[aria-selected=true]").count() and "b#1" not in page.content()
        press(page, "Enter", true_class(question.id)[0], "Enter")  # with nothing typed, Enter answers nothing
    expect(page.locator("table").first).to_contain_text("All items")
    expect(page.locator(".flow code")).to_contain_text(str(pictures.path))
    audit = pictures.audits()[0]
    expect(page.locator(".models")).to_contain_text(f"{audit.model}, against {audit.against}")
    expect(page.locator("table").last).to_contain_text(audit.model.id)
    asked = len(pictures.ledger.asked("audit"))
    press(page, "Enter", "u")  # meant for one more question
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    assert pictures.audit_questions() == []
    assert [event.label for event in pictures.answers("audit")] == [true_class(q.id) for q in questions]
    press(page, "5")
    expect(page.frame_locator("iframe").locator("h1")).to_be_visible()
    assert (len(pictures.ledger.asked("audit")), len(pictures.answers("audit"))) == (asked, len(questions))
    press(page, "e")
    out = pictures.path.with_name("project-model")
    expect(page.locator("dialog.exporting")).to_contain_text(f"shoreup export {pictures.path} --out {out}")
    page.get_by_role("button", name="Export", exact=True).click()
    expect(page.locator("dialog [role=status]")).to_contain_text(pictures.version().id)
    assert audit.harmed or sorted(load(out).classes_) == pictures.classes


def test_no_answer_for_a_tile_that_was_not_seen_or_did_not_load(desk, pictures):
    broken, *others = pictures.query(30, "cat").questions
    Path(broken.item.shown["path"]).unlink()
    page = desk.serve(pictures).open("classes")
    page.set_viewport_size({"width": 760, "height": 520})
    page.get_by_role("link", name="Answer").click()
    page.locator(".tile[data-shown]").first.click()
    page.locator(f"[data-key={broken.key}]", has_text="did not load").dispatch_event("click")
    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("still to look at")
    assert said(pictures) == {}
    page.set_viewport_size({"width": 1280, "height": 800})
    look(page, 29)
    page.get_by_role("button", name="Save and go on").click()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert sorted(said(pictures).values()) == ["no"] * 28 + ["yes"] and said(pictures).keys() == {q.key for q in others}


def test_two_tabs_conflict_visibly_and_the_item_counts_once(desk, tmp_path):
    project = make_project(tmp_path)
    questions = {question.key: question for question in project.query(4, "cat").questions}
    first, second = desk.serve(project).open("answer"), desk.open("answer")
    look(first, 4)
    look(second, 4)
    keys = on_screen(first)
    expect(first.locator(".tile").first).to_contain_text(questions[keys[0]].id)  # embeddings go by id
    press(first, "y", "y", "Enter")
    expect(first.locator("#saved")).to_have_text("Saved")
    press(second, "Enter")
    expect(second.locator("dialog.conflict li")).to_have_count(2)
    expect(second.locator("#saved")).to_have_text("Not saved")
    assert list(said(project).values()) == ["yes", "yes", "no", "no"]
    press(second, "ArrowDown")  # this tab's answer for the first, and the other's for the second
    second.get_by_role("button", name="Save Enter", exact=True).click()
    expect(second.locator("#saved")).to_have_text("Saved")
    assert [said(project)[key] for key in keys] == ["no", "yes", "no", "no"]
    assert project.status().answers == 4


def test_a_failed_save_is_shown_and_neither_doubled_nor_lost(desk, tmp_path):
    project = make_project(tmp_path)
    project.query(4, "cat")
    page = desk.serve(project).open("answer")
    page.evaluate("""() => {  // the next save arrives, and its acknowledgement does not
        const send = fetch;
        window.fetch = async (address, options) => {
            const response = await send(address, options);
            if (address !== "api/answers") return response;
            window.fetch = send;
            throw new TypeError("connection lost");
        };
    }""")
    look(page, 4)
    press(page, "y", "Enter")
    expect(page.locator("dialog.failure")).to_contain_text("4 answers not saved")
    press(page, "Enter")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert len(project.history()) == 4

    page.set_viewport_size({"width": 1600, "height": 1000})
    look(page, 30)
    desk.stop()
    press(page, "y", "Enter")
    expect(page.locator("#saved")).to_have_text("Not saved")
    page.close()
    page = desk.serve(project, urlsplit(desk.url).port).open("classes")
    expect(page.locator("#toast")).to_contain_text("Saved 30 answers")
    assert len(project.history()) == 34 and [event.kind for event in project.answers()].count("yes") == 2


def test_texts_and_class_names_stay_text(desk, tmp_path):
    markup, hebrew = "<img src=x onerror=alert(1)>", "שלום עולם"
    rows = [{"text": f"{hebrew} {markup} {n}", "label": [markup, "__proto__"][n % 2]} for n in range(40)]
    np.save(features := tmp_path / "features.npy", np.random.default_rng(0).normal(size=(40, 8)))
    texts = write_csv(tmp_path / "texts.csv", rows)
    project = Project.create(tmp_path / "project", texts, texts, features=features, source_features=features, reserve=0)
    first, second, _ = order_by_similarity(project.target, project.query(3).questions)
    page = desk.serve(project).open("answer")
    expect(page.locator(".stage p")).to_have_text(first.item.shown["text"])
    assert page.locator(".stage p").evaluate("text => getComputedStyle(text).direction") == "rtl"
    expect(page.locator(".options")).to_contain_text(markup)
    press(page, *"fox", "Enter")  # a class is added only on purpose
    assert "fox" not in project.classes
    press(page, "ArrowDown", "Enter")
    expect(page.locator(".stage p")).to_have_text(second.item.shown["text"])
    press(page, "ArrowRight")
    expect(page.locator(".progress .stat b").last).to_have_text("1")
    assert said(project) == {first.key: "fox", second.key: "skip"}
    press(page, "ArrowLeft")
    expect(page.locator(".stage[data-shown] p")).to_have_text(second.item.shown["text"])
    assert said(project) == {first.key: "fox"}
    likeliest = page.locator(".options .name").first.inner_text()
    press(page, "Enter", "Enter")  # takes the suggestion for this text, and not for the next
    expect(page.locator(".progress .stat b").first).to_have_text("2")
    press(page, "Escape", "1")
    expect(page.locator(".rows")).to_contain_text(markup)
    assert not page.locator("main img").count() and said(project) == {first.key: "fox", second.key: likeliest}


def test_table_rows_are_cards_in_the_order_of_their_columns(desk, tmp_path):
    rows = [{"id": f"r{n}:{'ab'[n % 2]}", "width": n % 2 + n / 100, "10": n, "label": "ab"[n % 2]} for n in range(40)]
    table = write_csv(tmp_path / "table.csv", rows)
    project = Project.create(tmp_path / "project", table, table)
    answer(project, project.query(4, "a").questions)
    page = desk.serve(project).open("review")
    expect(page.locator(".card")).to_have_count(4)
    expect(page.locator(".card").first.locator("dt")).to_have_text(["width", "10"])
    press(page, "w")
    expect(page.locator(".card").first).to_contain_text("Withdrawn")
    assert (project.status().answers, project.status().pending) == (3, 1)
