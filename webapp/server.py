"""The HTTP server around the application."""

import socket
from functools import cached_property, partial
from typing import Any, Protocol, cast

import waitress
from flask import Flask
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.task import WSGITask

from webapp.security import peers
from webapp.security.gate import STRANGER, may_upload
from webapp.security.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES, MAX_UPLOAD_BYTES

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
        environment[STRANGER] = lambda: self.channel.is_stranger
        return environment


class _Discarded(OverflowableBuffer):  # type: ignore[misc]
    def append(self, data: bytes) -> None:
        pass


class _Channel(HTTPChannel):  # type: ignore[misc]
    task_class = _Task

    def __init__(self, app: Flask, *arguments: Any, **settings: Any) -> None:
        self._app, self._judged = app, None
        super().__init__(*arguments, **settings)

    def received(self, data: bytes) -> bool:
        """Waitress stores a whole body before the application sees it, so anybody could fill the disk.

        A stranger's large body is read and dropped. Closing instead would keep the refusal from its sender.
        """
        accepted: bool = super().received(data)
        request = self.request
        if request and request is not self._judged and request.body_bytes_received > MAX_BODY_BYTES:
            self._judged = request
            with self._app.request_context(_Task(self, request).get_environment()):
                if not may_upload():
                    request.body_rcv.buf.close()
                    request.body_rcv.buf = _Discarded(0)
        return accepted

    @cached_property
    def is_stranger(self) -> bool:
        """Looked up once for all the requests of a connection, and never on a server with a password."""
        return self.socket is None or peers.is_stranger(self.socket)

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
    server.channel_class = partial(_Channel, app)
    return cast(Server, server)
