"""One photo: its record, its regions and its pictures."""

from dataclasses import dataclass

from werkzeug import Response

from webapp import documents
from webapp.api.parameters import PhotoId
from webapp.api.routes import Routes
from webapp.context import current_library
from webapp.pages import photos as pages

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
def get_thumbnail(id: PhotoId) -> Response:
    """Get a small JPEG."""
    return pages.thumbnail(id)


@routes.add("GET", "/photos/<int:id>/preview", "viewer", media_type="image/jpeg")
def get_preview(id: PhotoId) -> Response:
    """Get a large JPEG, whatever the format of the original."""
    return pages.preview(id)


@routes.add("GET", "/photos/<int:id>/original", "viewer", media_type="*/*")
def get_original(id: PhotoId) -> Response:
    """Download the file itself."""
    return pages.download(id)
