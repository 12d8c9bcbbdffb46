"""The borders of regions, as polygons to draw."""

from collections.abc import Sequence

import cv2
import numpy as np

from annotate.arrays import Array

Polygon = list[tuple[float, float]]

ENLARGEMENT = 6
BLUR_CELLS = 0.7
"""Just enough to round off the staircase of a map's cells."""
TOLERANCE_PIXELS = 1.0


def outlines(region_map: Array, regions: Sequence[int]) -> list[Polygon]:
    """The borders of these regions together, holes included, in fractions of the photo."""
    cells = np.isin(region_map, regions).astype(np.float32)
    enlarged = cv2.resize(cells, None, fx=ENLARGEMENT, fy=ENLARGEMENT, interpolation=cv2.INTER_NEAREST)
    smooth = cv2.GaussianBlur(enlarged, (0, 0), BLUR_CELLS * ENLARGEMENT, borderType=cv2.BORDER_REPLICATE)
    # After blurring, a region of a few cells never reaches 0.5, so the cut is at half of the peak.
    inside = (smooth > smooth.max() / 2).astype(np.uint8)
    contours, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    last_pixel = np.array(inside.shape[::-1]) - 1
    simplified = (
        cv2.approxPolyDP(contour, TOLERANCE_PIXELS, closed=True).reshape(-1, 2) for contour in contours
    )
    return [[(x, y) for x, y in (points / last_pixel).tolist()] for points in simplified if len(points) > 2]
