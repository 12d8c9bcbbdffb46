"""Reads the JSON file that Google Takeout puts beside a photo."""

import json
import re
from pathlib import PurePath
from typing import Any

from indexer.files.metadata import captions, fields
from indexer.files.metadata.statement import Mention, Statement
from indexer.metadata import Metadata

PRIVATE_FLAGS = ("inLockedFolder", "trashed")
"""An archived photo is not among them: Google Photos still finds it in a search."""
PRIVATE_FOLDERS = re.compile(
    r"(.*/)?(locked folder|recently deleted|google [fp]h?otos?/"
    r"(trash|bin|papierkorb|corbeille|papelera|cestino|prullenbak|lixeira|kosz|корзина|ゴミ箱"
    r"|gesperrter ordner|dossier verrouillé|carpeta (bloqueada|privada)))",
    re.IGNORECASE | re.DOTALL,
)
UPLOAD_SECONDS = 2  # Google stamps a photo that it cannot date with the moment of its upload
MAX_SECONDS = 10**11


def read_takeout(data: bytes) -> Statement:
    """Its "title" is only the file's name. JSON from any other program says nothing."""
    text = fields.CONTROLS.sub("", fields.decoded_document(data))
    # Read from the text, so that a file which is cut short or damaged still keeps its photo hidden.
    private = any(re.search(rf'(?<!\\)"{flag}"\s*:\s*"?true', text) for flag in PRIVATE_FLAGS)
    try:
        document, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        document = {}
    if "photoTakenTime" not in document:
        return Statement(Metadata(private=private))
    positions = (
        fields.position(*(fields.degrees(_at(document, key, axis)) for axis in ("latitude", "longitude")))
        for key in ("geoData", "geoDataExif")
    )
    latitude, longitude = next((found for found in positions if found[0] is not None), (None, None))
    people = document.get("people")
    names = fields.keywords(_at(one, "name") for one in (people if isinstance(people, list) else ()))
    said = Metadata(
        latitude=latitude,
        longitude=longitude,
        description=captions.caption(document.get("description")),
        keywords=names,
        rating=5 if document.get("favorited") is True else None,
        private=private,
    )
    taken, uploaded = _seconds(document, "photoTakenTime"), _seconds(document, "creationTime")
    return Statement(
        said,
        instant=taken,
        is_upload_time=bool(taken and uploaded and abs(taken - uploaded) <= UPLOAD_SECONDS),
        mentions=tuple(map(Mention, names)),
    )


def is_in_private_folder(path: PurePath) -> bool:
    """Google's and Apple's exports also show it by the folder, which holds where the JSON is missing."""
    return bool(PRIVATE_FOLDERS.fullmatch(" ".join(path.parent.as_posix().split())))


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _seconds(document: Any, key: str) -> int | None:
    try:
        seconds = int(_at(document, key, "timestamp"))
    except (TypeError, ValueError, OverflowError):
        return None
    return seconds if abs(seconds) < MAX_SECONDS and seconds not in (0, -1) else None
