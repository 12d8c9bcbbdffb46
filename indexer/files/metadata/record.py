"""What a photo's file and sidecars say about it."""

import json
from dataclasses import dataclass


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

    def to_json(self) -> str:
        known = {name: value for name, value in vars(self).items() if value != getattr(Metadata, name)}
        return json.dumps(known, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Metadata":
        fields = json.loads(text)
        return cls(**{**fields, "keywords": tuple(fields.get("keywords", ()))})


@dataclass(frozen=True)
class Statement:
    """What one block of a file, or one sidecar, says."""

    said: Metadata = Metadata()
    created: str | None = None
    """When the file was made. For a scan that is not when the photo was taken, so it counts last."""
