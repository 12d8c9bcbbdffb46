"""One example, described no further than a search asks, and only once."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from annotate.arrays import Pixels
from annotate.description import Description
from annotate.errors import SightwordsError
from annotate.matching.keypoints import Keypoints, KeypointWords
from annotate.matching.quantiser import Quantiser
from annotate.matching.query import Query, cut, query_from_keypoints, query_from_pixels
from annotate.tag import Box
from indexer.analysers.describers import Describers
from indexer.catalog.store import FeatureStore, Moments
from indexer.files.decoding import WORKING_SIDE, decode
from indexer.pictures.originals import Pictures

Given = bytes | Path | int
"""A picture file's bytes or path, or the id of a library photo."""

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
LARGEST_SIDE = 4 * WORKING_SIDE
TINY_SIDE = 24
"""A descriptor's window at the finest scale."""
BLANK_RANGE = 3
"""In levels of 255: what compression does to one flat colour."""
FEW_KEYPOINTS = 6
"""Too few for any match to be verified."""


def stored_keypoints(store: FeatureStore, photo_ids: Sequence[int], at: Moments) -> dict[int, Keypoints]:
    return store.parsed("keypoints", photo_ids, Keypoints.from_bytes, at)


class Example:
    def __init__(
        self,
        store: FeatureStore,
        pictures: Pictures,
        describers: Describers,
        given: Given,
        box: Box,
        at: float | None,
    ) -> None:
        """`at` is the second of a library video. Without it, the example is the video's cover."""
        x, y, width, height = box
        if not (0 <= x < 1 and 0 <= y < 1 and 0 < width <= 1.001 - x and 0 < height <= 1.001 - y):
            raise SightwordsError("The box must lie within the picture: X, Y, W and H are fractions of it.")
        self._store, self._pictures, self._describers, self.box = store, pictures, describers, box
        self._side = int(min(LARGEST_SIDE, WORKING_SIDE / min(width, height)))
        self.photo_id = given if isinstance(given, int) else None
        self._at, self._moments = at, {self.photo_id or 0: at}
        self._pixels = None if isinstance(given, int) else self._cut(decode(given, self._side).pixels)

    def _cut(self, pixels: Pixels) -> Pixels:
        """What is in the box, with as much detail as a whole photo would get."""
        part = cut(pixels, self.box)
        size = np.array(part.shape[1::-1])
        smaller = np.maximum(np.rint(size * min(1, WORKING_SIDE / size.max())), 1).astype(int)
        return np.asarray(cv2.resize(part, smaller.tolist(), interpolation=cv2.INTER_AREA), np.uint8)

    @cached_property
    def pixels(self) -> Pixels | None:
        """None for a library photo whose file cannot be read now."""
        if self.photo_id is None:
            return self._pixels
        try:
            return self._cut(self._pictures.pixels(self.photo_id, self._side, self._at))
        except SightwordsError:
            return None

    @property
    def quantiser(self) -> Quantiser:
        return cast(KeypointWords, self._describers.of("keypoints")).quantiser

    @cached_property
    def query(self) -> Query:
        if self.pixels is not None:
            return query_from_pixels(self.quantiser, self.pixels)
        for keypoints in stored_keypoints(self._store, [self.photo_id or 0], self._moments).values():
            return query_from_keypoints(self.quantiser, keypoints, self.box)
        raise self._undescribed()

    @cached_property
    def description(self) -> Description:
        store = self._store
        stored = (
            None
            if self.photo_id is None
            else store.descriptions([self.photo_id], self._moments).get(self.photo_id)
        )
        if stored and self.box == WHOLE and self._at is None:
            return stored
        pixels = self._thumbnail() if self.pixels is None else self.pixels
        if pixels is not None:
            return cast(Description, self._describers.of("scene").describe([pixels])[0])
        if stored is None:
            raise self._undescribed()
        return stored

    def _thumbnail(self) -> Pixels | None:
        try:
            return self._cut(decode(self._pictures.thumbnail(self.photo_id or 0, self._at)).pixels)
        except SightwordsError:
            return None

    def _undescribed(self) -> SightwordsError:
        return SightwordsError(
            f"Photo {self.photo_id} has not been described yet, and its file cannot be read."
        )

    def shortcoming(self) -> str | None:
        """Why no object can be recognised in it, if none can."""
        what = "The example" if self.box == WHOLE else "The part in the box"
        if len(self.query[0].frames) >= FEW_KEYPOINTS:
            return None
        if self.pixels is not None and min(self.pixels.shape[:2]) < TINY_SIDE:
            return f"{what} is too small to recognise an object in."
        if self.pixels is not None and np.ptp(self.pixels, axis=(0, 1)).max() <= BLANK_RANGE:
            return f"{what} is blank."
        return f"{what} has too little detail to recognise an object in."
