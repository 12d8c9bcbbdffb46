"""Which account is at the other end of a connection from this computer.

A proxy's requests can look exactly like a browser's, but its workers run under an account of their own.
"""

import os
import socket
import struct
import sys
from contextlib import suppress
from ipaddress import ip_address

import psutil

from webapp.security.addresses import plain_address

Endpoint = tuple[str, int]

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


def is_another_account(connection: socket.socket) -> bool:
    """False where the system cannot tell: on Windows, and for a peer outside its kernel, as under WSL."""
    if sys.platform == "win32":
        return False
    try:
        server, peer = _endpoint(connection.getsockname()), _endpoint(connection.getpeername())
        if _socket_owner(server, peer) is not None:
            owner = _socket_owner(peer, server)
            another = owner is not None and owner not in _trusted_accounts()
        else:
            another = _holds_socket(psutil.Process(), server, peer) and not _trusted_holder(peer, server)
        connection.getpeername()  # a peer that has reset the connection was not found for that reason
    except OSError:
        return True
    return another


def _trusted_accounts() -> set[int]:
    """The server's own, root, which can read the library anyway, and whoever started the server with sudo."""
    sudoer = os.environ.get("SUDO_UID", "")
    return {os.geteuid(), ROOT, int(sudoer) if sudoer.isdecimal() else ROOT}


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
    """macOS shows an account only the sockets of its own processes. A new one, like curl, is found first."""
    trusted = _trusted_accounts()
    for pid in reversed(psutil.pids()):
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.uids().effective in trusted and _holds_socket(process, local, remote):
                return True
    return False


def _holds_socket(process: psutil.Process, local: Endpoint, remote: Endpoint) -> bool:
    with suppress(psutil.Error):
        return any(
            each.raddr and (_endpoint(each.laddr), _endpoint(each.raddr)) == (local, remote)
            for each in process.net_connections("tcp")
        )
    return False
