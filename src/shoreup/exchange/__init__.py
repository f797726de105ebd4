"""Questions out to a spreadsheet or to Label Studio, and answers back."""

from shoreup.exchange.answers import NO_CLASS, SheetAnswer
from shoreup.exchange.filled import read_answers, read_sheet
from shoreup.exchange.label_studio import write_label_studio
from shoreup.exchange.questions import SheetQuestion
from shoreup.exchange.sheets import other_edits, write_sheet

__all__ = [
    "NO_CLASS",
    "SheetAnswer",
    "SheetQuestion",
    "other_edits",
    "read_answers",
    "read_sheet",
    "write_label_studio",
    "write_sheet",
]
