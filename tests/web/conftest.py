import shutil
from contextlib import ExitStack

import pytest
from desk import Desk, playwright
from projects import write_images

from shoreup import Project

PROGRAMS = {
    "chromium": shutil.which("chromium") or shutil.which("chromium-browser"),
    "firefox": shutil.which("firefox-esr") or shutil.which("firefox"),
}
LAUNCH = {"chromium": {"args": ["--disable-gpu", "--disable-quic"]}, "firefox": {"channel": "moz-firefox"}}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    if not (playwright and PROGRAMS[name := request.param]):
        pytest.skip(f"It needs playwright, and {request.param} on PATH")
    with playwright.sync_playwright() as driver:
        try:
            browser = getattr(driver, name).launch(executable_path=PROGRAMS[name], **LAUNCH[name])
            browser.new_context().close()
        except playwright.Error as error:
            if name == "chromium":
                raise
            pytest.skip(f"This playwright cannot drive this Firefox; .ci/run names one that can. {error}")
        yield browser
        browser.close()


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
