"""One photo: its record, its regions and its pictures."""

from dataclasses import dataclass
from typing import Annotated

from werkzeug import Response

from indexer.pictures.playback import CODECS, COMMON_CODECS
from webapp import documents
from webapp.api.parameters import PhotoId, Second, flag, text
from webapp.api.routes import Routes
from webapp.arguments import parse_codecs
from webapp.context import current_library, visible_photo
from webapp.media import original_response, preview_response, thumbnail_response, video_response

routes = Routes("Photos")


@dataclass(frozen=True)
class RegionsDocument:
    rows: list[list[int]]


@routes.add("GET", "/photos/<int:id>", "viewer")
def get_photo(id: PhotoId) -> documents.PhotoDocument:
    """Get a photo's files, metadata and tags."""
    return documents.photo(current_library().photos.get(id))


@routes.add("GET", "/photos/<int:id>/regions", "viewer")
def get_regions(id: PhotoId) -> RegionsDocument:
    """Get a coarse grid over the photo, with the number of the region at each cell.

    A tag's `regions` are these numbers, and so give its mask.
    """
    return RegionsDocument(current_library().photos.region_map(id).tolist())


@routes.add("GET", "/photos/<int:id>/thumbnail", "viewer", media_type="image/jpeg")
def get_thumbnail(id: PhotoId, at: Second = None) -> Response:
    """Get a small JPEG."""
    return thumbnail_response(visible_photo(id), at)


@routes.add("GET", "/photos/<int:id>/preview", "viewer", media_type="image/jpeg")
def get_preview(id: PhotoId, at: Second = None) -> Response:
    """Get a large JPEG, whatever the format of the original."""
    return preview_response(visible_photo(id), at)


@routes.add("GET", "/photos/<int:id>/video", "viewer", media_type="video/*")
def get_video(
    id: PhotoId,
    codecs: Annotated[
        str, text(f"The player's, with commas between: any of {', '.join(CODECS)}.")
    ] = ",".join(COMMON_CODECS),
    convert: Annotated[bool, flag("Convert it, even if those codecs should play it.")] = False,
) -> Response:
    """Get a video, or a Live Photo's clip, in a form that a browser plays.

    It answers range requests. While it is being converted, the status is 202 and the body is JSON whose
    `done` is the share that is ready. Ask again until the status is another.
    """
    return video_response(visible_photo(id), parse_codecs(codecs), convert)


@routes.add("GET", "/photos/<int:id>/original", "viewer", media_type="*/*")
def get_original(id: PhotoId) -> Response:
    """Download the file itself."""
    return original_response(visible_photo(id))
