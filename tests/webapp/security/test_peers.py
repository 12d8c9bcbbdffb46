"""With no password, the server answers only its own account. These tests use real loopback connections."""

import http.client
import os
import socket
import struct
import sys
import threading
from contextlib import closing, contextmanager

import pytest

from webapp.security import peers
from webapp.security.credentials import CredentialFile
from webapp.server import create_server

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows does not name a socket's account.")

NOBODY = 65534


@pytest.fixture(autouse=True)
def _without_sudo(monkeypatch):
    monkeypatch.delenv("SUDO_UID", raising=False)


@pytest.fixture(params=["from the kernel", "from the processes"])
def either_lookup(request, monkeypatch):
    if request.param == "from the processes":
        monkeypatch.setattr(peers, "_socket_owner", lambda local, remote: None)


def let_another_account_run_the_server(monkeypatch):
    """Root, which may be running the tests, then counts as an ordinary account."""
    monkeypatch.setattr(os, "geteuid", lambda: NOBODY - 1)
    monkeypatch.setattr(peers, "ROOT", NOBODY - 1)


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
        assert not peers.is_another_account(accepted)
        let_another_account_run_the_server(monkeypatch)
        assert peers.is_another_account(accepted)
        monkeypatch.setenv("SUDO_UID", str(os.getuid()))
        assert not peers.is_another_account(accepted)


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="Only root can be two accounts.")
def test_root_trusts_no_other_account_and_every_account_trusts_root(monkeypatch):
    os.seteuid(NOBODY)
    try:
        theirs = socket.socket()
    finally:
        os.seteuid(0)
    with connected(client=theirs) as (accepted, _):
        assert peers.is_another_account(accepted)
    monkeypatch.setattr(os, "geteuid", lambda: NOBODY)
    with connected() as (accepted, _):
        assert not peers.is_another_account(accepted)


@pytest.mark.parametrize("abruptly", [False, True])
def test_a_peer_that_has_left_is_trusted_with_nothing(abruptly, either_lookup):
    with connected() as (accepted, client):
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", abruptly, 0))
        client.close()
        assert peers.is_another_account(accepted)


def test_a_system_that_shows_no_sockets_does_not_lock_the_owner_out(monkeypatch):
    monkeypatch.setattr(peers, "_socket_owner", lambda local, remote: None)
    monkeypatch.setattr(peers.psutil.Process, "net_connections", lambda process, kind: [])
    with connected() as (accepted, _):
        assert not peers.is_another_account(accepted)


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
