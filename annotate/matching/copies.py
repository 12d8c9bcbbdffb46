"""Whether two pictures are one picture resized or saved again, rather than two shots of one scene.

The tolerances leave room for JPEG quality 15, a quarter of the size, and nearest-neighbour resampling.
"""

import cv2
import numpy as np

from annotate.arrays import Array, Pixels
from annotate.matching.miniature import GREY_SIDE

HASH_BITS = 8
"""Copies' hashes differ in up to five bits, and unrelated photos' in about 32."""
SORTINGS = 24
NEIGHBOURS = 3
MINIATURE_GREY, MINIATURE_COLOUR, BRIGHTNESS = 10, 6, 4
"""In levels of 255: the root mean square differences of two miniatures, and that of their means."""
GRID = 48
LEAST_CELL = 6
"""In pixels. Finer cells would measure how the copy was resampled."""
NOISE, PEAK_NOISE = 2.5, 12
"""What compression does to the cells of a flat area, typically and at most."""
RESAMPLING, PEAK_RESAMPLING = 0.25, 1.2
"""What resampling adds, for each level by which neighbouring cells differ."""
MOST_UNEXPLAINED = 0.5
"""Of the picture's own contrast. Without this, any two dark or foggy photos would be copies."""
SHIFT, SHIFT_PIXELS = 0.005, 0.75
"""A copy lies where the original does, to within the larger of this share of its side and these pixels."""


def near_pairs(hashes: Array) -> Array:
    """(n, 2) places of hashes that differ in few bits, found in n log n time (Charikar, 2002).

    Each sorting, by another order of the bits, puts near hashes side by side with a good chance.
    """
    random, count = np.random.default_rng(0), len(hashes)
    bits = np.unpackbits(np.ascontiguousarray(hashes).view(np.uint8)).reshape(count, 64)
    found = np.zeros(0, np.int64)
    for _ in range(SORTINGS):
        keys = np.packbits(bits.take(random.permutation(64), axis=1)).view(np.uint64)
        order = np.argsort(keys)
        keys, codes = keys[order], [found]
        for step in range(1, NEIGHBOURS + 1):
            near = np.flatnonzero(np.bitwise_count(keys[step:] ^ keys[:-step]) <= HASH_BITS)
            first, second = order[near], order[near + step]
            codes.append(np.minimum(first, second) * count + np.maximum(first, second))
        found = np.unique(np.concatenate(codes))
    return np.column_stack(np.divmod(found, max(count, 1)))


def miniature_distances(first: Array, second: Array) -> Array:
    """For each row of miniatures, the worst difference as a multiple of what copies may show."""
    difference = first.astype(np.float32) - second
    grey, colour = difference[..., : GREY_SIDE**2], difference[..., GREY_SIDE**2 :]
    measures = [
        np.sqrt(np.square(grey).mean(axis=-1)) / MINIATURE_GREY,
        np.sqrt(np.square(colour).mean(axis=-1)) / MINIATURE_COLOUR,
        np.abs(grey.mean(axis=-1)) / BRIGHTNESS,
    ]
    distances: Array = np.max(measures, axis=0)
    return distances


def same_shape(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Whether widths and heights are in one proportion, but for rounding each by a pixel."""
    return abs(first[0] * second[1] - first[1] * second[0]) <= max(sum(first), sum(second))


def same_picture(first: Pixels, second: Pixels) -> bool:
    """Nothing has moved, neither the camera nor anything in front of it."""
    pixels = min(*first.shape[:2], *second.shape[:2])
    side = int(np.clip(pixels // LEAST_CELL, 2, GRID))
    one, other = (
        cv2.resize(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), (side, side), interpolation=cv2.INTER_AREA)
        for each in (first, second)
    )
    difference = (one.astype(np.float32) - other).ravel()
    difference -= difference.mean()
    mean = (one.astype(np.float32) + other) / 2
    slopes = np.reshape(np.gradient(mean), (2, -1))
    detail = float(np.sqrt(np.square(slopes).sum(axis=0).mean()))
    # The shift that best explains the difference (Lucas and Kanade), damped where there is nothing to follow.
    shift = np.linalg.solve(slopes @ slopes.T + np.eye(2) * side**2 / 4, slopes @ difference) / side
    return bool(
        difference.std() <= min(NOISE + RESAMPLING * detail, MOST_UNEXPLAINED * mean.std())
        and np.abs(difference).max() <= PEAK_NOISE + PEAK_RESAMPLING * detail
        and np.hypot(*shift) <= max(SHIFT, SHIFT_PIXELS / pixels)
    )
