"""The front door: the loop on disk, and the calls that say whether its answers helped."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from shoreup.audit import Advice
from shoreup.errors import ShoreupError
from shoreup.project import advising, auditing, audits, reporting, scoring
from shoreup.project.asking import OpenBatch, Question
from shoreup.project.comparing import answers_at, same_model
from shoreup.project.embedding import Progress, silent
from shoreup.project.loop import Loop
from shoreup.report import Measurement, Report, wording


class Project(Loop):
    """A folder that `Project.create` or `shoreup init` made.

    Threads and processes may use one project at once. Every call sees what the others have recorded, and whatever
    a call records is on the disk when it returns.
    """

    def advice(self) -> list[Advice]:
        """For each class that was asked about: are more answers likely to help? Nothing is fitted."""
        return advising.advice(self.ledger)

    def audit(
        self,
        n: int = 100,
        focus: str | Iterable[str] | None = None,
        *,
        added: bool | None = None,
        out: str | Path | None = None,
    ) -> OpenBatch:
        """Open an audit of the present model, or top it up, to n open questions. Answer them from the top down.

        `focus` is by default the classes that were asked about. With `added`, the audit covers only the reserved
        items of the latest `add`. A top-up keeps both as they were, unless they are given. The batch's notes say
        what the audit can decide.
        """
        names, path = self._find_focus(focus), None if out is None else Path(out).expanduser()
        return auditing.ask(self, n, names, added, path)

    def audit_reach(self) -> str | None:
        """What an audit can decide, in a sentence, if the reserve is small."""
        target = self.target
        return wording.reach(len(np.unique(target.groups[target.reserved])))

    def audit_questions(self) -> list[Question]:
        return self.pending("audit")

    def audit_is_current(self) -> bool | None:
        """Whether the latest audit is about the present model. None if there is no audit."""
        audit = audits.latest(self.path)
        return None if audit is None else same_model(self.ledger, audit.event)

    def verdicts(self) -> Measurement | None:
        """What the latest audit shows. Unless `.current`, it is about an earlier model than the present one."""
        audit = audits.latest(self.path)
        return None if audit is None else auditing.read(self, audit)[1]

    def export_audited(self, out: str | Path, number: int | None = None) -> int:
        """Write the model of the latest audit, or of an earlier one, as it was. Return how many answers it had."""
        if not (stored := audits.count(self.path)):
            raise ShoreupError("No model has been audited yet. Start with: shoreup audit DIR")
        if number is not None and not 1 <= number <= stored:
            raise ShoreupError(f"There is no audit {number}. Choose one from 1 to {stored}.")
        audit = audits.Audit.load(self.path, number or stored)
        self.export(out, audit.predictor)
        return answers_at(self.ledger, audit.event)

    def report(
        self,
        labelled: str | Path | None = None,
        *,
        predictions: str | Path | None = None,
        features: str | Path | None = None,
        progress: Progress = silent,
    ) -> Report:
        """The report, with `.html()`, `.json()` and `.tables()`.

        `labelled` is labelled target data of your own to score the models on. It is never learned from or stored.
        """
        if labelled is None:
            if predictions is not None or features is not None:
                raise ShoreupError("--predictions and --features describe labelled items. Name those with --labelled.")
            return reporting.report(self, None)
        scored = scoring.read_labelled(self, labelled, predictions, features, progress)
        return reporting.report(self, scored)
