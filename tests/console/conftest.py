import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.console import Console

PATIENCE_MILLISECONDS = 30_000


@pytest.fixture
def backend():
    """The console sees only the API, which is tested on every database."""
    return "sqlite"


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright's event loop would keep other tests from running their own."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        end = pytest.fail if os.environ.get("CI") else pytest.skip
        end("The console's tests need Chromium on PATH: apt-get install chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def console(browser):
    with browser.new_context(reduced_motion="reduce") as context:
        console = Console(context.new_page())
        yield console
    assert console.problems == []
