"""The real loop on the demo's data, with a simulated annotator who knows each digit."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

import numpy as np

from shoreup.dataset.inputs import Input
from shoreup.demo import digits
from shoreup.models.predictor import Predictor, name_array
from shoreup.project import Project, Question, Reply
from shoreup.readers import read_items

HELD_OUT_SHARE = 1 / 3
FOCUS_CLASSES = 3
BATCHES, BATCH_SIZE = 5, 12
RANDOM_RUNS = 5
AUDIT_SIZE = 150


@dataclass(frozen=True)
class Score:
    """F1 on the held-out digits."""

    name: str
    before: float
    random: float
    after: float


@dataclass(frozen=True)
class Demo:
    project: Project
    truth: dict[str, str]  # the annotator's knowledge; no file in the project's target gives it away
    held_out: Path

    @classmethod
    def create(cls, folder: Path) -> "Demo":
        data = folder / "digits"
        for number, (ink, digit) in enumerate(zip(*digits.printed(), strict=True)):
            digits.save_image(ink, data / "printed" / str(digit) / f"{number:04}.png")
        images, labels = digits.handwritten()
        truth = {}
        for number, row in enumerate(np.random.default_rng(0).permutation(len(images))):
            name = f"{number:04}.png"
            if number < HELD_OUT_SHARE * len(images):
                digits.save_image(images[row], data / "held-out" / str(labels[row]) / name)
            else:
                digits.save_image(images[row], data / "handwritten" / name)
                truth[name] = str(labels[row])
        project = Project.create(folder, data / "printed", data / "handwritten", encoder="pixels")
        return cls(project, truth, data / "held-out")

    def answer(self, questions: Iterable[Question]) -> None:
        self.project.record(map(self._reply, questions), origin="simulated annotator")

    def fix_weakest(self) -> list[str]:
        """Ask about the classes that the diagnosis puts first, and return them."""
        focus = [str(row.name) for row in self.project.diagnose()[:FOCUS_CLASSES]]
        for _ in range(BATCHES):
            self.answer(self.project.query(BATCH_SIZE, focus).questions)
        return focus

    def scores(self, focus: list[str]) -> list[Score]:
        """One for each focus class, and last the mean of the others."""
        from sklearn.metrics import f1_score

        items, classes = read_items(self.held_out), self.project.classes
        views = self.project.target.encoders.encode(Input(items)).views

        def f1(predictor: Predictor) -> np.ndarray:
            predicted = name_array(predictor.classes)[predictor.predict(views)[0]]
            return f1_score(items.labels, predicted, labels=classes, average=None, zero_division=0)

        random = np.mean([f1(self._taught_at_random(focus, seed)) for seed in range(RANDOM_RUNS)], axis=0)
        table = np.column_stack(
            [f1(self.project.learner(at=0).predictor), random, f1(self.project.learner().predictor)]
        )
        others = table[~np.isin(classes, focus)].mean(axis=0)
        return [*(Score(name, *table[classes.index(name)]) for name in focus), Score("others", *others)]

    def _taught_at_random(self, focus: list[str], seed: int) -> Predictor:
        """The same model and as many questions, but about items that are drawn at random."""
        learner, target = self.project.learner(at=0), self.project.target
        rows = np.random.default_rng(seed).choice(np.flatnonzero(~target.reserved), BATCHES * BATCH_SIZE, replace=False)
        asked = np.resize(focus, len(rows))
        learner.teach_binary(rows, asked, asked == [self.truth[item.id] for item in target.items(rows)])
        return learner.predictor

    def _reply(self, question: Question) -> Reply:
        digit = self.truth[question.id]
        if question.focus is None:
            return Reply(question.key, "label", digit)
        return Reply(question.key, "yes" if digit == question.focus else "no")


def free_folder(wanted: Path) -> Path:
    """The demo never writes over anything, since you may have gone on with an earlier one."""
    names = chain([wanted], (wanted.parent / f"{wanted.name or 'shoreup-demo'}-{n}" for n in count(2)))
    return next(path for path in names if not path.exists() or (path.is_dir() and not any(path.iterdir())))
