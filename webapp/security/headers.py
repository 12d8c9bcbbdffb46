"""What every response tells the browser to forbid, and how the session cookie is kept."""

import hashlib

from flask import Flask, Response, request
from flask.sessions import SecureCookieSessionInterface

CONTENT_SECURITY_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(CONTENT_SECURITY_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    # Without it, any site could show the photos of a server on localhost, or probe for them.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
HALF_YEAR_SECONDS = 183 * 24 * 3600


def add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.is_secure:
        response.headers["Strict-Transport-Security"] = f"max-age={HALF_YEAR_SECONDS}"
    if request.endpoint != "static":
        # A cache in a proxy would hand one person's photos to the next.
        response.cache_control.public = False
        response.cache_control.private = True
        if response.cache_control.max_age is None:
            response.cache_control.no_cache = True
    return response


class Sessions(SecureCookieSessionInterface):
    def get_cookie_name(self, app: Flask) -> str:
        """Browsers share cookies between ports, so each library's has a name of its own."""
        return "sightwords-" + hashlib.sha256(str(app.secret_key).encode()).hexdigest()[:8]

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure
