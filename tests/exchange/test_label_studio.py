import json
from base64 import b64decode
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from shoreup.errors import ShoreupError
from shoreup.exchange import SheetQuestion, read_answers, write_label_studio

CLASSES = ["cat", "dog", 'R&D <"x">']


def written(tmp_path, questions, **options):
    steps = write_label_studio(tmp_path / "tasks.json", questions, CLASSES, **options)
    config = ElementTree.parse(tmp_path / "tasks.xml")
    choices = {control.get("name"): [choice.get("value") for choice in control] for control in config.iter("Choices")}
    return json.loads((tmp_path / "tasks.json").read_bytes()), choices, " ".join(steps)


def test_image_tasks(tmp_path):
    question = SheetQuestion("q-a", "x/a b#1+é.jpg", "cat", {"path": str(tmp_path / "pool/x/a b#1+é.jpg")})
    (task,), choices, steps = written(tmp_path, [question], image_root=tmp_path / "pool")
    assert task["data"]["image"] == "/data/local-files/?d=pool/x/a%20b%231%2B%C3%A9.jpg"
    assert not {"id", "label", "answer"} & set(task["data"])
    assert choices == {"answer": ["yes", "no"]}
    assert f"DOCUMENT_ROOT={tmp_path} " in steps


def test_audit_tasks_give_no_hint(tmp_path):
    (task,), choices, _ = written(tmp_path, [SheetQuestion("q-a", "1", "cat", {"size": "3"}, "cat")], audit=True)
    assert "cat" not in json.dumps(task)
    assert task["data"]["text"] == "size: 3"
    assert choices == {"label": [*CLASSES, "(none)"]}


def annotation(*choices, person=1, day=1, skipped=False, control="label"):
    result = [{"from_name": control, "type": "choices", "value": {"choices": list(choices)}}] if choices else []
    return {"completed_by": person, "was_cancelled": skipped, "updated_at": f"2026-01-0{day}T00:00Z", "result": result}


def read(tmp_path, content, name="export.json"):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    answers, problems = read_answers(tmp_path / name, CLASSES)
    return {answer.key: answer.label or answer.answer for answer in answers}, problems


def test_a_full_export(tmp_path):
    annotations = {
        "plain": [annotation("cat", control="Label")],
        "yes": [annotation("yes", control="answer", person={"id": 1, "email": "a@example.org"})],
        "skipped": [annotation("cat", skipped=True)],
        "empty": [annotation()],
        "untouched": [],
        "corrected": [annotation("dog", day=2), annotation("cat")],
        "passed-on": [annotation(skipped=True), annotation("dog", person=2)],
        "disputed": [annotation("cat"), annotation("dog", person=2)],
        "double": [annotation("cat", "dog")],
    }
    tasks = [
        {"id": number, "data": {"question": key}, "annotations": given, "predictions": [annotation("dog")]}
        for number, (key, given) in enumerate(annotations.items(), 1)
    ]
    answers, problems = read(tmp_path, tasks)
    answers.pop("disputed")
    assert answers == {"plain": "cat", "yes": "yes", "skipped": "skip", "corrected": "dog", "passed-on": "dog"}
    assert len(problems) == 2
    assert "task 8 (annotator 2): it says 'dog'" in problems[0]
    assert "task 9 (annotator 1): the label 'cat and dog'" in problems[1]


def test_flat_exports_put_the_newest_first(tmp_path):
    records = [
        {"id": 1, "question": "q-a", "annotation_id": 2, "annotator": 1, "updated_at": "2026-01-02", "label": "dog"},
        {"id": 1, "question": "q-a", "annotation_id": 1, "annotator": 1, "updated_at": "2026-01-01", "label": "cat"},
        {"id": 2, "question": "q-b", "annotation_id": 3, "annotator": 1, "updated_at": "2026-01-01"},
    ]
    table = "\n".join([",".join(records[0]), *(",".join(map(str, record.values())) for record in records)])
    assert read(tmp_path, records) == read(tmp_path, table, "export.csv") == ({"q-a": "dog"}, [])


@pytest.mark.parametrize(
    "content", ["[1]", "null", "{", '[{"data": {"question": "q-a"}}]', '[{"annotations": 1, "data": 1}]']
)
def test_other_json_is_refused(tmp_path, content):
    with pytest.raises(ShoreupError, match=r"export\.json"):
        read(tmp_path, content)


def test_a_dollar_in_a_class_is_not_a_variable(tmp_path):
    write_label_studio(tmp_path / "tasks.json", [SheetQuestion("q-a", "1")], ["$5 bill", "coin"])
    offered = next(ElementTree.parse(tmp_path / "tasks.xml").iter("Choice")).get("value")
    (tmp_path / "export.json").write_text(json.dumps([{"question": "q-a", "label": offered}]))
    assert "$" not in offered
    assert read_answers(tmp_path / "export.json", ["$5 bill", "coin"])[0][0].label == "$5 bill"


def test_a_picture_that_no_browser_shows_travels_in_its_task(tmp_path):
    grey = np.full((8, 8), 100, np.uint8)
    pictures = {"a.tif": grey, "b.png": grey.astype(np.uint16) * 32, "c.png": grey}
    for name, levels in pictures.items():
        Image.fromarray(levels).save(tmp_path / name)
    tasks, _, _ = written(
        tmp_path, [SheetQuestion(name, name, None, {"path": str(tmp_path / name)}) for name in pictures]
    )
    *inline, linked = (task["data"]["image"] for task in tasks)
    shown = [Image.open(BytesIO(b64decode(url.removeprefix("data:image/jpeg;base64,")))) for url in inline]
    assert [image.getpixel((0, 0))[0] for image in shown] == pytest.approx([100, 199], abs=1)
    assert linked.endswith("/c.png")


def test_a_class_with_a_control_character_comes_back(tmp_path):
    classes = ["a\x01b", "c"]
    write_label_studio(tmp_path / "tasks.json", [SheetQuestion("q", "1")], classes)
    choice = next(ElementTree.parse(tmp_path / "tasks.xml").iter("Choice")).get("value")
    (tmp_path / "done.json").write_text(json.dumps([{"data": {"question": "q"}, "annotations": [annotation(choice)]}]))
    answers, problems = read_answers(tmp_path / "done.json", classes)
    assert ([answer.label for answer in answers], problems) == (classes[:1], [])
