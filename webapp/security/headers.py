"""What every response tells the browser to forbid, and how the session cookie is kept."""

import hashlib

from flask import Flask, Response, g, request
from flask.sessions import SecureCookieSessionInterface

from webapp.security.gate import has_password

CONTENT_SECURITY_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "media-src 'self' blob:",  # a video that is played while it is converted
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
PICTURE_SECONDS = 3600


def allow_images_from(origin: str) -> None:
    """For this response alone."""
    g.image_origin = origin


def add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    if origin := g.get("image_origin"):
        # Leaflet stops a tile that is loading by giving it a data: address.
        policy = HEADERS["Content-Security-Policy"].replace("img-src", f"img-src {origin} data:")
        response.headers["Content-Security-Policy"] = policy
    if request.is_secure:
        response.headers["Strict-Transport-Security"] = f"max-age={HALF_YEAR_SECONDS}"
    response.headers["Cache-Control"] = _cache_control(response)
    return response


def _cache_control(response: Response) -> str:
    """Decided here for every view. All is private: a proxy would hand one person's photos to the next."""
    if request.endpoint == "static" and response.status_code < 400:
        return f"private, max-age={HALF_YEAR_SECONDS}, immutable"
    is_picture = "ETag" in response.headers and "Content-Disposition" not in response.headers
    if has_password():
        # A photo may be hidden, or its reader signed out, at any time, so a browser must ask before it shows
        # a stored picture. It must not store a page at all, since Back would show that without asking.
        return "private, no-cache" if is_picture else "private, no-store"
    # Without a password only the operator gets in, who may see hidden photos and cannot sign out.
    return (
        f"private, max-age={PICTURE_SECONDS}" if is_picture and "v" in request.args else "private, no-cache"
    )


class Sessions(SecureCookieSessionInterface):
    def get_cookie_name(self, app: Flask) -> str:
        """Browsers share cookies between ports, so each library's has a name of its own."""
        return "sightwords-" + hashlib.sha256(str(app.secret_key).encode()).hexdigest()[:8]

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure
