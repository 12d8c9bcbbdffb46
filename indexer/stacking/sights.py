"""What the thumbnails of some stills show. Each is decoded only when names and times leave a doubt."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from annotate.arrays import Array, Pixels
from annotate.matching.bursts import Glance, continuity, view_agreement
from annotate.matching.close_look import is_page
from annotate.matching.copies import miniature_distances, same_picture, same_shape
from annotate.matching.edits import Likeness, compare_pictures
from annotate.matching.miniature import miniature, patterns
from indexer.files.decoding import decode
from indexer.stacking.stills import KnownStill

KEPT_THUMBNAILS, KEPT_GLANCES = 8, 512
SAME_LAYOUT = 0.9
"""Of two miniatures' patterns."""
PRINT_SHARE = 0.007
"""Receipts have about 0.1, and 0.02 on a table. Nineteen photos in twenty have less than this."""


class Sights:
    """Its methods raise `SightwordsError` for a picture that cannot be had now.

    A series that arrives in several batches is gone through again with each, so what was seen is kept.
    It is kept by the thumbnail's bytes, since a photo may be turned or edited meanwhile.
    """

    def __init__(self, thumbnail: Callable[[int], bytes], miniature: Callable[[int], bytes | None]) -> None:
        self._thumbnail, self._stored_miniature = thumbnail, miniature
        self._decoded = decoded = lru_cache(KEPT_THUMBNAILS)(lambda jpeg: decode(jpeg).pixels)
        self._glance_of = lru_cache(KEPT_GLANCES)(lambda jpeg: Glance.of(decoded(jpeg)))
        self._continuity = lru_cache(KEPT_GLANCES)(continuity)

    def _pixels(self, photo_id: int) -> Pixels:
        return self._decoded(self._thumbnail(photo_id))

    def _glance(self, photo_id: int) -> Glance:
        return self._glance_of(self._thumbnail(photo_id))

    def _miniature(self, still: KnownStill) -> Array:
        stored = self._stored_miniature(still.id)
        return np.frombuffer(stored, np.uint8) if stored else miniature(self._pixels(still.id))

    def layout_likeness(self, one: KnownStill, other: KnownStill) -> float:
        """Quick, and from 0 to 1. A crop lowers it, and a change of tone or colour does not."""
        first, second = patterns(np.array([self._miniature(one), self._miniature(other)]))
        return float(first @ second)

    def _looks_unchanged(self, one: KnownStill, other: KnownStill) -> bool:
        distance = miniature_distances(self._miniature(one), self._miniature(other))
        return same_shape(one.size, other.size) and bool(distance <= 1)

    def is_copy(self, one: KnownStill, other: KnownStill) -> bool:
        """It was at most resized or saved again."""
        return self._looks_unchanged(one, other) and same_picture(
            self._pixels(one.id), self._pixels(other.id)
        )

    def is_same_view(self, original: KnownStill, later: KnownStill, least: float) -> bool:
        """However it was developed, cropped or corrected for the lens. A burst's next frame passes too."""
        if self._looks_unchanged(original, later) or self.layout_likeness(original, later) >= SAME_LAYOUT:
            return True
        whole, part = (later, original) if later.said.raw else (original, later)
        return view_agreement(self._pixels(whole.id), self._pixels(part.id), least) >= least

    def is_same_picture(self, original: KnownStill, later: KnownStill) -> bool:
        """Down to its fine detail."""
        return compare_pictures(self._pixels(original.id), self._pixels(later.id)) is Likeness.SAME

    def are_pages(self, one: KnownStill, other: KnownStill) -> bool:
        """Two receipts or screenshots that differ in every figure still look alike."""
        if one.said.screenshot or other.said.screenshot:
            return True
        return self._glance(one.id).print_share + self._glance(other.id).print_share > 2 * PRINT_SHARE

    def is_same_page(self, original: KnownStill, later: KnownStill) -> bool:
        """Never of a sheet that is largely blank: its thumbnail is too small to show another figure."""
        is_sheet = is_page(cv2.cvtColor(self._pixels(original.id), cv2.COLOR_RGB2GRAY))
        return not is_sheet and self.is_same_picture(original, later)

    def continuity(self, earlier: KnownStill, later: KnownStill) -> float:
        return self._continuity(self._glance(earlier.id), self._glance(later.id))

    def sharpness(self, still: KnownStill) -> float:
        return self._glance(still.id).sharpness
