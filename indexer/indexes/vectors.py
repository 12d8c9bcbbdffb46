"""The vector index: a row for each part of a photo, and how many photos use each visual word.

A photo scores as its best part.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import faiss
import numpy as np

from annotate.arrays import Array, highest, pack, unit_rows, unpack
from annotate.description import quantise_direction
from indexer.indexes.dot_products import dot_products
from indexer.indexes.segments import Generation, Segment
from indexer.indexes.windows import best_windows, build_windows

APPROXIMATE_FROM = 200_000
"""Fewer allowed photos than this are all compared, which takes under 5 ms."""
USES_SKETCHES = tuple(map(int, faiss.__version__.split(".")[:2])) >= (1, 16)
"""An older faiss, which Macs get, cannot search a sketch with a filter. All photos are then compared."""
SKETCHED_FROM = 1 << 14
"""Photos in a segment. A smaller one is always compared in full."""
OVERSAMPLING = 2
"""An approximate search asks each segment for this many times the photos that are wanted in all."""
LEAST_CANDIDATES = 400
"""And for no fewer than this. Among a million photos, 40 found 0.84 of the nearest 20, and 400 found 0.99."""
REFINED = 256
"""The scan rounds the query to whole numbers, which moves a cosine by 0.001. The best are scored again."""
WORD_RANGE = 1 << 16
CHUNK = 2048
SHARED_FROM = 50_000
"""Photos. The segments of a larger library are scanned on several cores."""
OFFSET = np.uint8(128)
"""faiss keeps a signed byte as its value plus this."""

_scanning = ThreadPoolExecutor(min(os.cpu_count() or 1, 4), "scan")


def build_vectors(
    records: Iterable[bytes],
    vectors: Callable[[bytes], Array],
    words: Callable[[bytes], Array] | None,
    windows: Callable[[bytes], Array] | None = None,
) -> dict[str, Array]:
    """`vectors` gives a record's parts as int8 rows, `words` its visual words, and `windows` their codes."""
    parts, window_codes, users = [], [], np.zeros(WORD_RANGE, np.uint32)
    for record in records:
        parts.append(vectors(record).copy())  # a view would keep the whole record in memory
        if words:
            users[words(record).ravel()] += 1  # once for each word, however often it is listed
        if windows:
            window_codes.append(windows(record).copy())
    signed = np.concatenate(parts) if parts else np.zeros((0, 0), np.int8)
    lengths = np.sqrt(np.einsum("ij,ij->i", signed, signed, dtype=np.float32))
    arrays: dict[str, Array] = {
        "codes": signed.view(np.uint8) ^ OFFSET,
        "scales": 1 / np.maximum(lengths, 1),
        "users": np.frombuffer(pack(users), np.uint8),
        **build_windows(window_codes),
    }
    if any(len(each) != 1 for each in parts):
        arrays["starts"] = np.cumsum([0, *map(len, parts)], dtype=np.uint32)
    elif USES_SKETCHES and len(parts) >= SKETCHED_FROM:
        arrays["sketch"] = _sketch(arrays["codes"])
    return arrays


def _part_rows(segment: Segment, rows: Array) -> tuple[Array, Array]:
    """The rows of these photos' parts, and for each the place of its photo among them."""
    if (starts := segment.arrays.get("starts")) is None:
        return rows, np.arange(len(rows))
    first = starts[rows].astype(np.intp)
    counts = starts[rows.astype(np.intp) + 1] - first
    owners = np.repeat(np.arange(len(rows)), counts)
    return np.arange(len(owners)) + (first - np.cumsum(counts) + counts)[owners], owners


def _best_of_each(scores: Array, owners: Array, count: int) -> Array:
    """-1 for a photo without parts."""
    best = np.full(count, -1, np.float32)
    np.maximum.at(best, owners, scores)
    return best


def _decoded(codes: Array) -> Array:
    return unit_rows((codes ^ OFFSET).view(np.int8))


