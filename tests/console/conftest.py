import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from bench.servers import Server
from tests.conftest import need
from tests.console.driver import API_KEY, PREDICT_KEY, Console, other_site

expect.set_options(timeout=30_000)


# Playwright keeps an event loop running in this thread, which must end before other tests start.
@pytest.fixture(scope="package")
def browser():
    path = shutil.which("chromium")
    need(path, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def window(browser, server):
    """One window for most tests, because each new one spends seconds compiling Plotly."""
    return Console(browser.new_page(permissions=["clipboard-read", "clipboard-write"]), server.url)


@pytest.fixture
def console(api, window):
    yield window
    window.leave()


@pytest.fixture(scope="package")
def sites(tmp_path_factory):
    """The addresses of two web apps on loopback ports of their own."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "index.html").write_text("<!doctype html><title>Shop</title>")
    with other_site(folder) as allowed, other_site(folder) as stranger:
        yield allowed, stranger


@pytest.fixture(scope="package")
def locked(tmp_path_factory, sites):
    """A server with both keys, which the first of the sites may call."""
    keys = {"api_key": API_KEY, "predict_key": PREDICT_KEY}
    with Server(tmp_path_factory.mktemp("locked"), cors_origins=sites[0], **keys) as running:
        yield running
