"""Has new data drifted from what a model was fitted on? It takes no labels and no project.

`reference`, `shifts` and `ranks` work on arrays alone. `checking` applies them to an exported model.
"""

from shoreup.drift.checking import check, foreign_note, summarise
from shoreup.drift.findings import Drift

__all__ = ["Drift", "check", "foreign_note", "summarise"]
