"""What a photo's file and sidecars say about it."""

import json
from dataclasses import dataclass

from annotate.tag import Source, Tag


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
    orientation: int | None = None
    """EXIF's code, where a sidecar turns the photo otherwise than its file does. `decode` takes it."""
    private: bool = False
    """The program that it came from kept it out of sight: locked, hidden or in the bin."""
    exported: tuple[ExportedTag, ...] = ()
    """They are not among `keywords`."""

    def tags_of_other_libraries(self, library_id: str | None) -> list[Tag]:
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
        return cls(**{**fields, "keywords": tuple(fields.get("keywords", ()))})


@dataclass(frozen=True)
class Statement:
    """What one block of a file, or one sidecar, says."""

    said: Metadata = Metadata()
    created: str | None = None
    """When the file was made. For a scan that is not when the photo was taken, so it counts last."""
