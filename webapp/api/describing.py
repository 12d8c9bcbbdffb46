"""Who is in a photo, and its date, place, caption and rating. Each change can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from werkzeug import Response

from annotate.tag import Box
from indexer.files.places.lookup import place_suggestions
from indexer.metadata import Detail
from indexer.records import MOST_STARS
from indexer.typed_details import typed_edit
from webapp import documents
from webapp.api import parameters
from webapp.api.parameters import Limit, Matching, Offset, PhotoId, SomePhotos, chosen_ids
from webapp.api.routes import Routes
from webapp.arguments import DEFAULT_LIMIT, DETAILS, VERDICTS, parse_details
from webapp.context import current_library, visible_photo
from webapp.documents import ChangeDocument
from webapp.media import face_response

routes = Routes("People and details")

Name = Annotated[str, parameters.text("The person's name.")]
Taken = Annotated[
    str | None, parameters.text("`1985`, `1985-06-30 14:05`, a shift such as `+2h` or `-1y`, or `none`.")
]
Place = Annotated[str | None, parameters.text("`Paris, Texas`, `41.9, 12.48`, any other name, or `none`.")]
Reset = Annotated[
    Sequence[Detail],
    parameters.repeated(
        "Details that are to be the file's again.",
        list[Literal[DETAILS]],  # type: ignore[valid-type]
        lambda _, values: parse_details(values),
    ),
]


@dataclass(frozen=True)
class PlacesDocument:
    places: list[str]


@routes.add("POST", "/details", "operator")
def edit_details(
    photos: SomePhotos = (),
    q: Matching = None,
    taken: Taken = None,
    place: Place = None,
    caption: Annotated[str | None, parameters.text("The description, or `none`.")] = None,
    rating: Annotated[int | None, parameters.integer("Stars. 0 is not rated.", MOST_STARS)] = None,
    reset: Reset = (),
) -> ChangeDocument:
    """Correct the date, place, caption or rating of some photos."""
    edit = typed_edit(taken, place, caption, rating, reset)
    return ChangeDocument(current_library().details.edit(chosen_ids(photos, q), edit))


@routes.add("GET", "/places", "operator")
def suggest_places(q: Annotated[str, parameters.text("The start of a town's name.")] = "") -> PlacesDocument:
    """Complete a place's name from the gazetteer, the largest first."""
    return PlacesDocument(place_suggestions(q))


@routes.add("GET", "/people", "viewer")
def list_people(limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> documents.PeopleDocument:
    """List everyone who is named, with the photo that shows each one best."""
    return documents.people(current_library().portraits, slice(offset, offset + limit))


@routes.add("GET", "/photos/<int:id>/face", "viewer", media_type="image/jpeg")
def get_face(id: PhotoId, name: Name) -> Response:
    """Get a small square JPEG of someone who is named in a photo."""
    return face_response(visible_photo(id), name)


@routes.add("POST", "/people", "operator")
def name_person(
    name: Name,
    photos: SomePhotos = (),
    q: Matching = None,
    verdict: Annotated[
        str, parameters.choice("`yes` adds, `no` removes, `none` leaves it to the file.", tuple(VERDICTS))
    ] = "yes",
    box: Annotated[Box | None, parameters.box("With `yes` and one photo: `X,Y,W,H` of the face.")] = None,
) -> ChangeDocument:
    """Put a person's name on some photos, or take it off."""
    return ChangeDocument(current_library().people.set(name, chosen_ids(photos, q), VERDICTS[verdict], box))


@routes.add("POST", "/people/rename", "operator")
def rename_person(name: Name, to: Annotated[str, parameters.text("The new name.")]) -> ChangeDocument:
    """Rename a person in every photo. Another person's name joins the two."""
    return ChangeDocument(current_library().rename_person(name, to))
