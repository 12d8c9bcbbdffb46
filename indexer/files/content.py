"""A file's content hash, which is what makes it one photo and not another."""

import hashlib
import io
import os
from pathlib import Path
from typing import IO

CONTENT_BYTES = 16
WHOLE_FILE_BYTES = 64 * 2**20
"""A larger file is streamed, twice, so that memory stays bounded."""
CHUNK_BYTES = 2**20
END_BYTES = 2**16


def content_of(source: Path | bytes) -> bytes:
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        return hashlib.file_digest(file, "sha256").digest()[:CONTENT_BYTES]


def ends_of(path: Path) -> bytes:
    """The hash of a file's size, start and end. Files that share it are very likely copies."""
    with path.open("rb") as file:
        start, size = file.read(END_BYTES), file.seek(0, os.SEEK_END)
        file.seek(max(0, size - END_BYTES))
        return content_of(b"%d " % size + start + file.read())


def held(path: Path) -> Path | bytes:
    """A small file's bytes, so that what is hashed is what is decoded, and it is read once."""
    return path.read_bytes() if path.stat().st_size <= WHOLE_FILE_BYTES else path


class HashingReader:
    """A file that is hashed as a decoder reads through it, so that a long video is read only once."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._hash, self._hashed = file, hashlib.sha256(), 0
        self.seek, self.tell = file.seek, file.tell
        self.follows = False
        """Whether to hash what the decoder steps over. Set it once the header, which may be last, is read."""

    def read(self, size: int) -> bytes:
        start = self._file.tell()
        if self.follows and start > self._hashed:
            self._hash_up_to(start)
            self._file.seek(start)
        data = self._file.read(size)
        if start <= self._hashed < start + len(data):
            self._hash.update(memoryview(data)[self._hashed - start :])
            self._hashed = start + len(data)
        return data

    def content(self) -> bytes:
        self._hash_up_to(self._file.seek(0, os.SEEK_END))
        return self._hash.digest()[:CONTENT_BYTES]

    def _hash_up_to(self, end: int) -> None:
        self._file.seek(self._hashed)
        while chunk := self._file.read(min(CHUNK_BYTES, end - self._hashed)):
            self._hash.update(chunk)
            self._hashed += len(chunk)
