"""A file's content hash, which is what makes it one photo and not another."""

import hashlib
import io
from pathlib import Path

CONTENT_BYTES = 16
WHOLE_FILE_BYTES = 64 * 2**20
"""A larger file is streamed, twice, so that memory stays bounded."""


def content_of(source: Path | bytes) -> bytes:
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        return hashlib.file_digest(file, "sha256").digest()[:CONTENT_BYTES]


def held(path: Path) -> Path | bytes:
    """A small file's bytes, so that what is hashed is what is decoded, and it is read once."""
    return path.read_bytes() if path.stat().st_size <= WHOLE_FILE_BYTES else path
