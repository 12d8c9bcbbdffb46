"""What only the full pictures can tell about two likely copies: whether a word differs, and which came first.

Both are given in grey. Each test makes one from the other, with the resampling filter that comes nearest,
which leaves little but the noise of compression.
"""

import io
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from annotate.arrays import Array
from annotate.tag import Box

FILTERS = tuple(Image.Resampling[name] for name in ("BICUBIC", "LANCZOS", "BILINEAR", "BOX", "NEAREST"))
BLUR = 1.2
"""In pixels. It averages compression's noise away, and leaves the difference between a 3 and an 8."""
EDGE = 24
"""In levels of 255, across five pixels. Compression's noise gathers at such edges."""
PAGE_PEAK, PHOTO_PEAK = 4.5, 7.0
"""How many times the usual difference at edges the largest may be. A legible digit gives 8 or more."""
SAMPLE_SIDE = 192
"""In pixels. What holds for a whole picture, such as its filter, is measured on its most detailed part."""
BLANK_SHARE = 0.4
SPOT, UNTOUCHED_SHARE = 4, 0.95
"""Compression that moves any place of a reduction by this many levels also moves most other edges."""
ROUNDING = 0.5
"""In levels of 255. Repeating a save gives the same picture to within this, and a chance likeness 0.8."""

Tables = Sequence[Sequence[int]] | None
"""The quantisation tables of a JPEG, or None for another format."""
Part = tuple[slice, slice]


def is_page(grey: Array) -> bool:
    """Much of it is blank, as in a document or a screenshot."""
    return bool((_ranges(grey) <= 4).mean() > BLANK_SHARE)


def same_in_detail(first: Array, second: Array, are_pages: bool) -> bool:
    """No spot differs by more than compression explains, as a figure on an invoice would."""
    peak = PAGE_PEAK if are_pages or is_page(min(first, second, key=np.size)) else PHOTO_PEAK
    return bool(_differences(first, second).max() <= peak)


def same_within(first: Array, second: Array, boxes: Sequence[Box]) -> bool:
    """As strict as for pages, but only where these lines of text are."""
    differences = _differences(first, second)
    for x, y, width, height in (np.array(boxes) * np.tile(differences.shape[::-1], 2)).astype(int):
        if differences[y : y + height + 1, x : x + width + 1].max(initial=0) > PAGE_PEAK:
            return False
    return True


def _differences(first: Array, second: Array) -> Array:
    """At each pixel of the smaller, as a multiple of the usual difference at edges."""
    small, large = sorted((first, second), key=np.size)
    if large.shape != small.shape:
        filter = _nearest_resizing(large, small, _detailed_part(small))[0]
        large = np.asarray(Image.fromarray(large).resize(small.shape[::-1], filter))
    signed = cv2.subtract(small, large, dtype=cv2.CV_32F)
    difference = np.abs(cv2.GaussianBlur(signed, (0, 0), BLUR))
    at_edges = difference[_ranges(cv2.GaussianBlur(small, (0, 0), BLUR)) > EDGE]
    usual = 1 + np.quantile((at_edges if at_edges.size else difference.ravel())[::7], 0.75)
    return np.asarray(difference / np.float32(usual))


def differ_in_a_spot(first: Array, second: Array) -> bool:
    """A quick test, on reductions of one size: they agree but for a few places, unlike any compression."""
    counts = np.bincount(cv2.absdiff(first, second)[_ranges(first) > EDGE], minlength=2)
    return bool(len(counts) > SPOT and counts[0] > UNTOUCHED_SHARE * counts.sum())


def is_saved_again(heavier: Array, lighter: Array, tables_of_heavier: Tables) -> bool:
    """Of two files of one size in pixels: whether saving the lighter as the heavier is saved gives that."""
    part = _detailed_part(lighter)
    heavier, lighter = heavier[part], lighter[part]
    if not tables_of_heavier:
        return _spread(heavier, lighter) < ROUNDING
    error = _spread(heavier, _compressed(lighter, tables_of_heavier))
    return error <= min(ROUNDING, _spread(heavier, lighter) / 2)


def new_detail(large: Array, small: Array, tables_of_large: Tables) -> float:
    """The detail that only the larger has, as a share of what a true original of its size would add."""
    part, scale = _detailed_part(large), small.shape[0] / large.shape[0]
    enlarged = _nearest_resizing(small, large, part)[1]
    noise = _spread(enlarged, _compressed(enlarged, tables_of_large)) if tables_of_large else 0
    unexplained = np.sqrt(max(_spread(large[part], enlarged) ** 2 - noise**2, 0))
    # Photos have about as much detail at one scale as at the next.
    same_part = small[tuple(slice(int(each.start * scale), int(each.stop * scale) + 1) for each in part)]
    picture, lanczos = Image.fromarray(same_part), Image.Resampling.LANCZOS
    coarser = picture.resize([max(round(side * scale), 1) for side in picture.size], lanczos)
    lost = _spread(same_part, np.asarray(coarser.resize(picture.size, lanczos)))
    return float((unexplained + 1e-3) / (lost + 1e-3))


def _detailed_part(grey: Array) -> Part:
    """A square that lies on the grid of JPEG's blocks."""
    coarse = np.abs(cv2.Laplacian(grey[::8, ::8], cv2.CV_32F))
    side = SAMPLE_SIDE // 8
    detail = cv2.blur(coarse, (side, side), anchor=(0, 0))
    corners = detail[: max(len(detail) - side, 1), : max(detail.shape[1] - side, 1)]
    top, left = (8 * int(each) for each in np.unravel_index(corners.argmax(), corners.shape))
    height, width = grey.shape
    return slice(top, min(top + SAMPLE_SIDE, height)), slice(left, min(left + SAMPLE_SIDE, width))


def _nearest_resizing(grey: Array, target: Array, part: Part) -> tuple[Image.Resampling, Array]:
    """The filter that best makes this part of the target, and what it makes of it."""
    picture, wanted, (rows, columns) = Image.fromarray(grey), target[part], part
    corners = np.array([columns.start, rows.start, columns.stop, rows.stop])
    box = tuple(corners * np.tile(picture.size, 2) / np.tile(target.shape[::-1], 2))
    made = ((each, np.asarray(picture.resize(wanted.shape[::-1], each, box))) for each in FILTERS)
    return min(made, key=lambda each: _spread(each[1], wanted))


def _compressed(grey: Array, tables: Sequence[Sequence[int]]) -> Array:
    Image.fromarray(grey).save(buffer := io.BytesIO(), "JPEG", qtables=[list(tables[0])])
    return np.asarray(Image.open(buffer))


def _spread(first: Array, second: Array) -> float:
    """The root mean square difference."""
    return float(cv2.norm(first, second) / np.sqrt(first.size))


def _ranges(grey: Array) -> Array:
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
