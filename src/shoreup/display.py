"""Tables and pictures as HTML, for notebooks and the report."""

import base64
import io
from collections.abc import Iterable, Mapping
from html import escape
from itertools import islice
from typing import Any

from shoreup.errors import ShoreupError
from shoreup.readers import open_image

_CHARACTERS, _CELLS, _PIXELS = 300, 12, 96  # of one item
_ROWS = 200


class Html(str):
    """Markup that is safe as it is."""


class NotebookTable(list[dict[str, Any]]):
    """Rows that show as a table in a notebook. `pandas.DataFrame` takes them as they are."""

    def _repr_html_(self) -> str:
        def cell(value: Any) -> str:
            if isinstance(value, Html):
                return value
            return "" if value is None else f"{value:.3f}" if isinstance(value, float) else escape(str(value))

        head = "".join(f"<th>{escape(name)}</th>" for name in (self[0] if self else ()))
        body = "".join("<tr>" + "".join(f"<td>{cell(value)}</td>" for value in row.values()) + "</tr>" for row in self)
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def first_rows(rows: Iterable[dict[str, Any]], total: int) -> str:
    table = NotebookTable(islice(rows, _ROWS))
    return table._repr_html_() + (f"<p>and {total - len(table):,} more</p>" if total > len(table) else "")


def thumbnail(image: Any, side: int = 160) -> str | None:
    """A path or a PIL image as a data URL, or None if it cannot be read."""
    try:
        small = open_image(image, side)
    except ShoreupError:
        return None
    small.thumbnail((side, side))
    small.save(buffer := io.BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def show_items(kind: str, items: Iterable[tuple[str, Mapping[str, Any]]]) -> Html:
    """Each item is an id and what `Items.show` gives. One with nothing to show goes by its id."""
    parts = []
    for id_, shown in items:
        if kind == "images" and (url := thumbnail(shown["path"], _PIXELS)):
            parts.append(f'<img src="{url}" title="{escape(id_)}" style="display:inline">')
        else:
            cells = ", ".join(f"{name}: {cell}" for name, cell in islice(shown.items(), _CELLS))
            parts.append(f"<div>{escape((shown['text'] if kind == 'text' else cells or id_)[:_CHARACTERS])}</div>")
    return Html(" ".join(parts))
