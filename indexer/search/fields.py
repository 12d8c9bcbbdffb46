"""Every field of a photo that can be searched, in one table.

The parser, the keyword index, facets, completions, reasons, the help and the manual's test all read it.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from indexer.records import Photo
from indexer.search import areas, choices, periods, places, stacks
from indexer.search.tree import Bounds

UNDATED = "Undated"

Values = Callable[[Photo], Iterable[str | None]]
_FRAME_NUMBER = re.compile(r"(?:(?<=[A-Za-z])\d{4,7}|(?<=[A-Za-z][_ -])0\d{3,4})(?![^\W_])", re.ASCII)


@dataclass(frozen=True)
class FacetKind:
    name: str
    """Its key in the API's `facets`."""
    heading: str
    values: Values
    exact: bool = True
    """Choosing a value finds that whole value, with `field:=value`, and not all that have its words."""
    listing: Literal["commonest", "all", "narrowing"] = "commonest"
    """All values, the greatest first; or only those that some hit lacks."""
    typed: Mapping[str, str] = field(default_factory=dict)
    """What stands for a value in a query, where that is not the value itself."""


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    """As a hit's reason calls it: "in its file name"."""
    help: str | None = None
    """What follows `name:` in a query. Without it, only plain words reach the field."""
    example: str = ""
    values: Values | None = None
    """Texts that are matched by their words."""
    spelling: Callable[[str], str] = str
    """Turns a typed value into the words that the index has for it."""
    weight: float = 0.9
    """How sure such a match is."""
    columns: Mapping[str, Callable[[Photo], int | None]] = field(default_factory=dict)
    """Numbers that are matched by range."""
    bounds: Callable[[str], Bounds] | None = None
    """Reads a typed value as ranges of columns, or raises `QueryError`."""
    reason: Callable[[Photo], str] | None = None
    """Why a photo matched by range."""
    facet: FacetKind | None = None


def _names_and_frame_numbers(photo: Photo) -> Iterator[str]:
    """A camera shows DSC04821, _MG4821 and P1004821 alike as frame 4821, and that is what people note."""
    for path in photo.paths:
        yield (name := path.rpartition(os.sep)[2])
        for digits in _FRAME_NUMBER.findall(name):
            yield from (digits, digits[-4:], digits.lstrip("0").zfill(2))


def _folders_and_parents(photo: Photo) -> Iterator[str]:
    for folder in photo.folders:
        while folder:
            yield folder
            folder = folder.rpartition("/")[0]


FIELDS = (
    # Tags have scores, synonyms and kinds, so documents.py and evaluation.py treat them apart.
    Field(
        "tag",
        "tag",
        "a tag or keyword",
        "tag:dog",
        facet=FacetKind("tag", "Tags", lambda photo: [tag.name for tag in photo.tags], exact=False),
    ),
    Field(
        "taken",
        "date",
        periods.HELP,
        "taken:2019-06..2020",
        columns=periods.COLUMNS,
        bounds=periods.taken_bounds,
        reason=periods.taken_reason,
        facet=FacetKind(
            "year",
            "Years",
            lambda photo: [photo.taken[:4] if photo.taken else UNDATED],
            exact=False,
            listing="all",
            typed={UNDATED: "none"},
        ),
    ),
    Field(
        "person",
        "people",
        "someone who is named in it",
        "person:anna",
        values=lambda photo: [person.name for person in photo.people],
        weight=1.0,
        facet=FacetKind("person", "People", lambda photo: [person.name for person in photo.people]),
    ),
    Field(
        "caption",
        "caption",
        "its title, description or creator",
        "caption:regatta",
        values=lambda photo: (photo.metadata.title, photo.metadata.description, photo.metadata.creator),
    ),
    # Read words may be misspelt, and rank apart, so writing/ matches them.
    Field("text", "text", "words that are written in the picture", "text:invoice"),
    Field(
        "name",
        "file name",
        "the file's name",
        "name:img_0042",
        values=_names_and_frame_numbers,
    ),
    Field(
        "place",
        "place",
        "the district, town, region or country",
        "place:paris",
        values=places.place_phrases,
        spelling=places.spelt_out,
        facet=FacetKind("place", "Places", places.place_names),
    ),
    Field(
        "area",
        "position",
        areas.HELP,
        "area:48.8,2.2,48.9,2.5",
        columns={
            "latitude": lambda photo: areas.steps(photo.metadata.latitude),
            "longitude": lambda photo: areas.steps(photo.metadata.longitude),
        },
        bounds=areas.area_bounds,
        reason=lambda photo: "in the area",
    ),
    Field(
        "folder",
        "folder",
        "a folder that it is in",
        "folder:trips",
        values=lambda photo: photo.folders,
        weight=0.8,
        facet=FacetKind("folder", "Folders", _folders_and_parents, listing="narrowing"),
    ),
    Field(
        "camera",
        "camera",
        "the camera",
        "camera:nikon",
        values=lambda photo: [photo.metadata.camera],
        weight=0.8,
        facet=FacetKind("camera", "Cameras", lambda photo: [photo.metadata.camera]),
    ),
    Field(
        "rating",
        "rating",
        choices.RATING_HELP,
        "rating:4..",
        columns={"rating": lambda photo: photo.rating or 0},
        bounds=choices.rating_bounds,
        reason=choices.rating_reason,
        facet=FacetKind("rating", "Ratings", lambda photo: [str(photo.rating or "")], False, "all"),
    ),
    Field(
        "type",
        "type",
        choices.TYPE_HELP,
        "type:screenshot",
        columns={
            "video": lambda photo: photo.kind == "video",
            "raw": lambda photo: photo.metadata.raw,
            "screenshot": lambda photo: photo.metadata.screenshot,
        },
        bounds=choices.type_bounds,
        reason=lambda photo: f"a {choices.types_of(photo)[-1].replace('raw', 'RAW file')}",
        facet=FacetKind("type", "Types", choices.types_of, exact=False, listing="narrowing"),
    ),
    Field(
        "stack",
        "stack",
        stacks.STACK_HELP,
        "stack:open",
        columns=stacks.COLUMNS,
        bounds=stacks.stack_bounds,
        reason=lambda photo: "",
    ),
)
TYPED_FIELDS = {each.name: each for each in FIELDS if each.help}
FACETS = {each.facet.name: (each.name, each.facet) for each in FIELDS if each.facet}
"""By kind of facet: the field that narrows by it, and the kind."""
