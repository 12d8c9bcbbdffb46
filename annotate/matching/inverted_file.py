"""An inverted file of keypoint words, scored by idf and Hamming embedding with bursts damped.

A burst is one keypoint of the example matching many in one photo, as a window does in a facade.
After Jegou, Douze and Schmid, "On the burstiness of visual elements", 2009.
"""

from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np

from annotate.arrays import Array, pack, unpack
from annotate.matching.keypoints import Keypoints
from annotate.matching.quantiser import WORDS

BLOCK = 32
"""Lists are read in aligned blocks of this many postings: NumPy gathers rows much faster than elements."""
BLOCKS_AT_ONCE = 4096
"""Few enough for the working arrays to stay in the processor's cache."""
PHOTOS_AT_ONCE = 512
MOST_DIFFERING_BITS = 10
"""Of the 32 signature bits in a posting. One unrelated pair in forty is this close."""
CLOSENESS = np.exp(-np.square(np.arange(MOST_DIFFERING_BITS + 1) / 7)).astype(np.float32)
FEW_KEYPOINTS = 100
"""A photo with fewer is scored as if it had this many, or one chance match would put it first."""


def ranges(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Several ranges of integers joined, and for each integer the number of its range."""
    owners = np.repeat(np.arange(len(starts)), counts)
    return np.arange(len(owners)) + (starts - (np.cumsum(counts) - counts))[owners], owners


def build_inverted_file(photos: Iterable[Keypoints]) -> dict[str, Array]:
    """A counting sort by word, a few photos at a time. A posting names its photo by its place here."""
    stream, batches, lengths = iter(photos), [], np.zeros(WORDS, np.int64)
    while batch := list(islice(stream, PHOTOS_AT_ONCE)):
        words = np.concatenate([photo.words for photo in batch])
        halves = np.concatenate([photo.signatures for photo in batch]).astype(np.uint32)
        batches.append((words, halves, [len(photo.words) for photo in batch]))
        lengths += np.bincount(words, minlength=WORDS)
    sizes = np.array([size for _, _, sizes in batches for size in sizes], np.uint16)
    padded = -(-int(lengths.sum()) // BLOCK) * BLOCK
    rows = np.zeros(padded, np.uint16 if len(sizes) <= 1 << 16 else np.uint32)
    signatures = np.zeros(padded, np.uint32)
    free = np.cumsum(lengths) - lengths
    for number, (words, halves, counts) in enumerate(batches):
        order, added = np.argsort(words, kind="stable"), np.bincount(words, minlength=WORDS)
        slots = ranges(free, added)[0]
        rows[slots] = np.repeat(number * PHOTOS_AT_ONCE + np.arange(len(counts)), counts)[order]
        signatures[slots] = halves[order]
        free += added
    packed = np.frombuffer(pack(lengths.astype(np.uint32)), np.uint8)
    return {"lengths": packed, "rows": rows, "signatures": signatures, "sizes": sizes}


class InvertedFile:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        (self.lengths,) = unpack(arrays["lengths"].tobytes())
        self._starts = np.cumsum(self.lengths, dtype=np.uint32) - self.lengths
        self._rows, self._blocks = arrays["rows"], arrays["signatures"].reshape(-1, BLOCK)
        self._sizes = arrays["sizes"]

    def scores(self, words: Array, signatures: Array, weights: Array) -> Array:
        """Each photo's sum of weighted matches with the example's words, over the root of its keypoints."""
        starts = self._starts[words].astype(np.intp)
        ends = starts + self.lengths[words]
        blocks, owners = ranges(
            starts // BLOCK, np.where(ends > starts, (ends - 1) // BLOCK + 1 - starts // BLOCK, 0)
        )
        halves = signatures.astype(np.uint32)[owners]
        found, distances = [np.zeros(0, np.intp)], [np.zeros(0, np.uint8)]
        for first in range(0, len(blocks), BLOCKS_AT_ONCE):
            part = slice(first, first + BLOCKS_AT_ONCE)
            differences = self._blocks.take(blocks[part], axis=0)
            differences ^= halves[part, None]
            bits = np.bitwise_count(differences).ravel()
            near = np.flatnonzero(bits <= MOST_DIFFERING_BITS)
            found.append(near + first * BLOCK)
            distances.append(bits[near])
        which, offsets = np.divmod(np.concatenate(found), BLOCK)
        probes, postings = owners[which], blocks[which] * BLOCK + offsets
        listed = (postings >= starts[probes]) & (postings < ends[probes])
        probes, rows = probes[listed], self._rows[postings[listed]]
        strengths = CLOSENESS[np.concatenate(distances)[listed]] * weights[probes]

        # A list is in order of photo, so one probe's matches in one photo, a burst, lie side by side.
        bursts = np.cumsum(np.diff(probes << 32 | rows, prepend=-1) != 0)
        strengths /= np.sqrt(np.bincount(bursts)[bursts])
        totals = np.bincount(rows, strengths, len(self._sizes))[: len(self._sizes)]
        scores: Array = totals / np.sqrt(np.maximum(self._sizes, FEW_KEYPOINTS))
        return scores
