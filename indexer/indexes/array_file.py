"""Files of named arrays that are written once, whole or not at all, and read by mapping them."""

import json
import math
import mmap
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from annotate.arrays import Array
from indexer.files.replacing import replacing

MAGIC = b"SWARRAY1"
PREFIX = struct.Struct("<8sII")
"""The magic, then the length and checksum of a JSON table of the arrays."""
ALIGNMENT = 64
CHECKED_ON_OPENING = 4 << 20
"""Larger arrays are checked on request alone, so that opening takes no time."""


class DamagedFileError(Exception):
    pass


def _aligned(offset: int) -> int:
    return -(-offset // ALIGNMENT) * ALIGNMENT


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    rows = [[name, array.dtype.str, array.shape, zlib.crc32(array.data)] for name, array in arrays.items()]
    table = json.dumps(rows).encode()
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(PREFIX.pack(MAGIC, len(table), zlib.crc32(table)) + table)
        for array in arrays.values():
            file.write(bytes(_aligned(file.tell()) - file.tell()))
            file.write(array.data)


def map_arrays(path: Path, thorough: bool = False) -> dict[str, Array]:
    try:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        magic, length, checksum = PREFIX.unpack_from(data)
        offset = PREFIX.size + length
        if magic != MAGIC or zlib.crc32(data[PREFIX.size : offset]) != checksum:
            raise DamagedFileError(path)
        arrays = {}
        for name, dtype, shape, checksum in json.loads(data[PREFIX.size : offset]):
            array = np.frombuffer(data, dtype, math.prod(shape), _aligned(offset))
            if (thorough or array.nbytes <= CHECKED_ON_OPENING) and zlib.crc32(array.data) != checksum:
                raise DamagedFileError(path)
            arrays[name] = array.reshape(shape)
            offset = _aligned(offset) + array.nbytes
    except (ValueError, struct.error) as error:
        raise DamagedFileError(path) from error
    return arrays
