"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from networks import dual_network, text_network
from projects import write_images

from shoreup.cli.project_reference import reference
from shoreup.encoders.choice import DEFAULT_IMAGE_ENCODER, DEFAULT_TEXT_ENCODER

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def provide_for(page):
    """What a guide's reader brings or downloads. A folder with a hub model's name is taken in place of that model."""
    if page.name in ("text.md", "onnx.md"):
        text_network(Path(DEFAULT_TEXT_ENCODER))
    if page.name in ("photographs.md", "onnx.md"):
        dual_network(Path(DEFAULT_IMAGE_ENCODER), "siglip")
        write_images(Path("photos"), 60, 0)


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are written for a POSIX shell")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run_in_order_in_an_empty_folder(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    provide_for(page)
    names = {"__name__": "example"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True, timeout=300)
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_of_project_is_current():
    page = (ROOT / "docs" / "project-reference.md").read_text(encoding="utf-8")
    assert page == reference(), "Run: python -m shoreup.cli.project_reference > docs/project-reference.md"
