"""Count the key presses that a true class takes, in the real page in Chromium.

    python benchmarks/actions.py SOURCE.npz TARGET.npz [--answers 180]

Both files hold X and y. The model picks batches of 30 questions with no focus. A simulated annotator presses the true
class's digit if it has one, and until then types its name letter by letter.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from shoreup import Project

DIGIT_OF = """(name) => [...document.querySelectorAll(".options li")]
  .find((row) => row.querySelector(".name")?.textContent === name)?.querySelector("kbd")?.textContent"""


def presses(page: Page, name: str) -> int:
    for typed, letter in enumerate(name):
        if digit := page.evaluate(DIGIT_OF, name):
            page.keyboard.press(digit)
            return typed + 1
        page.keyboard.press(letter)
    page.keyboard.press("Enter")
    return len(name) + 1


def answer(page: Page, project: Project, truth: np.ndarray, answers: int) -> np.ndarray:
    counts, key = [], "none"
    for _ in range(answers):
        key = page.locator(f".single:not([data-key={key}]):has([data-shown])").get_attribute("data-key")
        counts.append(presses(page, truth[project.questions([key])[0].item.row]))
    page.locator(f".single:not([data-key={key}])").wait_for()
    assert [event.label == truth[event.row] for event in project.answers()] == [True] * answers
    return np.array(counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--answers", type=int, default=180)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        project = Project.create(Path(folder) / "project", arguments.source, arguments.target)
        project.query(30)
        command = [sys.executable, "-m", "shoreup", "label", str(project.path), "--port=0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.set_default_timeout(120_000)
                page.goto(server.stdout.readline().split()[-1] + "#answer")
                counts = answer(page, project, np.load(arguments.target)["y"].astype(str), arguments.answers)
            finally:
                server.kill()
        print(
            f"{len(project.classes)} classes: {counts.mean():.2f} keys an answer; {np.mean(counts == 1):.0%} took one"
        )


if __name__ == "__main__":
    main()
