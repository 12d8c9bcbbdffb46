"""Pictures, videos and files as responses, for the pages and the API alike."""

import io
import os
from collections.abc import Callable, Collection

from flask import jsonify, request, send_file
from werkzeug import Response
from werkzeug.http import generate_etag

from annotate.errors import NotFoundError
from annotate.wording import name_key
from indexer.files.thumbnails import PREVIEW_SIDE
from indexer.metadata import Person
from indexer.records import Photo
from webapp.context import current_library

RETRY_SECONDS = 1


def jpeg_response(etag: str, make: Callable[[], bytes]) -> Response:
    """A browser may ask each time that it shows a picture, so saying that it is unchanged must be cheap."""
    unchanged = request.if_none_match.contains_weak(etag)
    response = Response(status=304) if unchanged else Response(make(), mimetype="image/jpeg")
    response.set_etag(etag)
    return response


def thumbnail_response(photo: Photo, at: float | None = None) -> Response:
    jpeg = current_library().pictures.thumbnail(photo.id, at)
    return jpeg_response(generate_etag(jpeg), lambda: jpeg)


def preview_response(photo: Photo, at: float | None = None, side: int = PREVIEW_SIDE) -> Response:
    pictures = current_library().pictures
    small = pictures.thumbnail(photo.id, at)  # it changes whenever the preview would
    response = jpeg_response(
        generate_etag(photo.content.encode() + small), lambda: pictures.preview(photo.id, at, side=side)
    )
    if response.data == small:  # it only stands in while the original cannot be read
        del response.headers["ETag"]
    return response


def person_in(photo: Photo, name: str) -> Person:
    for person in photo.people:
        if name_key(person.name) == name_key(name):
            return person
    raise NotFoundError(f"Nobody of that name is in photo {photo.id}.")


def face_response(photo: Photo, name: str) -> Response:
    library, box = current_library(), person_in(photo, name).box
    etag = generate_etag(library.pictures.thumbnail(photo.id) + str(box).encode())
    return jpeg_response(etag, lambda: library.faces.jpeg(photo, box))


def video_response(
    photo: Photo, codecs: Collection[str], convert: bool, bare: bool = False, streams: bool = False
) -> Response:
    """The file, or any range of it. While it is being made, status 202 and the share that is done."""
    playable = current_library().playback.playable(photo, codecs, convert=convert, bare=bare, streams=streams)
    if playable.path is None:
        response = jsonify({"done": playable.done} | ({"stream": playable.stream} if playable.stream else {}))
        response.status_code, response.retry_after = 202, RETRY_SECONDS
        return response
    # With a name to save it under it counts as a download, which a browser with a password must not store.
    sent = send_file(
        playable.path, playable.media_type, download_name=f"video.{playable.container}", etag=playable.version
    )
    del sent.headers["Last-Modified"]  # it is the day of the recording, which a share link keeps to itself
    sent.headers["X-Accel-Buffering"] = "no"  # or nginx would spool a whole film to its disk
    return sent


def stream_response(photo: Photo, start: int, offset: int) -> Response:
    """For the pages' own player: see static/js/streaming.js."""
    if (part := current_library().playback.streamed(photo, start, offset)) is None:
        return Response(status=410)
    data, length = part
    response = Response(data, mimetype="application/octet-stream")
    if length is not None:
        response.headers["Stream-Length"] = str(length)
    return response


def original_response(photo: Photo) -> Response:
    original, name = current_library().pictures.original(photo.id), photo.path.rpartition(os.sep)[2]
    return send_file(original, as_attachment=True, download_name=_fit_for_header(name), etag=photo.content)


def model_response(name: str) -> Response:
    data = io.BytesIO(current_library().models.export(name))
    return send_file(data, as_attachment=True, download_name=f"{_fit_for_header(name)}.npz")


def _fit_for_header(name: str) -> str:
    return "".join(character if character.isprintable() else "_" for character in name)
