"""Questions out to a spreadsheet or to Label Studio, and answers back."""

from shoreup.exchange.answers import NO_CLASS, SheetAnswer
from shoreup.exchange.filled import read_answers
from shoreup.exchange.label_studio import write_label_studio
from shoreup.exchange.questions import SheetQuestion
from shoreup.exchange.sheets import write_sheet

__all__ = ["NO_CLASS", "SheetAnswer", "SheetQuestion", "read_answers", "write_label_studio", "write_sheet"]
