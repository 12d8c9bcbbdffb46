"""Signing in through a real nginx on loopback, set up as docs/exposure.md says."""

import re
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    as_upload,
    crop_of,
    forgive_failed_requests,
    photo_id,
    shown_ids,
    tagged,
    tiles,
)
from webapp.security.credentials import CredentialFile
from webapp.server import create_server

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
MANUAL = Path(__file__).parents[2] / "docs" / "exposure.md"
PASSWORD = "open sesame"


@pytest.fixture(scope="module")
def nginx(site, tmp_path_factory):
    """Its address."""
    if not NGINX:
        pytest.skip("nginx is not installed.")
    home, listener = tmp_path_factory.mktemp("nginx"), socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=create_server(site, listener, "127.0.0.1").run, daemon=True).start()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout photos.key -out photos.pem"
    subprocess.run(certify.split(), cwd=home, check=True, capture_output=True)
    server = (
        re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
        .replace("listen 443", f"listen 127.0.0.1:{port}")
        .replace(":8765;", f":{listener.getsockname()[1]};")
        .replace("/etc/ssl", str(home))
    )
    folders = "".join(
        f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (home / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {server} }}"
    )
    with subprocess.Popen([NGINX, "-p", home, "-c", "nginx.conf", "-e", "stderr"]) as process:
        while not (home / "pid").exists():  # it is written once nginx listens
            assert process.poll() is None
            time.sleep(0.05)
        yield f"https://127.0.0.1:{port}"
        process.terminate()


def sign_in(page):
    page.get_by_label("password").fill(PASSWORD)
    with page.expect_event("load"):
        page.keyboard.press("Enter")


def test_signing_in_working_and_signing_out_in_two_tabs(open_page, library, nginx):
    page = open_page(library, base_url=nginx, ignore_https_errors=True)
    assert page.request.get("/").status == 403
    CredentialFile(library.path).set_password("operator", PASSWORD)
    other = page.context.new_page()
    other.goto("/photos/1")
    page.goto("/search?q=kite")
    sign_in(page)
    expect(tiles(page)).to_have_count(6)
    assert [(cookie["secure"], cookie["httpOnly"]) for cookie in page.context.cookies()] == [(True, True)]

    other.get_by_label("Add a tag").fill("seen")
    other.keyboard.press("Enter")
    expect(other.locator("#toast")).to_contain_text("Tagged")
    assert tagged(library, "seen") == {1}
    with page.expect_event("load"):
        page.locator("#upload").set_input_files(as_upload(crop_of("ball", 2)))
    assert shown_ids(page)[0] == photo_id(library, "ball-2")

    page.get_by_role("button", name="Sign out").click()
    expect(other.get_by_label("password")).to_be_visible()
    sign_in(other)
    expect(other.locator("#preview")).to_be_visible()
    expect(page.get_by_role("heading", name="Recent photos")).to_be_visible()
    forgive_failed_requests(page)


def test_a_tab_that_was_told_nothing_is_no_dead_end(open_page, library, nginx):
    CredentialFile(library.path).set_password("operator", PASSWORD)
    first = open_page(library, base_url=nginx, ignore_https_errors=True, java_script_enabled=False)
    second, third = first.context.new_page(), first.context.new_page()
    for tab in first, second, third:
        tab.goto("/search?q=kite")
    for tab in first, second:
        sign_in(tab)
        expect(tiles(tab)).to_have_count(6)
    for tab in first, second:
        tab.get_by_role("button", name="Sign out").click()
        expect(tab.get_by_label("password")).to_be_visible()
    sign_in(third)
    expect(third.get_by_role("alert")).to_contain_text("Enter the password again")
    sign_in(third)
    expect(tiles(third)).to_have_count(6)
