"""Array types, common steps, and the two ways to store arrays. Reading either never runs code."""

import io
import json
import math
import struct
import zlib
from collections.abc import Mapping
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from annotate.errors import SightwordsError

Array = NDArray[Any]
Pixels = NDArray[np.uint8]
"""An upright sRGB picture, (height, width, 3)."""

ARCHIVE_FORMAT = 2
"""A reader of format 1 would take any codebook's words for those of the first image-text model."""
MAX_UNPACKED_BYTES = 2 * 2**30  # zeros compress a thousandfold, so a small file could fill the memory


def unit_rows(vectors: Array) -> Array:
    """Scale along the last axis to length 1, as float32. Zero vectors stay zero."""
    floats = np.asarray(vectors, np.float32)
    scaled: Array = floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), 1e-12)
    return scaled


def pack(*arrays: Array) -> bytes:
    """A few small arrays as one record, with a dozen bytes of overhead each where `.npz` has hundreds."""
    stream, pieces = zlib.compressobj(), list[bytes]()
    for array in arrays:
        header = struct.pack(f"<3sB{array.ndim}I", array.dtype.str.encode(), array.ndim, *array.shape)
        # In a block of its own, each array gets a code that suits its bytes.
        pieces += stream.compress(header + array.tobytes()), stream.flush(zlib.Z_BLOCK)
    return b"".join([*pieces, stream.flush()])


def unpack(record: bytes) -> list[Array]:
    data, offset, arrays = zlib.decompress(record), 0, []
    while offset < len(data):
        dtype, ndim = struct.unpack_from("<3sB", data, offset)
        shape = struct.unpack_from(f"<{ndim}I", data, offset + 4)
        offset += 4 + 4 * ndim
        arrays.append(np.frombuffer(data, dtype.decode(), math.prod(shape), offset).reshape(shape))
        offset += arrays[-1].nbytes
    return arrays


def write_archive(what: str, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> bytes:
    """An `.npz` file of named arrays and a JSON header. `what` says what it is, such as "model"."""
    text = json.dumps({**header, "what": what, "format": ARCHIVE_FORMAT})
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays)
    return buffer.getvalue()


def read_archive(what: str, data: bytes) -> tuple[dict[str, Any], dict[str, Array]]:
    try:
        if sum(member.file_size for member in ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise SightwordsError(f"This {what} unpacks past the limit of {MAX_UNPACKED_BYTES >> 20} MiB.")
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
        found, version = header["what"], int(header["format"])
    except SightwordsError:
        raise
    except Exception as error:  # zipfile and NumPy raise every type, even NotImplementedError, on damage
        raise SightwordsError(f"This is not a Sightwords {what}, or it is damaged.") from error
    if found != what:
        raise SightwordsError(f"This is a {found}, not a {what}.")
    if version > ARCHIVE_FORMAT:
        raise SightwordsError(f"This {what} was made by a newer Sightwords. Upgrade to use it.")
    return header, arrays


def highest(scores: Array, count: int) -> Array:
    """The places of the highest scores, highest first."""
    top = np.argpartition(scores, -count)[-count:] if 0 < count < len(scores) else np.arange(len(scores))
    ordered: Array = top[np.lexsort((top, -scores[top]))][:count]
    return ordered


def best_rows(scores: Array, starts: Array) -> Array:
    """The place of the highest score in each run. `starts` has where each begins, and then the end."""
    starts = starts.astype(np.intp)
    is_best = scores == np.repeat(np.maximum.reduceat(scores, starts[:-1]), np.diff(starts))
    places = np.flatnonzero(is_best)
    firsts: Array = places[np.searchsorted(places, starts[:-1])]
    return firsts
