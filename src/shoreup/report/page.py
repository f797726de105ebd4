"""The report as one HTML file. The templates draw the charts, as inline SVG."""

import base64
import io
from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from shoreup.errors import ShoreupError
from shoreup.readers import open_image
from shoreup.report import wording

if TYPE_CHECKING:
    from shoreup.report.report import Report

THUMBNAIL = 160  # pixels


def render(report: "Report") -> str:
    return _environment().get_template("report.html").render(report=report, facts=report.facts)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("shoreup.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"words": wording, "thumbnail": _thumbnail}
    environment.filters["n"] = "{:,}".format
    return environment


def _thumbnail(path: str) -> str | None:
    try:
        image = open_image(path, THUMBNAIL)
    except ShoreupError:
        return None
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    image.save(buffer := io.BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
