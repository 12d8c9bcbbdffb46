"""The checks that every request passes before it reaches a view."""

from flask import current_app, g, request, session
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import BadRequest, Forbidden, HTTPException, Unauthorized

from annotate.errors import SightwordsError
from webapp.security import csrf
from webapp.security.addresses import is_loopback
from webapp.security.credentials import CredentialFile, Credentials, Role

READING_METHODS = ("GET", "HEAD", "OPTIONS")
PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP")
STRANGER = "sightwords.is_stranger"
"""Under this key of a request's environment, the server puts a function that says so of its sender."""


def current_role() -> Role | None:
    role: Role | None = g.get("role")
    return role


def is_operator() -> bool:
    return current_role() == "operator"


def may_use(endpoint: str | None) -> bool:
    """Viewers may learn that an address leads nowhere."""
    audience = current_app.extensions["audiences"][endpoint] if endpoint else "viewer"
    return is_operator() or audience in ("anyone", current_role())


def is_signed_in() -> bool:
    """False on a server that has no password, where there is nothing to sign out of."""
    return bool(g.get("by_session"))


def has_password() -> bool:
    return bool(g.get("has_password"))


def is_api_request() -> bool:
    return request.path.startswith("/api/")


def current_credentials() -> Credentials:
    file: CredentialFile = current_app.extensions["credentials"]
    return file.read()


def admit() -> None:
    _check_sender()
    if request.method not in READING_METHODS and request.endpoint is not None:
        csrf.check_origin()
        if is_signed_in() or not is_api_request():
            csrf.check_token()


def may_upload() -> bool:
    """From the headers alone, so that the server can ask before it keeps a large body."""
    try:
        _check_sender()
        csrf.check_origin()
    except (HTTPException, SightwordsError):
        return False
    return current_role() is not None


def _check_sender() -> None:
    if not request.host:
        raise BadRequest("The Host header is not a host name.")
    credentials = current_credentials()
    g.has_password = credentials.required
    if credentials.required:
        # No exception is made for loopback: a proxy on this computer looks just like its user.
        if request.endpoint != "static":  # or a browser would fetch them again whenever the cookie changes
            _identify(credentials)
    else:
        _check_local()
        g.role = "operator"
    _check_audience()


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
    if STRANGER in request.environ and request.environ[STRANGER]():
        raise Forbidden(
            "This server answers only the account that started it, and no proxy, "
            "until its operator runs `sightwords password`."
        )


def _is_proxied() -> bool:
    # Older versions of nginx add no header to a bare `proxy_pass`, but speak in a way that no browser does.
    like_nginx = (
        request.environ["SERVER_PROTOCOL"] == "HTTP/1.0" and request.headers.get("Connection") == "close"
    )
    return like_nginx or any(header in request.headers for header in PROXY_HEADERS)


def _check_audience() -> None:
    if may_use(request.endpoint):
        return
    if current_role() is None:
        raise Unauthorized(
            "Sign in, or send a token from `sightwords token add` as `Authorization: Bearer TOKEN`.",
            www_authenticate=WWWAuthenticate("bearer"),
        )
    raise Forbidden("Only the operator may do that.")
