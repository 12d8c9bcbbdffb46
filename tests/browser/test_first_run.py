"""The model's download, against a stand-in for Hugging Face on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from annotate.siglip import store
from annotate.siglip.models import DEFAULT_MODEL
from tests.browser.steps import assert_accessible


class Hub(BaseHTTPRequestHandler):
    """With the status 200, it sends 11 MB of 30 and then nothing more."""

    def do_HEAD(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", DEFAULT_MODEL.revision)
        self.send_header("ETag", "0" * 64)
        self.send_header("Content-Length", "30000000" if self.server.status == 200 else "0")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        if self.server.status == 200:
            self.wfile.write(bytes(11_000_000))
            self.server.over.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """On a computer that has no model."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.status, server.requests, server.over = 403, 0, threading.Event()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name, value in {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": "0",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
        "HF_HUB_DOWNLOAD_TIMEOUT": "3600",  # so that only cancelling ends a stall
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path / "converted")
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    yield server
    server.over.set()
    server.shutdown()
    server.server_close()


def test_a_download_is_refused_then_stalls_and_is_cancelled_and_is_done_without(
    open_page, empty_library, photos, hub, tmp_path
):
    page = open_page(empty_library)
    page.goto("/")
    expect(page.get_by_role("group")).to_contain_text(["Downloads SigLIP 2"])
    page.get_by_label("Path of a folder").fill(str(photos / "kites"))
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#unfinished .bad")).to_have_text(
        "The model SigLIP 2 could not be downloaded: "
        "Hugging Face, or a proxy on the way, refused (status 403)."
    )
    assert_accessible(page)

    hub.status = 200
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#job")).to_contain_text("10.5 MB of 30.0 MB")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#unfinished")).to_contain_text("was cancelled")
    assert list((tmp_path / "hub").rglob("*.incomplete")) == []

    asked = hub.requests
    page.goto("/library")
    expect(page.get_by_role("button", name="Update")).to_have_count(0)
    page.get_by_label("Path of a folder").fill(str(photos / "kites"))
    page.get_by_label("Download nothing").check()
    page.get_by_role("button", name="Add folder").click()
    expect(page.get_by_role("link", name="All 6 photos")).to_be_visible()
    expect(page.locator("#job, #unfinished")).to_have_count(0)
    assert (hub.requests, empty_library.store.features) == (asked, "sift")

    hub.status = 403
    page.goto("/library")
    page.get_by_label("Understand my photos").check()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Use this one").click()
    expect(page.locator("#unfinished")).to_contain_text("could not be downloaded")
    assert empty_library.search("kite").total == 6
