"""Small made-up data on disk, and a person who fills in sheets."""

import csv

import numpy as np
from click.testing import CliRunner
from PIL import Image

from shoreup import Project
from shoreup.cli import main
from shoreup.project import Reply

CLASSES = ["cat", "dog", "owl"]


def blobs(n, seed, shift=0.0, classes=CLASSES):
    """Rows of 24 features. The shift moves the first class towards the second."""
    centres = np.random.default_rng(0).normal(size=(len(classes), 24))
    centres[0] += shift * (centres[1] - centres[0])
    y = np.arange(n) % len(classes)
    X = centres[y] + np.random.default_rng(seed).normal(size=(n, 24))
    return X.astype(np.float32), np.array(classes)[y]


def write_embeddings(folder, n=150, classes=CLASSES, **target):
    """source.npz and target.npz. An id ends with the item's true class."""
    X, y = blobs(90, 1, classes=classes)
    np.savez(folder / "source.npz", X=X, y=y)
    X, y = blobs(n, 2, 0.6, classes)
    np.savez(folder / "target.npz", **{"X": X, "id": [f"t{row}:{name}" for row, name in enumerate(y)]} | target)
    return folder / "source.npz", folder / "target.npz"


def make_project(folder, n=150, **options):
    return Project.create(folder / "project", *write_embeddings(folder, n), **options)


def write_images(folder, n, seed):
    """Folders of noisy pictures in which each class has a bright band of its own."""
    rng = np.random.default_rng(seed)
    for number in range(n):
        pixels = rng.integers(0, 150, (18, 18))
        pixels[6 * (number % 3) : 6 * (number % 3) + 6] += 60
        (folder / CLASSES[number % 3]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / CLASSES[number % 3] / f"{seed}_{number}.png")
    return folder


def true_class(id_):
    return id_.split("/")[0] if "/" in id_ else id_.rpartition(":")[2]


def answer(project, questions):
    replies = [
        Reply(q.key, "yes" if true_class(q.id) == q.focus else "no")
        if q.focus
        else Reply(q.key, "label", true_class(q.id))
        for q in questions
    ]
    return project.record(replies)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def filled(rows):
    return [row | {"answer": "yes" if true_class(row["id"]) == row["class"] else "no"} for row in rows]


def run(*words, fails=False):
    """A command, in this process. An exception that is not turned into a message fails the test."""
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result
