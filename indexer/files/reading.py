"""Opens a file for a decoder, and tells a damaged file from a machine that failed to read it."""

import errno
import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from annotate.errors import SightwordsError
from indexer.files.containers.blocks import Size
from indexer.files.formats import MAX_FILE_BYTES, MAX_PIXELS, MAX_WHOLE_PIXELS, too_many_pixels
from indexer.files.signatures import HEAD_BYTES, container_of, is_picture

Source = Path | bytes

OUT_OF_MEMORY = re.compile(r"out of memory|cannot allocate|bad_alloc|[iu]nsufficient ?memory", re.IGNORECASE)
DECODER_BYTES = 128 * 2**20  # for a decoder's code, threads and buffers, whatever the picture
BYTES_PER_PIXEL = 16  # the most that a decoder holds: its own planes, its result, and Pillow's copy


class DeliveryError(SightwordsError, OSError):
    """The disk or share did not deliver the file, which may well be sound."""

    def __str__(self) -> str:
        return f"The file cannot be read: {self.strerror}."


class ShortOfMemoryError(SightwordsError, MemoryError):
    """The file may well be sound."""

    def __str__(self) -> str:
        return "There is not enough memory to decode this image."


class _WatchedFile(io.RawIOBase):
    """Remembers a read that failed. Decoders swallow the error, or report it as damage.

    It gives out no file descriptor, so that no library reads past it.
    """

    def __init__(self, file: IO[bytes], length: int) -> None:
        self._file, self._length = file, length
        self.failure: OSError | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        try:
            data = self._file.read(size)
            if (size < 0 or (size and not data)) and self._file.tell() < self._length:
                raise OSError(errno.EIO, "It ended before its stated size")
        except OSError as error:
            self.failure = error
            raise
        return data

    def readall(self) -> bytes:
        return self.read()

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def reading(source: Source) -> Iterator[IO[bytes]]:
    """Open read-only. Whatever a decoder raises leaves as a `SightwordsError`."""
    try:
        with opened(source) as file:
            size = file.seek(0, os.SEEK_END)
            if size == 0:
                raise SightwordsError("The file is empty.")
            if size > MAX_FILE_BYTES:
                raise SightwordsError(f"The file is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB.")
            file.seek(0)
            yield file
    except SightwordsError:
        raise
    except Image.DecompressionBombError as error:
        raise too_many_pixels(MAX_PIXELS) from error
    except MemoryError as error:
        raise ShortOfMemoryError from error
    except UnidentifiedImageError as error:
        raise SightwordsError("The image's header is damaged, or of a kind that cannot be read.") from error
    except Exception as error:  # decoders raise every type, from SyntaxError to ZeroDivisionError
        raise SightwordsError(f"The image is damaged: {' '.join(str(error).split())}") from error


def is_video(source: Source, by_name: bool = False) -> bool:
    """By its content. The name decides only for what is neither a picture nor a video."""
    with opened(source) as file:
        head = file.read(HEAD_BYTES)
    return container_of(head) is not None or (by_name and not is_picture(head))


@contextmanager
def suspecting_memory(size: Size | None = None) -> Iterator[None]:
    """Turns a decoder's failure into a `MemoryError` if there is no room for a picture of this size.

    libjpeg, libwebp, libheif and the loader of their code all report want of memory as something else.
    """
    try:
        yield
    except (MemoryError, Image.DecompressionBombError):
        raise
    except Exception as error:
        cause = error.__cause__ if isinstance(error, SightwordsError) else error
        if cause is None:  # refused for a reason of our own, such as a limit
            raise
        if OUT_OF_MEMORY.search(f"{cause!r} {cause}"):
            raise MemoryError from error
        pixels = min(size[0] * size[1], MAX_WHOLE_PIXELS) if size else 0
        require_memory(DECODER_BYTES + BYTES_PER_PIXEL * pixels)
        raise


def require_memory(length: int) -> None:
    """Raises a `MemoryError` unless this many bytes can be had. They are never touched, so it is cheap."""
    np.empty(length, np.uint8)


@contextmanager
def ignoring_damage() -> Iterator[None]:
    """Passes over a file that is damaged, and not over one that may be read at the next attempt."""
    try:
        yield
    except (DeliveryError, ShortOfMemoryError):
        raise
    except SightwordsError:
        pass


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    """A read that failed leaves as a `DeliveryError`, whatever the decoder made of it."""
    if isinstance(source, bytes):
        yield io.BytesIO(source)
        return
    try:
        status = source.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a named pipe would wait for ever
            raise SightwordsError("This is not a regular file.")
        file = source.open("rb", buffering=0)
    except OSError as error:
        raise DeliveryError(error.errno, error.strerror) from error
    watched = _WatchedFile(file, status.st_size)
    try:
        with file:
            yield io.BufferedReader(watched)
    finally:
        if watched.failure is not None:
            raise DeliveryError(watched.failure.errno, watched.failure.strerror) from watched.failure
