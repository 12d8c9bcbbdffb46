"""The vector index: each photo's embedding, and how many photos use each of the feature set's words."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import faiss
import numpy as np

from annotate.arrays import Array, highest, pack, unit_rows, unpack
from annotate.description import Description, quantise_direction
from indexer.indexes.segments import SEGMENT_PHOTOS, Generation

APPROXIMATE_FROM = 200_000
"""Fewer allowed photos than this are all compared, which takes under 5 ms."""
OVERSAMPLING = 2
"""An approximate search asks each segment for this many times the photos that are wanted in all."""
REFINED = 256
"""The scan rounds the query to whole numbers, which moves a cosine by 0.001. The best are scored again."""
WORD_RANGE = 1 << 16
CHUNK = 2048
OFFSET = np.uint8(128)
"""faiss keeps a signed byte as its value plus this."""


def build_vectors(records: Iterable[bytes], count: int) -> dict[str, Array]:
    codes, users = np.zeros((0, 0), np.uint8), np.zeros(WORD_RANGE, np.uint32)
    scales = np.zeros(count, np.float32)
    for row, record in enumerate(records):
        description = Description.from_bytes(record)
        if not row:
            codes = np.empty((count, len(description.embedding)), np.uint8)
        codes[row] = description.embedding.view(np.uint8) ^ OFFSET
        scales[row] = 1 / max(float(np.linalg.norm(description.embedding)), 1)
        users[description.words.ravel()] += 1  # once for each word, however often it is listed
    arrays: dict[str, Array] = {
        "codes": codes,
        "scales": scales,
        "users": np.frombuffer(pack(users), np.uint8),
    }
    if count >= SEGMENT_PHOTOS:
        arrays["sketch"] = _sketch(codes)
    return arrays


def _decoded(codes: Array) -> Array:
    return unit_rows((codes ^ OFFSET).view(np.int8))


def _sketch(codes: Array) -> Array:
    """A faiss index of one bit a dimension (RaBitQ), which needs no training but the mean."""
    index = faiss.IndexRaBitQFastScan(codes.shape[1], faiss.METRIC_L2)
    index.train(_decoded(codes[:: -(-len(codes) // CHUNK)]))
    for start in range(0, len(codes), CHUNK):
        index.add(_decoded(codes[start : start + CHUNK]))
    return np.asarray(faiss.serialize_index(index))


def dot_products(codes: Array, query: Array) -> Array:
    """Of contiguous (n, d) codes with a float32 (d,) query of whole numbers."""
    quantiser: Any = faiss.ScalarQuantizer(len(query), faiss.ScalarQuantizer.QT_8bit_direct_signed)
    scanner = quantiser.select_InvertedListScanner(faiss.METRIC_INNER_PRODUCT, None, False, None)
    scanner.set_query(faiss.swig_ptr(query))
    products = np.empty(len(codes), np.float32)
    scanner.distances_to_codes(len(codes), faiss.swig_ptr(codes), faiss.swig_ptr(products))
    scanner.__swig_destroy__(scanner)  # faiss leaves that to the caller, and Python does not own it
    return products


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

    def vectors(self, photo_ids: Array) -> Array:
        found = np.zeros((len(photo_ids), self._dimensions), np.float32)
        for number, places, rows in self._generation.locate(photo_ids):
            found[places] = _decoded(self._segments[number].arrays["codes"][rows])
        return found

    def similarities(self, vector: Array, allowed: Array) -> Array:
        scores = np.full(max(len(allowed), self._generation.size), -1, np.float32)
        for number, wanted in self._generation.wanted(allowed):
            rows = np.flatnonzero(wanted)
            scores[self._segments[number].ids[rows]] = self._scan(number, rows, vector)
        # A sample sets the level, since partitioning every score would take as long as the scan.
        step = max(1, len(scores) // (16 * REFINED))
        top = np.flatnonzero(scores > np.sort(scores[::step])[-REFINED - 1 :][0] - np.float32(1e-6))
        top = top[highest(scores[top], REFINED)]
        if len(top := top[scores[top] > -1]):
            scores[top] = self.vectors(top) @ vector
        return scores[: len(allowed)]

    def nearest(self, vector: Array, allowed: Array, count: int) -> Array:
        """The ids of the most similar allowed photos, nearest first."""
        sketches = self._sketches if np.count_nonzero(allowed) >= APPROXIMATE_FROM else {}
        ids, scores = [np.zeros(0, np.uint32)], [np.zeros(0, np.float32)]
        for number, wanted in self._generation.wanted(allowed):
            rows = np.flatnonzero(wanted)
            if number in sketches and len(rows) > OVERSAMPLING * count:
                bits = np.packbits(wanted, bitorder="little")
                among = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits))  # type: ignore[call-arg, arg-type]
                rows = sketches[number].search(vector[None], OVERSAMPLING * count, params=among)[1][0]
                rows = rows[rows >= 0]
            ids.append(self._segments[number].ids[rows])
            scores.append(self._scan(number, rows, vector))
        found = np.concatenate(ids)[highest(np.concatenate(scores), count + REFINED)].astype(np.intp)
        return found[highest(self.vectors(found) @ vector, count)] if len(found) else found

    def _scan(self, number: int, rows: Array, vector: Array) -> Array:
        """Cosines of some rows of a segment, in whole-number arithmetic straight from the mapped file."""
        codes, scales = (self._segments[number].arrays[name] for name in ("codes", "scales"))
        if len(vector) != codes.shape[1]:
            raise ValueError(f"The index holds vectors of {codes.shape[1]} numbers, not {len(vector)}.")
        few = 4 * len(rows) < len(codes)
        codes = codes[rows] if few else codes
        products = dot_products(codes, quantise_direction(vector).astype(np.float32))
        cosines: Array = (products if few else products[rows]) * scales[rows] * (np.abs(vector).max() / 127)
        return cosines
