"""Time, in Chromium, from the key press that saves a grid until the next batch's images have all loaded.

    python benchmarks/next_batch.py [--items 100000] [--features 768] [--batches 20] [--keep FOLDER]

The project is made up: 20 shifted Gaussian classes, with a small image file for each item. Each batch has 30 yes/no
questions, which are answered truthfully. The time covers the synced save, the refit, the picking and the images.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from shoreup import Project

CLASSES, SOURCE_ROWS, IMAGE_SIDE = 20, 4_000, 32

TIME_NEXT_GRID = """async () => {
  const first = () => document.querySelector(".tile")?.dataset.key;
  const frame = () => new Promise(requestAnimationFrame);
  const pause = () => new Promise((resume) => setTimeout(resume, 4));
  const [old, start] = [first(), performance.now()];
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  while (!first() || first() === old || document.querySelector(".tile [data-state=loading]")) await pause();
  await frame();
  const took = (end) => performance.getEntriesByType("resource").findLast(({ name }) => name.endsWith(end)).duration;
  const times = [performance.now() - start, took("api/answers"), took("api/batch")];
  performance.clearResourceTimings();
  return times;
}"""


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


def time_batches(project: Project, url: str, batches: int) -> np.ndarray:
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"{url}#answer")
        for _ in range(batches):
            page.wait_for_selector(".grid:not(:has(.tile:not([data-shown])))")
            for question in project.pending():
                if str(int(question.id[:8]) % CLASSES) == question.focus:
                    page.dispatch_event(f"[data-key={question.key}]", "click")
            times.append(page.evaluate(TIME_NEXT_GRID))
    return np.array(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--features", type=int, default=768)
    parser.add_argument("--batches", type=int, default=20)
    parser.add_argument("--keep", type=Path, help="make the data here, or use what is here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if not (folder / "images").exists():
            make_data(folder, options.items, options.features)
        source, images, features = (folder / name for name in ("source.npz", "images", "features.npz"))
        project = Project.create(Path(scratch) / "project", source, images, features=features, reserve=0)
        project.query(30, "0")
        command = [sys.executable, "-m", "shoreup", "label", str(project.path), "--port=0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                times = time_batches(project, server.stdout.readline().split()[-1], options.batches)
            finally:
                server.kill()
        print("{:,} items of {:,} features, {} batches".format(*project.target.pool.shape, len(times)))
    for name, column in zip(["key press to grid", "  of which saving", "  refitting, picking"], times.T, strict=True):
        print(f"{name:22} median {np.median(column):5.0f} ms, first {column[0]:5.0f}, worst {column.max():5.0f}")


if __name__ == "__main__":
    main()
