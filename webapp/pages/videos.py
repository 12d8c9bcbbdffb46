"""Serves what a browser can play of a video, or of a Live Photo's clip."""

from collections.abc import Collection

from flask import Blueprint, jsonify, request, send_file
from werkzeug import Response

from indexer.records import Photo
from webapp.arguments import parse_codecs
from webapp.context import current_library, visible_photo

blueprint = Blueprint("videos", __name__, url_prefix="/photos")

RETRY_SECONDS = 1


@blueprint.get("/<int:photo_id>/video")
def play(photo_id: int) -> Response:
    return requested_video(visible_photo(photo_id))


def requested_video(photo: Photo, bare: bool = False) -> Response:
    return video_response(photo, parse_codecs(request.args.get("codecs")), "convert" in request.args, bare)


def video_response(photo: Photo, codecs: Collection[str], convert: bool, bare: bool = False) -> Response:
    """The file, or any range of it. While it is being made, status 202 and the share that is done."""
    playable = current_library().playback.playable(photo, codecs, convert=convert, bare=bare)
    if playable.path is None:
        response = jsonify(done=playable.done)
        response.status_code, response.retry_after = 202, RETRY_SECONDS
        return response
    # With a name to save it under it counts as a download, which a browser with a password must not store.
    sent = send_file(
        playable.path, playable.media_type, download_name=f"video.{playable.container}", etag=playable.version
    )
    del sent.headers["Last-Modified"]  # it is the day of the recording, which a share link keeps to itself
    sent.headers["X-Accel-Buffering"] = "no"  # or nginx would spool a whole film to its disk
    return sent
