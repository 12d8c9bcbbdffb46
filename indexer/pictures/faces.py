"""A small square picture of a face that is marked in a photo."""

import math
from contextlib import suppress
from functools import lru_cache

from annotate.errors import SightwordsError
from annotate.tag import Box
from indexer.pictures.originals import Pictures
from indexer.records import Photo

SIDE = 256
SHARP_SIDE = 128
"""With fewer pixels than this in the thumbnail, the face is cut from the original."""
MARGIN = 1.7  # a marked face ends at the brow and the chin, and a portrait should not
CACHED_FACES = 512
"""About 8 MB."""


class FacePictures:
    def __init__(self, pictures: Pictures) -> None:
        self._pictures = pictures
        self._cut = lru_cache(CACHED_FACES)(self._cut_out)

    def jpeg(self, photo: Photo, box: Box | None) -> bytes:
        """Without a box, the middle of the photo."""
        version = hash(self._pictures.thumbnail(photo.id))  # it changes whenever the pixels do
        return self._cut(photo.id, _square(box, photo.width, photo.height), version)

    def _cut_out(self, photo_id: int, square: Box, _version: int) -> bytes:
        import numpy as np
        from PIL import Image

        from indexer.files.decoding import decode
        from indexer.files.thumbnails import PREVIEW_QUALITY, PREVIEW_SIDE, encode_jpeg

        x, y, width, height = square
        pixels = decode(self._pictures.thumbnail(photo_id)).pixels
        if (side := width * pixels.shape[1]) < SHARP_SIDE:
            longer = math.ceil(max(pixels.shape) * SIDE / max(side, 1))
            with suppress(SightwordsError):  # the thumbnail serves while the original is away
                pixels = self._pictures.pixels(photo_id, min(longer, PREVIEW_SIDE))
        rows, columns = pixels.shape[:2]
        edges = x * columns, y * rows, min(x + width, 1) * columns, min(y + height, 1) * rows
        face = Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.LANCZOS, edges)
        return encode_jpeg(np.asarray(face), PREVIEW_QUALITY)


def _square(box: Box | None, photo_width: int, photo_height: int) -> Box:
    """Around the box, and moved so that it stays within the photo."""
    x, y, width, height = box or (0, 0, 1, 1)
    side = min(MARGIN * max(width * photo_width, height * photo_height, 1), photo_width, photo_height)
    across, down = side / photo_width, side / photo_height
    left, top = x + (width - across) / 2, y + (height - down) / 2
    return min(max(left, 0), 1 - across), min(max(top, 0), 1 - down), across, down
