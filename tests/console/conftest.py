"""With PostgreSQL at hand, the console is tested on it behind a key. Otherwise, on SQLite with none."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.console import ADMIN_KEY, Console, configure
from tests.support.databases import BACKENDS

PATIENCE_MILLISECONDS = 30_000
SHORT_WINDOW = {"width": 1366, "height": 650}


@pytest.fixture
def backend():
    return BACKENDS[-1]


@pytest.fixture
def server(shared_server, backend):
    return shared_server(backend) if backend == "sqlite" else shared_server(backend, api_key=ADMIN_KEY)


@pytest.fixture(params=[90, 0], ids=["history", "no history"])
def either_bank(request, bank):
    """For what is undone by the server's history, or by the console where there is none."""
    configure(bank, history_days=request.param)
    return bank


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


def _console(browser):
    with browser.new_context(reduced_motion="reduce", viewport=SHORT_WINDOW) as context:
        console = Console(context.new_page())
        yield console
    assert console.problems == []


console = pytest.fixture(_console, name="console")
colleague = pytest.fixture(_console, name="colleague")
