"""The HTTP server around the application."""

import socket
from functools import cached_property
from typing import Any, Protocol, cast

import waitress
from flask import Flask
from waitress.channel import HTTPChannel
from waitress.task import WSGITask

from webapp.security import peers
from webapp.security.gate import ANOTHER_ACCOUNT
from webapp.security.limits import MAX_HEADER_BYTES, MAX_UPLOAD_BYTES

THREADS = 8
"""Enough that thumbnails pass a slow search, and few enough to bound the memory of decoding uploads."""
CONNECTIONS = 200
"""A browser opens six. Each may need a file too, and macOS allows a process 256 in all."""
IDLE_SECONDS = 60


class Server(Protocol):
    def run(self) -> None:
        """Returns on KeyboardInterrupt, after the requests in hand."""


class _Task(WSGITask):  # type: ignore[misc]
    def get_environment(self) -> dict[str, Any]:
        environment: dict[str, Any] = super().get_environment()
        environment[ANOTHER_ACCOUNT] = lambda: self.channel.is_another_account
        return environment


class _Channel(HTTPChannel):  # type: ignore[misc]
    task_class = _Task

    @cached_property
    def is_another_account(self) -> bool:
        """Looked up once for all the requests of a connection, and never on a server with a password."""
        return self.socket is None or peers.is_another_account(self.socket)

    def send_continue(self) -> None:
        """Waitress would invite a body that it has already found too large, and read it up to the limit."""
        if self.request.error is None:
            super().send_continue()


def create_server(app: Flask, listener: socket.socket, proxy: str | None = None) -> Server:
    trust: dict[str, Any] = {}
    if proxy:
        trust = {"trusted_proxy": proxy, "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"}}
    server = waitress.create_server(
        app,
        sockets=[listener],
        ident="Sightwords",
        threads=THREADS,
        connection_limit=CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        asyncore_use_poll=True,
        max_request_header_size=MAX_HEADER_BYTES,
        max_request_body_size=MAX_UPLOAD_BYTES,
        # The gate must see them, to turn away a proxy while there is no password.
        clear_untrusted_proxy_headers=False,
        **trust,
    )
    server.channel_class = _Channel
    return cast(Server, server)
