"""What a photo's file and sidecars say about it."""

import json
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal

from annotate.records import record
from annotate.tag import Box, Source, Tag

DatePrecision = Literal["year", "month", "day", "second"]
DateSource = Literal[
    "user",
    "sidecar",
    "google-photos",
    "exif",
    "xmp",
    "iptc",
    "file-name",
    "created",
    "gps",
    "video",
    "folder-name",
    "modified",
]
"""The surest first. "user" is a date that a person entered in Sightwords."""
Detail = Literal["taken", "place", "caption", "rating"]
"""What a person can correct of a photo's metadata."""

KNOWN_PARTS: dict[DatePrecision, int] = {"year": 1, "month": 2, "day": 3, "second": 6}
EARLIEST_YEAR = 1000  # scans of paintings are dated long before photography
LATEST_YEAR = 9998
EPOCH = datetime(1970, 1, 1)
_SECOND = timedelta(seconds=1)
CHAIN = ("district", "town", "region", "country")
DETAIL_FIELDS: dict[Detail, tuple[str, ...]] = {
    "taken": ("taken", "taken_source", "taken_precision"),
    "place": ("latitude", "longitude", *CHAIN, "other_places"),
    "caption": ("description",),
    "rating": ("rating",),
}
"""The fields of one detail only make sense together, so they always come from one source."""
EXPORTED_FIELDS = (*(name for names in DETAIL_FIELDS.values() for name in names), "people")


def seconds_of(moment: datetime) -> int:
    """Since 1970, on the clock of the place where the photo was taken."""
    return (moment.replace(tzinfo=None) - EPOCH) // _SECOND


@record
class Person:
    name: str
    box: Box | None = None
    """Around the face."""


@record
class ExportedTag:
    """A tag as `export --xmp` wrote it to a sidecar."""

    name: str
    score: float
    source: Source
    library: str
    """The id of the library that wrote it. Empty for a copy of another program's keyword."""

    @property
    def is_guess(self) -> bool:
        return self.source not in ("user", "file")


@record
class Metadata:
    taken: str | None = None
    """ISO 8601 to the second, as the clock showed where the photo was taken."""
    camera: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    town: str | None = None
    country: str | None = None
    title: str | None = None
    description: str | None = None
    creator: str | None = None
    rights: str | None = None
    keywords: tuple[str, ...] = ()
    taken_source: DateSource | None = None
    taken_precision: DatePrecision | None = None
    """How much of `taken` is known. The rest of it is the start of that year, month or day."""
    district: str | None = None
    region: str | None = None
    """A state, province or the like."""
    other_places: tuple[str, ...] = ()
    """Places that the file names, or that hold the position, beside the four of the chain."""
    people: tuple[Person, ...] = ()
    rating: int | None = None
    """From 1 to 5 stars."""
    screenshot: bool = False
    raw: bool = False
    orientation: int | None = None
    """EXIF's code, where a sidecar turns the photo otherwise than its file does. `decode` takes it."""
    private: bool = False
    """The program that it came from kept it out of sight: locked, hidden or in the bin."""
    live_id: str | None = None
    """What Apple's cameras write into both the still and the clip of a Live Photo."""
    burst_id: str | None = None
    """What a camera writes into each frame of one burst."""
    motion: bool = False
    """A clip follows the picture in its file, as in Google's and Samsung's motion photos."""
    exported: tuple[ExportedTag, ...] = ()
    """They are not among `keywords`."""
    unexported: tuple[tuple[str, str], ...] = ()
    """For each library that wrote details or names to a sidecar: its id, and the JSON of how they were."""

    @property
    def place(self) -> tuple[str, ...]:
        """The known links, from the district to the country. Berlin, which is a region too, stands once."""
        return tuple(dict.fromkeys(filter(None, (self.district, self.town, self.region, self.country))))

    def taken_as_known(self) -> str | None:
        """ISO 8601 without the parts that are not known: 1985, 1985-06 or 1985-06-30."""
        return self.taken and self.taken[: 1 + 3 * KNOWN_PARTS[self.taken_precision or "second"]]

    def without_export_of(self, library_id: str) -> "Metadata":
        """A library knows best whether what it exported still holds, so it does not read that back."""
        if not self.unexported or (text := dict(self.unexported).get(library_id)) is None:
            return self
        earlier = Metadata.from_json(text)
        return replace(self, **{name: getattr(earlier, name) for name in EXPORTED_FIELDS})

    def tags_of_other_libraries(self, library_id: str) -> list[Tag]:
        """The library that exported a tag knows best whether it still holds, so it does not read it back."""
        return [
            Tag(tag.name, tag.score, tag.source if tag.is_guess else "file")
            for tag in self.exported
            if tag.library != library_id
        ]

    def to_json(self) -> str:
        known = {name: value for name, value in vars(self).items() if value != getattr(Metadata, name)}
        return json.dumps(known, ensure_ascii=False, separators=(",", ":"), default=vars)

    @classmethod
    def from_json(cls, text: str) -> "Metadata":
        fields = json.loads(text)
        if exported := fields.get("exported"):
            fields["exported"] = tuple(ExportedTag(**one) for one in exported)
        for name in fields.keys() & {"keywords", "other_places"}:
            fields[name] = tuple(fields[name])
        if unexported := fields.get("unexported"):
            fields["unexported"] = tuple(map(tuple, unexported))
        if people := fields.get("people"):
            fields["people"] = tuple(Person(one["name"], one["box"] and tuple(one["box"])) for one in people)
        return cls(**fields)
