"""Keeps verdicts between runs, since reaching them means decoding whole pictures."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from indexer.files.replacing import replacing
from indexer.records import Photo
from indexer.search.duplicates.records import SamePicture

METHOD = 3
"""Raise it when the same files may get another verdict."""


def key_of(look_alikes: Iterable[Photo]) -> str:
    photos = sorted(
        (photo.id, photo.content, photo.metadata.orientation, photo.text) for photo in look_alikes
    )
    return hashlib.sha256(str((METHOD, photos)).encode()).hexdigest()[:32]


def read_verdicts(path: Path) -> dict[str, list[SamePicture]]:
    """Empty for a file that is missing or damaged."""
    with suppress(OSError, ValueError):
        checksum, text = path.read_bytes().split(b"\n", 1)
        if checksum == _checksum(text):
            return {
                key: [SamePicture(*one) for one in verdicts] for key, verdicts in json.loads(text).items()
            }
    return {}


def write_verdicts(path: Path, verdicts: Mapping[str, list[SamePicture]]) -> None:
    text = json.dumps(verdicts).encode()
    with suppress(OSError), replacing(path, durable=False) as draft:  # a full disk only costs time
        draft.write_bytes(_checksum(text) + b"\n" + text)


def _checksum(text: bytes) -> bytes:
    return hashlib.sha256(text).hexdigest().encode()
