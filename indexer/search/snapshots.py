"""Which hits a page stood for, in a few characters, so that its "All" never means more than those."""

import zlib

import numpy as np

from annotate.arrays import Array
from annotate.errors import SightwordsError


def snapshot_of(ids: Array) -> str:
    """The greatest of these ascending ids, and a checksum of them all."""
    return f"{ids[-1]}-{zlib.crc32(ids.astype(np.int64).tobytes()):x}" if len(ids) else ""


def as_they_were(ids: Array, snapshot: str) -> Array:
    """A query's hits, in their order, less the photos that were indexed since: those have greater ids."""
    greatest = snapshot.partition("-")[0][:10]
    earlier: Array = ids[ids <= (int(greatest) if greatest.isdecimal() else 0)]
    if snapshot_of(np.sort(earlier)) != snapshot:
        raise SightwordsError("The results have changed since this page was shown. Reload it to see them.")
    return earlier
