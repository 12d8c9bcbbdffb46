"""What a photo's file and sidecars say about it."""

import json
from dataclasses import dataclass
from typing import Literal

from annotate.tag import Box, Source, Tag

DatePrecision = Literal["year", "month", "day", "second"]
DateSource = Literal[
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


@dataclass(frozen=True)
class Person:
    name: str
    box: Box | None = None
    """Around the face."""


@dataclass(frozen=True)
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


@dataclass(frozen=True)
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
    motion: bool = False
    """A clip follows the picture in its file, as in Google's and Samsung's motion photos."""
    exported: tuple[ExportedTag, ...] = ()
    """They are not among `keywords`."""

    @property
    def place(self) -> tuple[str, ...]:
        """The known links, from the district to the country. Berlin, which is a region too, stands once."""
        return tuple(dict.fromkeys(filter(None, (self.district, self.town, self.region, self.country))))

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
        if people := fields.get("people"):
            fields["people"] = tuple(Person(one["name"], one["box"] and tuple(one["box"])) for one in people)
        return cls(**fields)
