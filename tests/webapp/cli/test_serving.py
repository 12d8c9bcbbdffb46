"""`serve`, as a real process on a loopback port."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest

from tests.painting import save_photo
from webapp.security.credentials import CredentialFile
from webapp.security.limits import MAX_UPLOAD_BYTES

pytestmark = pytest.mark.skipif(os.name != "posix", reason="The tests stop the server with signals.")


@contextmanager
def serving(library, *arguments, stop=signal.SIGTERM):
    """Yields `fetch(path, headers)`, and checks that the server stops cleanly."""
    command = [
        sys.executable,
        "-m",
        "webapp.cli",
        "serve",
        "--library",
        library.path,
        "--port",
        "0",
        *arguments,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stderr.readline())[1])

            def fetch(path, headers=None):
                with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
                    connection.request("GET", path, headers=headers or {})
                    answer = connection.getresponse()
                    answer.body = answer.read()
                    return answer

            yield fetch
            process.send_signal(stop)
            log = process.communicate(timeout=60)[1]
            assert (process.returncode, "Traceback" in log) == (0, False), log
        finally:
            process.kill()


def wait_for_photos(fetch, count):
    deadline = time.monotonic() + 120
    while json.loads(fetch("/api/search").body)["total"] != count:
        assert time.monotonic() < deadline, "The photos never came."
        time.sleep(0.2)


def test_it_answers_during_the_first_job_then_watches(empty_library, tmp_path):
    save_photo(tmp_path / "photos" / "first.jpg", mtime=1e9)
    held = empty_library.jobs.exclusive()
    held.__enter__()
    with serving(empty_library, tmp_path / "photos", "--features", "sift") as fetch:
        assert json.loads(fetch("/api/status").body)["busy"]
        held.__exit__(None, None, None)
        wait_for_photos(fetch, 1)
        save_photo(tmp_path / "photos" / "second.jpg", "kite", mtime=1e9)
        wait_for_photos(fetch, 2)

        assert fetch("/api/status", {"X-Forwarded-For": "192.0.2.1"}).status == 403
        for asking in {}, {"Expect": "100-continue"}:
            assert fetch("/api/status", {"Content-Length": str(MAX_UPLOAD_BYTES + 1), **asking}).status == 413
        CredentialFile(empty_library.path).set_password("operator", "open sesame")
        assert fetch("/api/status").status == 401


def test_a_trusted_proxy_says_that_the_connection_is_secure(library, passwords):
    with library.jobs.exclusive(), serving(library, "--proxy", "127.0.0.1", stop=signal.SIGINT) as fetch:
        answer = fetch("/sign-in", {"Host": "photos.example", "X-Forwarded-Proto": "https"})
        assert "; Secure;" in answer.getheader("Set-Cookie")
        assert "; Secure;" not in fetch("/sign-in").getheader("Set-Cookie")


@pytest.mark.parametrize("arguments", [("--host", "0.0.0.0"), ("--host", ""), ("--proxy", "127.0.0.1")])
def test_it_will_not_leave_loopback_without_a_password(run, arguments):
    assert "sightwords password" in run("serve", *arguments, status=1).stderr


def test_it_says_when_the_port_is_taken(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in run("serve", "--port", port, status=1).stderr