def _sketch(codes: Array) -> Array:
    """A faiss index of one bit a dimension (RaBitQ), which needs no training but the mean."""
    index = faiss.IndexRaBitQFastScan(codes.shape[1], faiss.METRIC_L2)
    index.train(_decoded(codes[:: -(-len(codes) // CHUNK)]))
    for start in range(0, len(codes), CHUNK):
        index.add(_decoded(codes[start : start + CHUNK]))
    return np.asarray(faiss.serialize_index(index))


class VectorIndex:
    def __init__(self, generation: Generation) -> None:
        self._generation = generation
        self._segments = generation.segments
        self._dimensions = max((segment.arrays["codes"].shape[1] for segment in self._segments), default=0)

    @cached_property
    def idf(self) -> Array:
        """The inverse document frequency of each word."""
        users = np.zeros(WORD_RANGE, np.float32)
        for segment in self._segments:
            users += unpack(segment.arrays["users"].tobytes())[0]
        weights: Array = np.log((2 + sum(len(segment.ids) for segment in self._segments)) / (1 + users))
        return weights

    @cached_property
    def _sketches(self) -> dict[int, faiss.Index]:
        stored = {number: segment.arrays.get("sketch") for number, segment in enumerate(self._segments)}
        return {number: faiss.deserialize_index(data) for number, data in stored.items() if data is not None}

    def _parts(self, photo_ids: Array) -> tuple[Array, Array]:
        """The parts of these photos as unit rows, and for each the place of its photo in the list."""
        found, owners = [np.zeros((0, self._dimensions), np.float32)], [np.zeros(0, np.intp)]
        for number, places, rows in self._generation.locate(photo_ids):
            part_rows, own = _part_rows(self._segments[number], rows)
            found.append(_decoded(self._segments[number].arrays["codes"][part_rows]))
            owners.append(places[own])
        return np.concatenate(found), np.concatenate(owners)

    def vectors(self, photo_ids: Iterable[int]) -> Array:
        """A unit row for each photo, the mean of its parts; zeros for one that has not been described."""
        ids = np.fromiter(photo_ids, np.intp)
        parts, owners = self._parts(ids)
        found = np.zeros((len(ids), self._dimensions), np.float32)
        if len(np.unique(owners)) == len(owners):
            found[owners] = parts
            return found
        np.add.at(found, owners, parts)
        return unit_rows(found)

    def cosines(self, vector: Array, photo_ids: Array) -> Array:
        """Of each photo's best part, exactly."""
        parts, owners = self._parts(photo_ids)
        return _best_of_each(parts @ vector, owners, len(photo_ids))

    def best_windows(self, table: Array, photo_ids: Array) -> tuple[Array, Array]:
        """Of each photo's windows, the highest sum in a `WindowCoder.table`, and that window's code."""
        return best_windows(self._generation, table, photo_ids)

    def similarities(self, vector: Array, allowed: Array) -> Array:
        """The cosine of each photo's best part with a unit vector, by photo id; -1 where not allowed."""
        vector = np.asarray(vector, np.float32)
        if not len(allowed):
            return np.zeros(0, np.float32)
        scores = np.full(max(len(allowed), self._generation.size), -1, np.float32)

        def scan(part: tuple[int, Array]) -> None:
            number, rows = part[0], np.flatnonzero(part[1])
            scores[self._segments[number].ids[rows]] = self._scan(number, rows, vector)

        parts = self._generation.wanted(allowed)
        list((_scanning.map if len(scores) >= SHARED_FROM else map)(scan, parts))
        # A sample sets the level, since partitioning every score would take as long as the scan.
        step = max(1, len(scores) // (16 * REFINED))
        top = np.flatnonzero(scores > np.sort(scores[::step])[-REFINED - 1 :][0] - np.float32(1e-6))
        top = top[highest(scores[top], REFINED)]
        if len(top := top[scores[top] > -1]):
            scores[top] = self.cosines(vector, top)
        return scores[: len(allowed)]

    def nearest(self, vector: Array, allowed: Array, count: int) -> Array:
        """The ids of the most similar allowed photos, nearest first."""
        sketches = self._sketches if USES_SKETCHES and np.count_nonzero(allowed) >= APPROXIMATE_FROM else {}
        ids, scores = [np.zeros(0, np.uint32)], [np.zeros(0, np.float32)]
        candidates = max(OVERSAMPLING * count, LEAST_CANDIDATES)
        for number, wanted in self._generation.wanted(allowed):
            rows = np.flatnonzero(wanted)
            if number in sketches and len(rows) > candidates:
                bits = np.packbits(wanted, bitorder="little")
                among = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits))  # type: ignore[call-arg, arg-type]
                rows = sketches[number].search(vector[None], candidates, params=among)[1][0]
                rows = rows[rows >= 0]
            ids.append(self._segments[number].ids[rows])
            scores.append(self._scan(number, rows, vector))
        found = np.concatenate(ids)[highest(np.concatenate(scores), count + REFINED)].astype(np.intp)
        return found[highest(self.cosines(vector, found), count)] if len(found) else found

    def _scan(self, number: int, rows: Array, vector: Array) -> Array:
        """Cosines of some of a segment's photos, in whole-number arithmetic straight from the mapped file."""
        segment, photos = self._segments[number], len(rows)
        codes, scales = segment.arrays["codes"], segment.arrays["scales"]
        rows, owners = _part_rows(segment, rows)
        if len(vector) != codes.shape[1]:
            raise ValueError(f"The index holds vectors of {codes.shape[1]} numbers, not {len(vector)}.")
        few = 4 * len(rows) < len(codes)
        codes = codes[rows] if few else codes
        products = dot_products(codes, quantise_direction(vector).astype(np.float32))
        cosines: Array = (products if few else products[rows]) * scales[rows] * (np.abs(vector).max() / 127)
        return _best_of_each(cosines, owners, photos) if "starts" in segment.arrays else cosines
