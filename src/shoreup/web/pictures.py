"""Images, found by question, row or class, and never by a path that the request names.

Each is decoded and encoded anew. So a person sees what the encoder saw, in formats that browsers lack too, and
neither a file's name nor its metadata goes out.
"""

from base64 import b64encode
from contextlib import suppress
from pathlib import Path

from flask import Blueprint, Response, abort, request

from shoreup.project import Item, Project
from shoreup.readers.images import UnreadableImage, as_jpeg

_TILE_PIXELS = 400
_LARGE_PIXELS = 1_800
_SMALL_BYTES = 64_000
_NO_SUCH_IMAGE = "The project has no such image."


def pictures(project: Project) -> Blueprint:
    routes = Blueprint("pictures", __name__)

    @routes.get("/question/<key>")
    def of_question(key: str) -> Response:
        with project.database.transaction():  # one connection for the lookups, which cost more than a small image
            found = project.questions([key])
        return _of_item(found[0].item) if found else abort(404, _NO_SUCH_IMAGE)

    @routes.get("/row/<int:row>")
    def of_row(row: int) -> Response:
        target = project.target
        if row >= len(target) or not target.trainable(row):  # the reserve stays unseen until an audit asks
            abort(404, _NO_SUCH_IMAGE)
        return _of_item(target.items([row])[0])

    @routes.get("/example/<int:column>/<int:number>")
    def of_example(column: int, number: int) -> Response:
        classes = project.classes
        is_image = column < len(classes) and project.target.settings.source_kind == "images"
        examples = project.examples(classes[column]) if is_image else []
        return _picture(examples[number]["path"]) if number < len(examples) else abort(404, _NO_SUCH_IMAGE)

    return routes


def _of_item(item: Item) -> Response:
    if item.kind != "images":
        abort(404, _NO_SUCH_IMAGE)
    if not item.is_intact():
        abort(410, "The image is missing, or has changed since it was embedded.")
    return _picture(item.shown["path"])


def _picture(path: str) -> Response:
    try:
        jpeg = as_jpeg(path, _LARGE_PIXELS if "large" in request.args else _TILE_PIXELS)
    except UnreadableImage:
        abort(410, "The image cannot be read.")
    return Response(jpeg, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


def inline(item: Item) -> str | None:
    """A small image as a data URL, where a request of its own would cost more than decoding it."""
    with suppress(OSError, UnreadableImage):  # its own address then reports the fault
        if item.kind == "images" and Path(item.shown["path"]).stat().st_size <= _SMALL_BYTES and item.is_intact():
            return "data:image/jpeg;base64," + b64encode(as_jpeg(item.shown["path"], _TILE_PIXELS)).decode()
    return None
