"""With no password, the server answers only its own account. These tests use real loopback connections."""

import http.client
import os
import socket
import struct
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from waitress.buffers import TempfileBasedBuffer

from webapp.security import peers
from webapp.security.credentials import CredentialFile
from webapp.security.limits import MEGABYTE
from webapp.server import create_server

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="They pose as other accounts by number.")

NOBODY = 65534


@pytest.fixture(autouse=True)
def _without_sudo(monkeypatch):
    monkeypatch.delenv("SUDO_UID", raising=False)


@pytest.fixture(params=["from the kernel", "from the processes"])
def either_lookup(request, monkeypatch):
    if request.param == "from the processes":
        monkeypatch.setattr(peers, "_socket_owner", lambda local, remote: None)


def let_another_account_run_the_server(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: NOBODY - 1)
    monkeypatch.setattr(peers, "ROOT", -1)  # the tests may run as root


def family(host):
    return socket.AF_INET6 if ":" in host else socket.AF_INET


@contextmanager
def connected(listening="127.0.0.1", dialled="127.0.0.1", client=None):
    """The server's end, and the client's."""
    try:
        listener = socket.create_server(
            (listening, 0), family=family(listening), dualstack_ipv6=listening.startswith("::ffff")
        )
        client = client or socket.socket(family(dialled))
    except (OSError, ValueError):
        pytest.skip(f"This system has no {listening}.")
    with listener, client:
        client.connect((dialled, listener.getsockname()[1]))
        with listener.accept()[0] as accepted:
            yield accepted, client


@pytest.mark.parametrize(
    "addresses",
    [
        ("127.0.0.1", "127.0.0.1"),
        ("127.0.0.2", "127.0.0.2"),
        ("::1", "::1"),
        ("127.0.0.1", "::ffff:127.0.0.1"),
        ("::ffff:127.0.0.1", "127.0.0.1"),
    ],
)
def test_the_account_is_known_at_every_kind_of_address(addresses, either_lookup, monkeypatch):
    with connected(*addresses) as (accepted, _):
        assert not peers.is_stranger(accepted)
        let_another_account_run_the_server(monkeypatch)
        assert peers.is_stranger(accepted)
        monkeypatch.setenv("SUDO_UID", str(os.getuid()))
        assert not peers.is_stranger(accepted)


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="Only root can be two accounts.")
def test_root_trusts_no_other_account_and_is_trusted_unless_it_runs_a_relay(monkeypatch):
    os.seteuid(NOBODY)
    try:
        theirs = socket.socket()
    finally:
        os.seteuid(0)
    with connected(client=theirs) as (accepted, _):
        assert peers.is_stranger(accepted)
    monkeypatch.setattr(os, "geteuid", lambda: NOBODY)
    with connected() as (accepted, _):
        monkeypatch.setattr(peers, "_relays", list)
        assert not peers.is_stranger(accepted)
        monkeypatch.setattr(peers, "_relays", lambda: [os.getppid()])
        assert peers.is_stranger(accepted)


@pytest.mark.parametrize("abruptly", [False, True])
def test_a_peer_that_has_left_is_trusted_with_nothing(abruptly, either_lookup):
    with connected() as (accepted, client):
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", abruptly, 0))
        client.close()
        assert peers.is_stranger(accepted)


def test_on_windows_the_account_is_that_of_the_process(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with connected_program("/bin/bash") as (accepted, pid):
        assert not peers.is_stranger(accepted)
        monkeypatch.setattr(peers.psutil.Process, "username", lambda process: process.pid == pid)
        assert peers.is_stranger(accepted)


@contextmanager
def connected_program(shell):
    """The server's end of a connection from that shell, and its process id."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}; read"
        process = subprocess.Popen([shell, "-c", script], stdin=subprocess.PIPE)
        with process, listener.accept()[0] as accepted:
            yield accepted, process.pid


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux names a process after its link.")
@pytest.mark.parametrize(("name", "refused"), [("nginx", True), ("ssh", True), ("sshd", False)])
def test_the_owners_own_proxy_or_tunnel_is_a_stranger(name, refused, either_lookup, tmp_path):
    (tmp_path / name).symlink_to("/bin/bash")
    with connected_program(tmp_path / name) as (relayed, _), connected() as (direct, _):
        assert (peers.is_stranger(relayed), peers.is_stranger(direct)) == (refused, False)


def test_a_system_that_shows_no_sockets_does_not_lock_the_owner_out(monkeypatch):
    monkeypatch.setattr(peers, "_socket_owner", lambda local, remote: None)
    monkeypatch.setattr(peers.psutil.Process, "net_connections", lambda process, kind: [])
    with connected() as (accepted, _):
        assert not peers.is_stranger(accepted)


def test_another_account_needs_a_password(app, library, monkeypatch):
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=create_server(app, listener).run, daemon=True).start()

    def fetch(*paths):
        with closing(http.client.HTTPConnection(*listener.getsockname(), timeout=60)) as connection:
            for path in paths:
                connection.request("GET", path)
                answer = connection.getresponse()
                yield answer.status, b"sightwords password" in answer.read()

    paths = "/library", "/api/status", "/photos/1/thumbnail"
    assert list(fetch(*paths)) == [(200, False)] * 3
    let_another_account_run_the_server(monkeypatch)
    assert list(fetch(*paths)) == [(403, True)] * 3
    CredentialFile(library.path).set_password("operator", "open sesame")
    assert list(fetch("/sign-in")) == [(200, False)]


@pytest.mark.parametrize("chunked", [False, True])
def test_only_an_admitted_senders_upload_is_stored(app, library, passwords, chunked, monkeypatch):
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=create_server(app, listener).run, daemon=True).start()
    stored, append = [], TempfileBasedBuffer.append
    monkeypatch.setattr(
        TempfileBasedBuffer, "append", lambda file, data: (stored.append(len(data)), append(file, data))
    )
    picture = Path(library.photos.get(1).path).read_bytes() + bytes(8 * MEGABYTE)
    head = b'--x\r\nContent-Disposition: form-data; name="image"; filename="a.jpg"\r\n\r\n'
    body = head + picture + b"\r\n--x--\r\n"

    def upload(token, path="/api/similar"):
        stored.clear()
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "multipart/form-data; boundary=x"}
        with closing(http.client.HTTPConnection(*listener.getsockname(), timeout=60)) as connection:
            connection.request("POST", path, iter([body]) if chunked else body, headers)
            return connection.getresponse().status, sum(stored) > MEGABYTE

    assert upload("sw_wrong") == (401, False)
    assert upload("sw_wrong", "/sign-in") == (403 if chunked else 413, False)
    assert upload(CredentialFile(library.path).add_token("frame", "viewer")) == (200, True)
