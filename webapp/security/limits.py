"""How large a request may be."""

from flask import request
from werkzeug.exceptions import RequestEntityTooLarge

MEGABYTE = 2**20
MAX_UPLOAD_BYTES = 256 * MEGABYTE
"""The RAW file of a 100-megapixel camera takes about 200 MB."""
MAX_BODY_BYTES = MEGABYTE
"""For JSON and forms. The largest that the pages send, a thousand ids, takes 15 KB."""
MAX_HEADER_BYTES = 64 * 1024
"""The URL and all headers together."""


def limit_body() -> None:
    """Refuses by the declared length, before anything is read. Only an upload may be large."""
    uploading = request.mimetype == "multipart/form-data" and request.endpoint != "access.sign_in"
    limit = MAX_UPLOAD_BYTES if uploading else MAX_BODY_BYTES
    request.max_content_length = limit
    if (request.content_length or 0) > limit:
        kind = "An upload" if uploading else "A request without a file"
        raise RequestEntityTooLarge(f"{kind} may take {limit // MEGABYTE} MB at most.")
