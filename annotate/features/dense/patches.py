"""RootSIFT and colour descriptors on a regular grid.

Neighbouring descriptors share their cells, so each cell is pooled once and a patch is a square of
cells. OpenCV would compute every cell again for each descriptor.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from annotate.arrays import Array, Pixels

AREA = 256 * 256
"""Every photo is described at this many pixels, so time and storage do not depend on its size."""
MAX_ASPECT = 4.0
"""Longer panoramas are squeezed, which leaves room for a descriptor at the coarsest scale."""
SCALES = (1.0, 2**-0.5, 0.5, 2**-1.5)
CELL = 4
PATCH_CELLS = 4
ORIENTATIONS = 8
FLAT = 2.0
"""Added to a descriptor's gradient mass, in grey levels, so that noise in a clear sky stays small."""

_ANGLES = np.arange(ORIENTATIONS)
_RIGHTWARD = np.tile(np.cos(_ANGLES * 2 * np.pi / ORIENTATIONS), PATCH_CELLS * PATCH_CELLS).astype(np.float32)
_MIRROR = (
    np.arange(PATCH_CELLS * PATCH_CELLS * ORIENTATIONS)
    .reshape(PATCH_CELLS, PATCH_CELLS, ORIENTATIONS)[:, ::-1, (ORIENTATIONS // 2 - _ANGLES) % ORIENTATIONS]
    .ravel()
)


@dataclass(frozen=True)
class Patches:
    """The patches of one scale. Each array is (rows, columns, d)."""

    appearance: Array
    context: Array
    """Mean L*, a* and b*, contrast, distance from the vertical midline, height, and scale; each about ±1."""


def working_size(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    aspect = min(max(width / height, 1 / MAX_ASPECT), MAX_ASPECT)
    size = round(math.sqrt(AREA * aspect)), round(math.sqrt(AREA / aspect))
    shrinking = size[0] * size[1] < 0.7 * width * height  # area averaging blurs at ratios near 1
    method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)


def to_lab(pixels: Pixels) -> Array:
    """float32 L*a*b* on OpenCV's 8-bit scale, centred on mid-grey."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(np.float32) - 128


def sift_patches(lab: Array) -> list[Patches]:
    """RootSIFT at each scale. A patch and its mirror image get the same descriptor."""
    lightness = np.ascontiguousarray(lab[..., 0])
    colour = _shrink(lab, lab.shape[0] // CELL, lab.shape[1] // CELL)
    found = []
    for scale in SCALES:
        rows, columns = (round(side * scale / CELL) for side in lightness.shape)
        cells = _orientation_cells(_shrink(lightness, rows * CELL, columns * CELL))
        roots = _patches_of_cells(np.sqrt(cells))
        flat = roots.reshape(-1, roots.shape[-1])
        leftward = flat @ _RIGHTWARD < 0
        flat[leftward] = flat[leftward].take(_MIRROR, axis=1)
        mass = np.einsum("ijk,ijk->ij", roots, roots) + FLAT
        roots /= np.sqrt(mass)[..., None]
        found.append(Patches(roots, _context(_shrink(colour, rows, columns), np.log(mass) / 2 - 2, scale)))
    return found


def colour_patches(lab: Array) -> list[Patches]:
    """The mean and spread of L*a*b* in each cell of a patch, at two scales. Also mirror-invariant."""
    found = []
    squares = np.square(lab)
    for scale in SCALES[1:3]:
        rows, columns = (round(side * scale / CELL) for side in lab.shape[:2])
        mean = _shrink(lab, rows, columns)
        spread = np.sqrt(np.sqrt(np.maximum(_shrink(squares, rows, columns) - np.square(mean), 0) + 0.25))
        cells = np.concatenate([_compress(mean), spread / 3], axis=-1)
        patches = _patches_of_cells(cells).reshape(
            rows - PATCH_CELLS + 1, columns - PATCH_CELLS + 1, PATCH_CELLS, PATCH_CELLS, -1
        )
        half = PATCH_CELLS // 2
        lighter_left = (patches[..., :half, 0] - patches[..., half:, 0]).sum(axis=(2, 3)) > 0
        patches[lighter_left] = patches[lighter_left][:, :, ::-1]
        contrast = np.log(patches[..., 3].mean(axis=(2, 3)))
        found.append(Patches(patches.reshape(*contrast.shape, -1), _context(mean, contrast, scale)))
    return found


def _shrink(image: Array, rows: int, columns: int) -> Array:
    return cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)


def _compress(lab: Array) -> Array:
    """Colours to about ±1. Most chroma is faint, so its root spreads it more evenly."""
    scaled: Array = lab / np.sqrt(np.abs(lab) + 4) / 5
    scaled[..., 0] = lab[..., 0] / 100
    return scaled


def _orientation_cells(lightness: Array) -> Array:
    """(rows, columns, 8): gradient strength, shared between the two nearest orientations and nearby cells."""
    dx = cv2.Sobel(lightness, cv2.CV_32F, 1, 0, ksize=1, scale=0.5)
    dy = cv2.Sobel(lightness, cv2.CV_32F, 0, 1, ksize=1, scale=0.5)
    strength, angle = (plane.ravel() for plane in cv2.cartToPolar(dx, dy))
    turn = angle * np.float32(ORIENTATIONS / (2 * np.pi))
    floor = np.floor(turn)
    upper = strength * (turn - floor)
    lower_bin = floor.astype(np.intp)
    first = np.arange(0, lightness.size * ORIENTATIONS, ORIENTATIONS)
    maps = np.zeros(lightness.size * ORIENTATIONS, np.float32)
    maps[first + (lower_bin & (ORIENTATIONS - 1))] = strength - upper
    maps[first + ((lower_bin + 1) & (ORIENTATIONS - 1))] = upper
    height, width = lightness.shape
    pooled = _pooling(height) @ maps.reshape(height, -1)
    cells: Array = _pooling(width) @ pooled.reshape(-1, width, ORIENTATIONS)
    return cells


def _pooling(length: int) -> Array:
    """(cells, length): SIFT's triangular weights along one axis."""
    centres = np.arange(length // CELL, dtype=np.float32) * CELL + (CELL - 1) / 2
    distance = np.abs(np.arange(length, dtype=np.float32) - centres[:, None])
    weights: Array = np.maximum(1 - distance / CELL, 0) / CELL
    return weights


def _patches_of_cells(cells: Array) -> Array:
    view = sliding_window_view(cells, (PATCH_CELLS, PATCH_CELLS, cells.shape[2]))[:, :, 0]
    return view.copy().reshape(*view.shape[:2], -1)


def _context(lab_cells: Array, contrast: Array, scale: float) -> Array:
    rows, columns = contrast.shape
    context = np.empty((rows, columns, 7), np.float32)
    middle = cv2.blur(lab_cells, (2, 2), anchor=(0, 0))[1 : rows + 1, 1 : columns + 1]
    context[..., :3] = _compress(middle)
    context[..., 3] = contrast
    context[..., 4] = 2 * np.abs(np.linspace(-1, 1, columns)) - 1
    context[..., 5] = np.linspace(-1, 1, rows)[:, None]
    context[..., 6] = math.log2(scale) + 0.5
    return context
