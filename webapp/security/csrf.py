"""Keeps other sites from making a visitor's browser change the library."""

import hmac
import secrets

from flask import request, session
from werkzeug.exceptions import Forbidden

TOKEN_FIELD = "csrf_token"
TOKEN_HEADER = "X-CSRF-Token"


def csrf_token() -> str:
    """The session's token, which a form sends in `TOKEN_FIELD` and a script in `TOKEN_HEADER`."""
    if TOKEN_FIELD not in session:
        session[TOKEN_FIELD] = secrets.token_urlsafe()
    return str(session[TOKEN_FIELD])


def check_origin() -> None:
    """Browsers say where a request comes from, and a page cannot forge that. Other programs say nothing."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if site is not None:
        own = site in ("same-origin", "none")
    else:
        own = origin is None or origin.lower().partition("://")[2] == request.host.lower()
    if not own:
        raise Forbidden("This request comes from another site.")


class StaleTokenError(Forbidden):
    pass


def check_token() -> None:
    sent = request.headers.get(TOKEN_HEADER) or request.form.get(TOKEN_FIELD, "")
    expected = session.get(TOKEN_FIELD)
    if not expected or not hmac.compare_digest(sent.encode(errors="replace"), expected.encode()):
        raise StaleTokenError("This page has expired, or cookies are off. Reload it and try again.")
