"""Measure the labelling page in Chromium, with a simulated annotator.

    python benchmarks/page.py keys SOURCE.npz TARGET.npz [--answers 180]
    python benchmarks/page.py wait [--items 100000] [--features 768] [--taught 0] [--batches 10] [--keep FOLDER]

`keys` counts the key presses that a true class takes. Both files hold X and y, and batches have 30 questions with no
focus. The annotator presses the true class's digit if it has one, and until then types its name letter by letter.

`wait` times the span from the key press that saves a grid of 30 until the next one's images have loaded: the synced
save, the refit, the picking and the images. Then it times the same for true classes, where each answer is saved on its
own. Its project has 20 shifted Gaussian classes, with small images, and starts with --taught true classes.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from shoreup import Project

CLASSES, SOURCE_ROWS, IMAGE_SIDE, BATCH = 20, 4_000, 32, 30

DIGIT_OF = """(name) => [...document.querySelectorAll(".options li")]
  .find((row) => row.querySelector(".name")?.textContent === name)?.querySelector("kbd")?.textContent"""

TIME_NEXT = """async ([selector, loading]) => {
  const first = () => document.querySelector(selector)?.dataset.key;
  const frame = () => new Promise(requestAnimationFrame);
  const pause = () => new Promise((resume) => setTimeout(resume, 4));
  performance.clearResourceTimings();
  const [old, start] = [first(), performance.now()];
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  while (!first() || first() === old || document.querySelector(loading)) await pause();
  await frame();
  const took = (end) => performance.getEntriesByType("resource").findLast(({ name }) => name.endsWith(end))?.duration;
  return [performance.now() - start, took("api/answers"), took("api/batch") ?? 0];
}"""


@contextmanager
def answering(project: Project) -> Iterator[Page]:
    command = [sys.executable, "-m", "shoreup", "label", str(project.path), "--port=0", "--no-browser"]
    with sync_playwright() as driver, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.set_default_timeout(120_000)
            page.goto(server.stdout.readline().split()[-1] + "#answer")
            yield page
        finally:
            server.kill()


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


def keys(scratch: Path, options: argparse.Namespace) -> None:
    project = Project.create(scratch / "project", options.source, options.target)
    project.query(30)
    with answering(project) as page:
        counts = answer(page, project, np.load(options.target)["y"].astype(str), options.answers)
    print(f"{len(project.classes)} classes: {counts.mean():.2f} keys an answer; {np.mean(counts == 1):.0%} took one")


def make_data(folder: Path, items: int, features: int) -> None:
    rng = np.random.default_rng(0)
    centres, shifts = rng.normal(size=(2, CLASSES, features)).astype(np.float32) * 3 / np.sqrt(features)

    def rows(means: np.ndarray, n: int) -> np.ndarray:
        return (means[np.arange(n) % CLASSES] + rng.standard_normal((n, features), np.float32)).astype(np.float32)

    (folder / "images").mkdir(parents=True)
    np.savez(folder / "source.npz", X=rows(centres, SOURCE_ROWS), y=np.arange(SOURCE_ROWS) % CLASSES)
    names = [f"{row:08}.ppm" for row in range(items)]
    np.savez(folder / "features.npz", X=rows(centres + shifts, items), id=names)
    header = f"P6 {IMAGE_SIDE} {IMAGE_SIDE} 255\n".encode()
    for name in names:
        (folder / "images" / name).write_bytes(header + rng.bytes(3 * IMAGE_SIDE**2))


def true_class(id_: str) -> str:
    return str(int(id_[:8]) % CLASSES)


def time_grids(project: Project, batches: int) -> dict[str, list]:
    project.query(BATCH, "0")
    times = []
    with answering(project) as page:
        for _ in range(batches):
            page.wait_for_selector(".grid:not(:has(.tile:not([data-shown])))")
            for question in project.pending():
                if true_class(question.id) == question.focus:
                    page.dispatch_event(f"[data-key={question.key}]", "click")
            times.append(page.evaluate(TIME_NEXT, [".tile", ".tile [data-state=loading]"]))
    return {"yes/no, next batch": times}


def time_true_classes(project: Project, batches: int) -> dict[str, list]:
    project.query(BATCH, new=True)
    times = []
    with answering(project) as page:
        for _ in range(batches * BATCH):
            key = page.locator(".single:has([data-shown])").get_attribute("data-key")
            page.locator(".single input").fill(true_class(project.questions([key])[0].id))
            times.append(page.evaluate(TIME_NEXT, [".single", ".single [data-state=loading]"]))
    assert all(event.label == str(event.row % CLASSES) for event in project.answers() if event.kind == "label")
    return {
        "true class, next question": [one for one in times if not one[2]],
        "true class, next batch": [one for one in times if one[2]],
    }


def wait(scratch: Path, options: argparse.Namespace) -> None:
    folder = options.keep or scratch
    if not (folder / "images").exists():
        make_data(folder, options.items, options.features)
    source, images, features = (folder / name for name in ("source.npz", "images", "features.npz"))
    project = Project.create(scratch / "project", source, images, features=features, reserve=0)
    if ids := [item.id for item in project.target.items(range(options.taught))]:
        project.teach(ids, list(map(true_class, ids)))
    print("{:,} items of {:,} features, {:,} taught".format(*project.target.pool.shape, len(ids)))
    print(f"{'ms':26}{'count':>6}{'median':>8}{'worst':>8}{'saving':>8}{'picking':>8}")
    for measure in time_grids, time_true_classes:
        for name, times in measure(project, options.batches).items():
            whole, saving, picking = np.median(times, axis=0)
            print(
                f"{name:26}{len(times):6}{whole:8.0f}{np.max(times, axis=0)[0]:8.0f}{saving:8.0f}{picking:8.0f}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(required=True)
    (part := parts.add_parser("keys")).set_defaults(measure=keys)
    part.add_argument("source", type=Path)
    part.add_argument("target", type=Path)
    part.add_argument("--answers", type=int, default=180)
    (part := parts.add_parser("wait")).set_defaults(measure=wait)
    part.add_argument("--items", type=int, default=100_000)
    part.add_argument("--features", type=int, default=768)
    part.add_argument("--taught", type=int, default=0)
    part.add_argument("--batches", type=int, default=10)
    part.add_argument("--keep", type=Path, help="make the data here, or use what is here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.measure(Path(scratch), options)


if __name__ == "__main__":
    main()
