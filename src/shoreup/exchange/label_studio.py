"""Questions as Label Studio tasks, and its exports as answers."""

import json
import os
from base64 import b64encode
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

from shoreup.errors import ShoreupError
from shoreup.exchange.answers import NO_CLASS, Entry
from shoreup.exchange.questions import SheetQuestion, without_controls
from shoreup.names import fold
from shoreup.readers.decoding import read_text
from shoreup.readers.formats import cell_text, parse_json
from shoreup.readers.images import UnreadableImage, as_jpeg, browsers_show
from shoreup.store.outputs import writing

# No key of a task's data may be `id`, `answer` or `label`: flat exports would mix it up with Label Studio's own.
_CONTROLS = ("answer", "label")
_LONGEST_VISIBLE_LIST = 12
_INLINE_PIXELS = 900


def write_label_studio(
    path: str | Path,
    questions: Sequence[SheetQuestion],
    classes: Sequence[str],
    image_root: Path | None = None,
    audit: bool = False,
) -> list[str]:
    """Write the tasks to `path` and the labelling config beside it, and return the steps that set up Label Studio.

    `image_root` should hold all the project's images, so that one set-up serves every batch. No task is pre-filled:
    a suggestion that nobody looked at would come back as an answer.
    """
    path = Path(path).expanduser()
    images = [Path(question.shown["path"]) for question in questions if list(question.shown) == ["path"]]
    storage = None
    if images:
        folders = [os.path.abspath(folder) for folder in (image_root, *(i.parent for i in images)) if folder]  # noqa: PTH100
        storage = Path(os.path.commonpath(folders))
    yes_no = not audit and any(question.focus for question in questions)
    only_yes_no = yes_no and all(question.focus for question in questions)
    config = path.with_suffix(".xml")
    with writing(config) as file:
        file.write(_config(classes, bool(images), yes_no, only_yes_no).encode())
    tasks = [{"data": _data(question, storage, audit)} for question in questions]
    with writing(path) as file:
        file.write(json.dumps(tasks, ensure_ascii=False, indent=1).encode())

    steps = [f"In a Label Studio project, paste {config} under Settings > Labeling Interface > Code."]
    if storage:
        steps.insert(
            0,
            "Start Label Studio with LABEL_STUDIO_LOCAL_FILES_SERVING_ENABLED=true and "
            f"LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT={storage.parent}",
        )
        steps.append(f"Under Settings > Cloud Storage, add the Local Files source {storage}, and do not sync it.")
    return [*steps, f"Import {path}, label the tasks, and export them as JSON."]


def _data(question: SheetQuestion, storage: Path | None, audit: bool) -> dict[str, str]:
    focus = "" if audit else question.focus or ""
    data = {"question": question.key, "item_id": question.id, "class": focus}
    data["prompt"] = f"Is this {focus}?" if focus else "Which class is this?"
    if storage:
        return data | {"image": _image_address(question.shown["path"], storage)}
    cells = "\n".join(f"{name}: {cell}" for name, cell in question.shown.items())
    return data | {"text": question.shown.get("text") or cells or question.id}


def _image_address(path: str, storage: Path) -> str:
    """A picture that a browser cannot show, such as a TIFF, travels inside its task as a JPEG."""
    if not browsers_show(path):
        with suppress(UnreadableImage):
            return "data:image/jpeg;base64," + b64encode(as_jpeg(path, _INLINE_PIXELS)).decode()
    image = Path(os.path.abspath(path)).relative_to(storage.parent)  # noqa: PTH100
    return f"/data/local-files/?d={quote(image.as_posix())}"


def _config(classes: Sequence[str], images: bool, yes_no: bool, only_yes_no: bool) -> str:
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Header", value="$prompt")
    if images:
        ElementTree.SubElement(view, "Image", name="item", value="$image", maxWidth="600px", maxHeight="400px")
    else:
        ElementTree.SubElement(view, "Text", name="item", value="$text")

    def add_choices(name: str, values: Sequence[str], required: bool) -> None:
        layout = "inline" if len(values) <= _LONGEST_VISIBLE_LIST else "select"
        attributes = {"name": name, "toName": "item", "choice": "single", "layout": layout}
        choices = ElementTree.SubElement(view, "Choices", attributes, required=str(required).lower())
        for value in values:
            # Label Studio takes $ for a variable. The full-width sign is matched back to it, like any other spelling.
            ElementTree.SubElement(choices, "Choice", value=without_controls(str(value)).replace("$", "＄"))

    if yes_no:
        add_choices("answer", ["yes", "no"], required=only_yes_no)
    if not only_yes_no:
        add_choices("label", [*classes, NO_CLASS], required=not yes_no)
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def read_export(path: Path) -> list[Entry]:
    """The JSON or JSON-MIN export. Predictions and drafts are never answers."""
    try:
        tasks = parse_json(read_text(path)[0], str(path))
    except OSError as error:
        raise ShoreupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        tasks = [tasks] if isinstance(tasks, dict) else tasks
        if tasks and not any("annotations" in task or "question" in task for task in tasks):
            raise ShoreupError(f"{path} has no annotations. Label the tasks in Label Studio, and export them as JSON.")
        return flat_entries(record for task in tasks for record in (_flatten(task) if "data" in task else [task]))
    except (AttributeError, KeyError, TypeError):
        raise ShoreupError(f"{path} is not an export of Label Studio. Choose Export > JSON in its project.") from None


def _flatten(task: dict[str, Any]) -> Iterable[dict[str, Any]]:
    """One record for each annotation, as JSON-MIN has it, but with the skips that JSON-MIN leaves out."""
    for annotation in task.get("annotations") or []:
        person = annotation.get("completed_by")
        record = {
            "id": task.get("id"),
            "question": task["data"].get("question"),
            "class": task["data"].get("class"),
            "annotator": person.get("email") or person.get("id") if isinstance(person, dict) else person,
            "updated_at": annotation.get("updated_at"),
        }
        if annotation.get("was_cancelled"):
            yield record | {"answer": "skip"}
        else:
            results = {fold(result.get("from_name") or ""): result for result in annotation.get("result") or []}
            yield record | {name: results[name]["value"] for name in _CONTROLS if name in results}


def flat_entries(records: Iterable[dict[str, Any]]) -> list[Entry]:
    """Each person's latest answer to each question. Someone's skip gives way to someone else's answer."""
    latest = {}
    for record in sorted(records, key=lambda record: cell_text(record.get("updated_at"))):
        person = cell_text(record.get("annotator"))
        place = f"task {record.get('id')}" + (f" (annotator {person})" if person else "")
        key, answer, label, focus = (_chosen(record.get(name)) for name in ("question", *_CONTROLS, "class"))
        entry = Entry(place, key, answer, label, focus, person)
        latest[entry.key or place, person] = entry
    answered = {entry.key for entry in latest.values() if entry.label or entry.answer not in ("", "skip")}
    return [entry for entry in latest.values() if entry.answer != "skip" or entry.key not in answered]


def _chosen(value: Any) -> str:
    """Several choices are joined, so that they are reported and none is taken for the answer."""
    return " and ".join(map(cell_text, value["choices"])) if isinstance(value, dict) else cell_text(value).strip()
