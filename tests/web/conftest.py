import shutil
from contextlib import ExitStack

import pytest
from desk import Desk, playwright
from projects import write_images

from shoreup import Project

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def browser():
    if not (playwright and CHROMIUM):
        pytest.skip("It needs playwright, and Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def desk(browser):
    with ExitStack() as stack, browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        yield (desk := Desk(context, stack))
    assert not desk.faults


@pytest.fixture
def pictures(tmp_path):
    source, target = write_images(tmp_path / "source", 30, 1), write_images(tmp_path / "target", 90, 2)
    for number, file in enumerate(sorted(target.glob("*/*"))):
        file.rename(file.with_name(f"{number} a b#1+é.jpg"))
    return Project.create(tmp_path / "project", source, target, encoder="pixels", reserve=0.3)
