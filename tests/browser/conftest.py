"""One server and one Chromium for all these tests. Each test gets a fresh library and browser profile."""

import os
import shutil
import socket
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.steps import PATIENCE_MS, PHONE
from webapp.app import create_app
from webapp.server import create_server


class Site:
    """A WSGI application that stands for that of whichever library a test names."""

    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.answering = threading.Event()

    def serve(self, library):
        self.app = create_app(library)
        self.posts = []
        self.answering.set()

    @contextmanager
    def held(self):
        """Requests wait meanwhile, as on a slow line."""
        self.answering.clear()
        try:
            yield
        finally:
            self.answering.set()

    def __call__(self, environ, start_response):
        if environ["REQUEST_METHOD"] == "POST":
            self.posts.append(environ["PATH_INFO"])
        self.answering.wait()
        return self.app(environ, start_response)


@pytest.fixture(scope="package")
def site():
    listener = socket.create_server(("127.0.0.1", 0))
    site = Site(listener.getsockname()[1])
    threading.Thread(target=create_server(site, listener).run, daemon=True).start()
    return site


@pytest.fixture(scope="package")
def browser():
    """SIGHTWORDS_CHROMIUM, else `chromium` on the PATH, else Playwright's own."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("SIGHTWORDS_CHROMIUM") or shutil.which("chromium")
        )
        yield browser
        browser.close()


@pytest.fixture
def open_page(site, browser, tmp_path):
    """Opens a page on a library. The test fails if the browser logs an error that it has not taken away."""
    pages = []  # they close before `tmp_path` goes, and with it the library that they may still ask

    def open_page(library, **options):
        site.serve(library)
        defaults = {"base_url": site.url, "viewport": {"width": 1100, "height": 700}}
        page = browser.new_context(**defaults | options).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.errors = []
        page.on(
            "console",
            lambda message: message.type in ("error", "warning") and page.errors.append(message.text),
        )
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert [error for page in pages for error in page.errors] == []


@pytest.fixture
def phone(open_page, library):
    return open_page(library, **PHONE)


@pytest.fixture
def page(open_page, library):
    return open_page(library)
