"""A diagnosis and a batch that show as tables in a notebook, with their items."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from shoreup.display import Html, NotebookTable, first_rows, show_items
from shoreup.learner import Batch, Diagnosis
from shoreup.readers import Items

Show = Callable[[Sequence[int]], Html]  # from rows of the target to what a person should see of them

_ILLUSTRATED, _EXAMPLES = 30, 3  # classes, and items of each


def show_rows(items: Items | None, rows: Sequence[int]) -> Html:
    """Without items, as for bare arrays, the rows go by their numbers."""
    if items is None:
        return Html(", ".join(map(str, rows)))
    shown = ({"path": items.content[row]} if items.kind == "images" else items.show(row) for row in rows)
    return show_items(items.kind, zip(map(str, rows), shown, strict=True))


class Diagnoses(list[Diagnosis]):
    def __init__(self, rows: Iterable[Diagnosis], show: Show) -> None:
        super().__init__(rows)
        self._show = show

    def _repr_html_(self) -> str:
        return NotebookTable(
            {"class": row.name, "expected F1": f"{row.expected_f1:.0%}" if row.seen else None}
            | {"predicted": f"{row.share:.1%}", "why": row.reason}
            | {"doubtful items": self._show(row.examples[:_EXAMPLES]) if place < _ILLUSTRATED else None}
            for place, row in enumerate(self)
        )._repr_html_()


@dataclass(frozen=True)
class ShownBatch(Batch):
    _show: Show = field(repr=False, compare=False, kw_only=True)

    def _repr_html_(self) -> str:
        picks = zip(self.indices.tolist(), self.classes.tolist(), self.scores.tolist(), strict=True)
        rows = ({"row": row, "item": self._show([row]), "class": name, "score": score} for row, name, score in picks)
        return first_rows(rows, len(self))
