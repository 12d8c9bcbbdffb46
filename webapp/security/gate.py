"""The checks that every request passes before it reaches a view."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from flask import current_app, g, request, session
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import BadRequest, Forbidden, Unauthorized

from webapp.security import csrf
from webapp.security.addresses import is_loopback
from webapp.security.credentials import CredentialFile, Credentials, Role

View = TypeVar("View", bound=Callable[..., Any])
Audience = Literal["anyone", "viewer", "operator"]

READING_METHODS = ("GET", "HEAD", "OPTIONS")
PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP")


def open_to(audience: Audience) -> Callable[[View], View]:
    """Marks a view. Without a mark, reading is open to viewers and every other method to the operator."""

    def mark(view: View) -> View:
        view.__dict__["audience"] = audience
        return view

    return mark


operator_only = open_to("operator")
viewers_too = open_to("viewer")


def current_role() -> Role | None:
    role: Role | None = g.get("role")
    return role


def is_operator() -> bool:
    return current_role() == "operator"


def is_signed_in() -> bool:
    """False on a server that has no password, where there is nothing to sign out of."""
    return bool(g.get("by_session"))


def is_api_request() -> bool:
    return request.path.startswith("/api/")


def current_credentials() -> Credentials:
    file: CredentialFile = current_app.extensions["credentials"]
    return file.read()


def admit() -> None:
    if not request.host:
        raise BadRequest("The Host header is not a host name.")
    credentials = current_credentials()
    if credentials.required:
        # No exception is made for loopback: a proxy on this computer looks just like its user.
        _identify(credentials)
    else:
        _check_local()
        g.role = "operator"
    _check_audience()
    if request.method not in READING_METHODS and request.endpoint is not None:
        csrf.check_origin()
        if is_signed_in() or not is_api_request():
            csrf.check_token()


def _identify(credentials: Credentials) -> None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        g.role = credentials.role_of_token(secret.strip())
    else:
        g.role = credentials.role_of_stamp(session.get("stamp"))
        g.by_session = g.role is not None


def _check_local() -> None:
    name = request.host if request.host.endswith("]") else request.host.rsplit(":", 1)[0]
    if not is_loopback(name) or not is_loopback(request.remote_addr or "") or _is_proxied():
        raise Forbidden(
            "This server answers only at localhost, and through no proxy, "
            "until its operator runs `sightwords password`."
        )


def _is_proxied() -> bool:
    # A bare nginx `proxy_pass` adds no header and rewrites Host, but speaks in a way that no browser does.
    like_nginx = (
        request.environ["SERVER_PROTOCOL"] == "HTTP/1.0" and request.headers.get("Connection") == "close"
    )
    return like_nginx or any(header in request.headers for header in PROXY_HEADERS)


def _check_audience() -> None:
    view = current_app.view_functions.get(request.endpoint or "")
    unmarked = "viewer" if view is None or request.method in READING_METHODS else "operator"
    audience = "anyone" if request.endpoint == "static" else getattr(view, "audience", unmarked)
    if audience != "anyone" and current_role() is None:
        raise Unauthorized(
            "Sign in, or send a token from `sightwords token add` as `Authorization: Bearer TOKEN`.",
            www_authenticate=WWWAuthenticate("bearer"),
        )
    if audience == "operator" and not is_operator():
        raise Forbidden("Only the operator may do that.")
