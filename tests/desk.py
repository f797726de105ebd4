"""A person at a real browser, in front of the real command."""

import subprocess
import sys
from urllib.parse import urlsplit

try:
    from playwright import sync_api as playwright
except ImportError:  # the tests that take a browser are then skipped
    playwright = None


def expect(locator):
    playwright.expect.set_options(timeout=30_000)
    return playwright.expect(locator)


class Desk:
    """One browser profile, and the servers that a test starts."""

    def __init__(self, context, stack):
        self.context, self.stack, self.faults = context, stack, []

    def serve(self, project, port=0, *options):
        command = [sys.executable, "-m", "shoreup", "label", str(project.path), *options]
        command += [] if port is None else [f"--port={port}"]
        self.server = self.stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        self.stack.callback(self.server.kill)
        self.url = self.server.stdout.readline().split()[-1]
        return self

    def stop(self):
        self.server.kill()
        self.server.wait()

    def restart(self, project):
        """As the page advises: the same command with no port, and its new link."""
        return self.serve(project, None).open("classes")

    def open(self, view):
        page = self.context.new_page()
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        page.on("request", lambda sent: urlsplit(sent.url).hostname != "127.0.0.1" and self.faults.append(sent.url))
        page.goto(f"{self.url}#{view}")
        return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def look(page, tiles):
    expect(page.locator(".tile[data-shown]")).to_have_count(tiles)


def on_screen(page):
    return page.locator(".tile").evaluate_all("tiles => tiles.map(tile => tile.dataset.key)")


def said(project):
    return {event.key: event.label or event.kind for event in project.ledger.standing()}
