"""Writes a file so that a reader, or a crash, finds the old one or the new one and never a part."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yields the draft to write. `durable` waits for the disk, which derived files can do without."""
    draft = path.with_name(f".{os.urandom(6).hex()}.part")  # hidden, so no scan sees it
    try:
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        with suppress(OSError):  # there is no old file, or the drive knows no permissions
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
