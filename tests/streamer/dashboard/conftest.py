import shutil
import urllib.request
from contextlib import ExitStack, suppress
from dataclasses import replace

import pytest

from streamer.local.process import Child, free_port
from tests.services import ABSA, wait_for


class Dashboard(Child):
    """An `absa dashboard` process."""

    def __init__(self, settings, log):
        self.url = f"http://127.0.0.1:{settings.dashboard_port}/"
        super().__init__([*ABSA, "dashboard"], log, settings.environment())

    def get(self, path=""):
        with suppress(OSError), urllib.request.urlopen(self.url + path, timeout=30) as response:
            return response.read().decode()
        return ""


@pytest.fixture
def start_dashboard(tmp_path):
    """start_dashboard(settings, **changes): a dashboard that answers, and is stopped after the test."""
    with ExitStack() as stack:

        def start(settings, **changes):
            settings = replace(settings, **{"dashboard_port": free_port()} | changes)
            dashboard = stack.enter_context(Dashboard(settings, tmp_path / "dashboard.log"))
            stack.callback(lambda: print(dashboard.log.read_text()))  # Shown when the test fails.
            wait_for(lambda: dashboard.exit_code is not None or dashboard.get("healthz"), "the dashboard")
            return dashboard

        yield start


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A tab that fails the test on a script error, a breach of the page's policy or a request elsewhere."""
    problems = []
    with browser.new_context(viewport={"width": 1400, "height": 1000}) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        page.on("request", lambda each: each.url.startswith("http://127.0.0.1:") or problems.append(each.url))
        yield page
    assert not problems


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect
