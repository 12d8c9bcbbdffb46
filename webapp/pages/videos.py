"""Serves what a browser can play of a video, or of a Live Photo's clip."""

from flask import Blueprint, request
from werkzeug import Response

from indexer.records import Photo
from webapp.arguments import parse_codecs, parse_offset, parse_second
from webapp.context import visible_photo
from webapp.media import stream_response, video_response

blueprint = Blueprint("videos", __name__, url_prefix="/photos")


@blueprint.get("/<int:photo_id>/video")
def play(photo_id: int) -> Response:
    return requested_video(visible_photo(photo_id))


def requested_video(photo: Photo, bare: bool = False) -> Response:
    asked = request.args
    if (start := parse_second(asked.get("from"), "from")) is not None:
        return stream_response(photo, int(start), parse_offset(asked.get("offset")))
    return video_response(
        photo, parse_codecs(asked.get("codecs")), "convert" in asked, bare, "streams" in asked
    )
