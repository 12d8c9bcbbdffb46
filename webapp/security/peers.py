"""Who is at the other end of a connection from this computer.

A proxy's requests can look exactly like a browser's. Its account or its program's name gives it away.
"""

import os
import re
import socket
import struct
import sys
from contextlib import suppress
from ipaddress import ip_address

import psutil

from webapp.security.addresses import plain_address

Endpoint = tuple[str, int]

RELAYS = re.compile(
    r"(nginx|openresty|apache2?|httpd|lighttpd|haproxy|envoy|caddy|traefik|varnishd|stunnel4?|socat1?|redir"
    r"|rinetd|ssh|ngrok|cloudflared|tailscaled|frpc|bore|chisel|rathole|docker-proxy|systemd-socket-.*)(\.exe|:.*)?"
)
"""Programs that pass on other people's requests. `sshd` is not one: it asks who they are."""
ROOT = 0
# From Linux's sock_diag(7).
NETLINK_SOCK_DIAG = 4
SOCK_DIAG_BY_FAMILY = 20
NLM_F_REQUEST = 1
EVERY_STATE = 0xFFFFFFFF
NO_COOKIE = b"\xff" * 8
HEADER = struct.Struct("=IHHII")
"""A netlink message's length, type, flags, number and sender."""
ANSWER = struct.Struct("=6x2s56xII")
"""Of a `struct inet_diag_msg`: the remote port, the owner and the inode."""


_is_relay: dict[int, bool] = {}
"""By process id, so that a connection costs only the names of the processes that are new."""


def is_stranger(connection: socket.socket) -> bool:
    """Whether another account, or a relay, has connected. False on a system that shows no sockets at all."""
    try:
        server, peer = _endpoint(connection.getsockname()), _endpoint(connection.getpeername())
        if _socket_owner(server, peer) is not None:
            owner = _socket_owner(peer, server)
            another = owner not in _trusted_accounts() and (owner != ROOT or _root_runs_a_relay())
        else:
            another = _holds_socket(os.getpid(), server, peer) and not _trusted_holder(peer, server)
        stranger = another or any(_holds_socket(pid, peer, server) for pid in _relays())
        connection.getpeername()  # a peer that has reset the connection was not found for that reason
    except OSError:
        return True
    return stranger


def _trusted_accounts() -> set[int]:
    """The server's own, and whoever started it with sudo."""
    sudoer = os.environ.get("SUDO_UID", "")
    return {os.geteuid(), int(sudoer) if sudoer.isdecimal() else os.geteuid()}


def _root_runs_a_relay() -> bool:
    """Root can read the photos anyway. But its sockets cannot be seen, so any of them may be its relay's."""
    for pid in _relays():
        with suppress(psutil.Error):
            if psutil.Process(pid).uids().effective == ROOT:
                return True
    return False


def _relays() -> list[int]:
    global _is_relay
    _is_relay = known = {
        pid: earlier if (earlier := _is_relay.get(pid)) is not None else _has_relays_name(pid)
        for pid in psutil.pids()
    }
    return [pid for pid, is_relay in known.items() if is_relay]


def _has_relays_name(pid: int) -> bool:
    with suppress(psutil.Error):
        return bool(RELAYS.fullmatch(psutil.Process(pid).name().lower()))
    return False


def _endpoint(address: tuple[str, int]) -> Endpoint:
    return str(plain_address(address[0])), address[1]


def _socket_owner(local: Endpoint, remote: Endpoint) -> int | None:
    """Asks Linux for this one socket. The table in /proc is far slower, and may skip rows as they change."""
    if sys.platform != "linux":
        return None
    family = socket.AF_INET6 if ":" in local[0] else socket.AF_INET
    addresses = ip_address(local[0]).packed, ip_address(remote[0]).packed
    question = struct.pack("=BB2xI", family, socket.IPPROTO_TCP, EVERY_STATE)
    question += struct.pack("!HH16s16s4x", local[1], remote[1], *addresses) + NO_COOKIE
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as kernel:
            kernel.send(
                HEADER.pack(HEADER.size + len(question), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0) + question
            )
            message = kernel.recv(4096, socket.MSG_DONTWAIT)
    except OSError:  # a sandbox may forbid netlink
        return None
    if HEADER.unpack_from(message)[1] != SOCK_DIAG_BY_FAMILY:
        return None
    port, owner, inode = ANSWER.unpack_from(message, HEADER.size)
    if not inode or int.from_bytes(port) != remote[1]:
        # Linux names root as the owner of a closed socket, and offers a listener for one that is gone.
        raise ConnectionResetError
    return int(owner)


def _trusted_holder(local: Endpoint, remote: Endpoint) -> bool:
    """For macOS and Windows, which name a socket's process. A new one, like curl, is found first."""
    return any(_is_trusted(pid) and _holds_socket(pid, local, remote) for pid in reversed(psutil.pids()))


def _is_trusted(pid: int) -> bool:
    with suppress(psutil.Error):
        if sys.platform == "win32":
            return bool(psutil.Process(pid).username() == psutil.Process().username())
        return psutil.Process(pid).uids().effective in _trusted_accounts()
    return False


def _holds_socket(pid: int, local: Endpoint, remote: Endpoint) -> bool:
    with suppress(psutil.Error):
        return any(
            each.raddr and (_endpoint(each.laddr), _endpoint(each.raddr)) == (local, remote)
            for each in psutil.Process(pid).net_connections("tcp")
        )
    return False
