"""Sends a ZIP file, for the pages and the API alike."""

import threading
from collections.abc import Iterable
from datetime import date

from flask import current_app, request
from werkzeug import Response
from werkzeug.exceptions import TooManyRequests

from indexer.exchange.archive import Archive, Contents
from indexer.records import Photo
from webapp.context import current_library

SIZES: tuple[Contents, ...] = ("originals", "resized")
DOWNLOADS_AT_ONCE = 4
"""Each holds one of the server's threads for as long as it takes, and searches need the others."""


def zip_response(photos: Iterable[Photo], contents: Contents) -> Response:
    places = current_app.extensions.setdefault("downloads", threading.BoundedSemaphore(DOWNLOADS_AT_ONCE))
    response = Response(
        Archive(photos, current_library().pictures, current_library().playback, contents),
        mimetype="application/zip",
    )
    response.headers.set("Content-Disposition", "attachment", filename=f"photos-{date.today()}.zip")
    response.headers["X-Accel-Buffering"] = "no"  # or nginx would spool the whole file to its disk
    if request.method != "HEAD":
        if not places.acquire(blocking=False):
            raise TooManyRequests(f"{DOWNLOADS_AT_ONCE} downloads are running. Try again when one has ended.")
        response.call_on_close(places.release)
    return response
