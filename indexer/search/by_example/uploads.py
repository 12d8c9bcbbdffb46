"""Uploaded examples, kept for a while so that a search's URL survives reloading and paging."""

import re
import secrets
import time
from contextlib import suppress
from pathlib import Path

from annotate.errors import NotFoundError, SightwordsError
from indexer.files.replacing import replacing

KEPT_HOURS = 24
MAX_TOTAL_BYTES = 200_000_000
"""Beyond this the oldest go early."""
LEAST_COUNTED_BYTES = 100_000
"""A smaller upload counts as this large, which bounds their number too."""
KEPT_SIDE = 1536
"""Enough for a box round a third of the picture to be described in full detail."""
KEPT_QUALITY = 92
KEPT_WHOLE_BYTES = 500_000
TOKEN = re.compile(r"[0-9a-f]{32}")


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, data: bytes) -> str:
        """A token that cannot be guessed. What is not a picture is refused here, before it is kept."""
        from indexer.files.decoding import decode
        from indexer.files.thumbnails import encode_jpeg

        whole = len(data) <= KEPT_WHOLE_BYTES
        decoded = decode(data, KEPT_SIDE)
        if not whole or max(decoded.width, decoded.height) > KEPT_SIDE:
            data = encode_jpeg(decoded.pixels, KEPT_QUALITY)
        token = secrets.token_hex(16)
        try:
            self._folder.mkdir(exist_ok=True)
            self.expire(room=len(data))
            with replacing(self._folder / token, durable=False) as draft:
                draft.write_bytes(data)
        except OSError as error:
            raise SightwordsError(
                f"The example cannot be kept in {self._folder}: {error.strerror}."
            ) from error
        return token

    def read(self, token: str) -> bytes:
        if TOKEN.fullmatch(token):
            path = self._folder / token
            with suppress(FileNotFoundError):
                if not _expired(path.stat().st_mtime):
                    return path.read_bytes()
                self.expire()
        raise NotFoundError(
            f"That example has expired: uploads are kept for {KEPT_HOURS} hours. Upload it again."
        )

    def expire(self, room: int = 0) -> None:
        """Delete the uploads that are too old, and the oldest until there is room for so many more bytes."""
        kept = []
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                kept.append((status.st_mtime, status.st_size, path))
        total = max(room, LEAST_COUNTED_BYTES)
        for written, size, path in sorted(kept, reverse=True):
            total += max(size, LEAST_COUNTED_BYTES)
            if total > MAX_TOTAL_BYTES or _expired(written):
                with suppress(OSError):  # another process has it open, or has just deleted it
                    path.unlink()


def _expired(written: float) -> bool:
    return time.time() - written > KEPT_HOURS * 3600
