"""Reads the JSON file that Google Takeout puts beside a photo."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from indexer.files.metadata import fields
from indexer.files.metadata.record import Metadata, Statement


def read_takeout(data: bytes) -> Statement:
    """Its "title" is only the file's name. JSON from any other program says nothing."""
    try:
        document = json.loads(data, strict=False)
    except (ValueError, RecursionError):
        return Statement()
    if not isinstance(document, dict) or "photoTakenTime" not in document:
        return Statement()
    positions = (
        fields.position(*(fields.degrees(_at(document, key, axis)) for axis in ("latitude", "longitude")))
        for key in ("geoData", "geoDataExif")
    )
    latitude, longitude = next((found for found in positions if found[0] is not None), (None, None))
    people = document.get("people")
    said = Metadata(
        latitude=latitude,
        longitude=longitude,
        description=fields.caption(document.get("description")),
        keywords=fields.keywords(_at(one, "name") for one in (people if isinstance(people, list) else ())),
    )
    return Statement(said, created=_local_time(_at(document, "photoTakenTime", "timestamp")))


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _local_time(timestamp: Any) -> str | None:
    """Takeout gives no zone, and this computer's is the best guess at its owner's."""
    try:
        seconds = int(timestamp)
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
        # Windows knows no local time before 1970.
        return fields.date((moment.astimezone() if seconds > 0 else moment).isoformat())
    except (TypeError, ValueError, OverflowError, OSError):
        return None
