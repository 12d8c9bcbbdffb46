"""How the details and names that Sightwords wrote to a sidecar are told from those of other programs.

A list of its own in the sidecar has one JSON object for each value that was set or name that was added.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

RECORD = "sightwords:Entered"
NAMES = "Iptc4xmpExt:PersonInImage"
PROPERTIES = (
    *("xmp:Rating", "dc:description", "exif:DateTimeOriginal", "photoshop:DateCreated"),
    *("exif:GPSLatitude", "exif:GPSLatitudeRef", "exif:GPSLongitude", "exif:GPSLongitudeRef"),
    *("Iptc4xmpCore:Location", "photoshop:City", "photoshop:State", "photoshop:Country"),
    *("Iptc4xmpCore:CountryCode", "tiff:ImageDescription", "acdsee:notes"),
)


@dataclass(frozen=True)
class WrittenValue:
    library: str
    property: str
    value: str
    earlier: str
    """What it replaced. Either is empty for no value."""


@dataclass(frozen=True)
class WrittenName:
    library: str
    name: str
    listed: bool
    """It was added to `NAMES`."""
    marked: bool
    """It was given a face region."""


def written_in(items: Iterable[str]) -> tuple[list[WrittenValue], list[WrittenName]]:
    """An item that makes no sense is passed over."""
    values, names = [], []
    for item in items:
        with suppress(ValueError, RecursionError):
            match json.loads(item):
                case {
                    "library": str(library),
                    "property": name,
                    "value": str(value),
                    "earlier": str(earlier),
                }:
                    values += [WrittenValue(library, name, value, earlier)] if name in PROPERTIES else []
                case {"library": str(library), "name": str(name), "listed": listed, "marked": marked}:
                    names.append(WrittenName(library, name, bool(listed), bool(marked)))
    return values, names


def record_of(written: Iterable[WrittenValue | WrittenName]) -> list[str]:
    return [json.dumps(vars(each)) for each in written]
