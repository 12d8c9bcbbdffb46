"""K-means with connectivity constraint (Mezaris, Kompatsiaris and Strintzis, 2004)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from annotate.arrays import Array, Pixels, unit_rows

CELLS = 3600
"""The working size. A map of this many cells compresses to under 0.5 KB."""
BLOCK = 4
SEED_DISTANCE = 0.3
"""A block this far from every seed, as a share of the photo's largest distance, becomes a seed."""
SPATIAL_WEIGHT = 0.2
SMALLEST_REGION = 0.0075
MERGE_DISTANCE = 0.2
"""Neighbours nearer than this share of the largest distance are one region."""
LEAST_CONTRAST = 25.0
"""A floor under the largest distance, in L*a*b* units, so that noise does not split a flat picture."""
MOST_REGIONS = 20
"""Bounds what is stored for each photo."""
ROUNDS = 3
SETTLED = 0.02
"""The regions are stable when their centres move less than this share of the largest distance."""
LIGHTNESS_WEIGHT = 0.5
TEXTURE_WEIGHT = 2.0
TOKEN_WEIGHT = 60.0
TOKEN_AXES = 6


@dataclass(frozen=True)
class _Space:
    """The columns of a feature row fall into parts. A distance is the sum of the parts' Euclidean ones."""

    parts: tuple[slice, ...]

    def distances(self, centres: Array, points: Array) -> Array:
        total = np.zeros((len(centres), len(points)), np.float32)
        for part in self.parts:
            total += _euclidean(centres[:, part], points[:, part])
        return total


def segment(pixels: Pixels, tokens: Array | None = None) -> Array:
    """A small uint8 map, stretched over the photo, of connected regions numbered from 0, largest first.

    `tokens` is a (rows, columns, d) grid of patch descriptors over the same photo. It adds a third
    distance to those of colour and texture, which holds an object of several colours together.
    """
    shape = _working_shape(*pixels.shape[:2])
    planes = _colour_and_texture(pixels, shape)
    if tokens is not None:
        planes.append(_token_axes(tokens, shape))
    ends = np.cumsum([0] + [plane.shape[2] for plane in planes])
    space = _Space(tuple(map(slice, ends[:-1], ends[1:])))
    image = np.concatenate([*planes, np.indices(shape, np.float32).transpose(1, 2, 0)], axis=2)
    cells = image.reshape(-1, image.shape[2])

    labels, contrast = _seed(image, space)
    reach = SPATIAL_WEIGHT * contrast / math.hypot(*shape)
    centres = cells[:0]
    for _ in range(ROUNDS):
        previous = centres
        labels = _merge_similar(_dissolve_small(labels, cells, space), cells, space, contrast)
        centres, areas = _means(labels, cells)
        if len(previous) == len(centres) and (
            space.distances(centres, previous).min(axis=1).max() < SETTLED * contrast
        ):
            break
        costs = _euclidean(centres[:, -2:], cells[:, -2:])
        costs *= (reach * areas.mean() / areas)[:, None]
        costs += space.distances(centres, cells)
        labels = _components(costs.argmin(axis=0).reshape(shape))
    else:
        labels = _merge_similar(_dissolve_small(labels, cells, space), cells, space, contrast)
    by_area = np.argsort(-np.bincount(labels.ravel()), kind="stable")
    segments: Array = np.argsort(by_area).astype(np.uint8)[labels]
    return segments


def _working_shape(height: int, width: int) -> tuple[int, int]:
    scale = min(1.0, math.sqrt(CELLS / (height * width)))
    return max(1, round(height * scale)), max(1, round(width * scale))


def _resize(image: Array, shape: tuple[int, int], method: int = cv2.INTER_AREA) -> Array:
    return cv2.resize(image, shape[::-1], interpolation=method).reshape(*shape, -1)


def _colour_and_texture(pixels: Pixels, shape: tuple[int, int]) -> list[Array]:
    """L*a*b* colour, and local deviations of two levels of undecimated Haar bands at twice the size."""
    # OpenCV averages areas several times faster when the factor is a whole number.
    large = _resize(pixels, (4 * shape[0], 4 * shape[1]), cv2.INTER_LINEAR)
    fine = _resize(large, (2 * shape[0], 2 * shape[1]))
    colour = cv2.cvtColor(_resize(fine, shape), cv2.COLOR_RGB2Lab).astype(np.float32)
    colour = (colour - 128) * np.array([LIGHTNESS_WEIGHT * 100 / 255, 1, 1], np.float32)

    low = cv2.cvtColor(fine, cv2.COLOR_RGB2GRAY).astype(np.float32) * (100 / 255)
    bands = []
    for step in (1, 2):
        padded = cv2.copyMakeBorder(low, 0, step, 0, step, cv2.BORDER_REPLICATE)
        sums, differences = padded[:-step] + padded[step:], padded[:-step] - padded[step:]
        bands += [
            sums[:, :-step] - sums[:, step:],
            differences[:, :-step] + differences[:, step:],
            differences[:, :-step] - differences[:, step:],
        ]
        low = (sums[:, :-step] + sums[:, step:]) / 4
    # The bands have no mean, so their local root mean square is their deviation.
    energy = np.concatenate([_resize(band * band, shape) for band in bands], axis=2)
    texture = np.sqrt(np.abs(cv2.blur(energy, (5, 5)))).reshape(*shape, -1) / 4

    strength = np.sqrt(np.einsum("yxb,yxb->yx", texture, texture))[..., None]
    rough = strength > max(0.65 * float(strength.max()), ROUGH)
    colour = np.where(rough, cv2.blur(colour, (5, 5)), cv2.blur(colour, (SM, SM)))
    return [colour, TEXTURE_WEIGHT * texture]

ROUGH=5.0
SM=1

def _token_axes(tokens: Array, shape: tuple[int, int]) -> Array:
    """The tokens along this photo's own principal axes, found by a few rounds of subspace iteration."""
    rows = unit_rows(tokens.reshape(-1, tokens.shape[2]))
    rows = rows - rows.mean(axis=0)
    gram = rows @ rows.T
    basis = np.random.default_rng(0).standard_normal((len(rows), TOKEN_AXES), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(gram @ basis)[0]
    values, vectors = np.linalg.eigh(basis.T @ gram @ basis)
    axes = basis @ vectors * (TOKEN_WEIGHT * np.sqrt(np.abs(values)))
    return _resize(axes.reshape(*tokens.shape[:2], -1), shape, cv2.INTER_LINEAR)


def _euclidean(first: Array, second: Array) -> Array:
    squares = (-2 * first) @ second.T
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    distances: Array = np.sqrt(np.abs(squares, out=squares), out=squares)
    return distances


def _means(labels: Array, rows: Array) -> tuple[Array, Array]:
    """The mean row and the area of each label."""
    flat = labels.ravel()
    areas = np.bincount(flat).astype(np.float32)
    sums = np.stack([np.bincount(flat, column) for column in rows.T], axis=1, dtype=np.float32)
    return sums / np.maximum(areas, 1)[:, None], areas


def _seed(image: Array, space: _Space) -> tuple[Array, float]:
    """First regions, from k-means on block means with maximin seeds; and the largest distance."""
    height, width = image.shape[:2]
    grid = math.ceil(height / BLOCK), math.ceil(width / BLOCK)
    block_of_cell = (np.arange(height) // BLOCK)[:, None] * grid[1] + np.arange(width) // BLOCK
    blocks = _means(block_of_cell, image.reshape(height * width, -1))[0]
    between = space.distances(blocks, blocks)
    contrast = max(float(between.max()), LEAST_CONTRAST)
    seeds = [int(between.max(axis=1).argmax())]
    while (nearest := between[seeds].min(axis=0)).max() > SEED_DISTANCE * contrast:
        seeds.append(int(nearest.argmax()))
    labels = between[seeds].argmin(axis=0)
    for _ in range(3):
        centres, areas = _means(labels, blocks)
        labels = space.distances(centres[areas > 0], blocks).argmin(axis=0)
    return _components(labels.reshape(grid)).ravel()[block_of_cell], contrast


def _components(labels: Array) -> Array:
    """Number the 4-connected parts of every label in one pass, on a lattice of cells and their joins."""
    height, width = labels.shape
    lattice = np.zeros((2 * height - 1, 2 * width - 1), np.uint8)
    lattice[::2, ::2] = 1
    lattice[::2, 1::2] = labels[:, 1:] == labels[:, :-1]
    lattice[1::2, ::2] = labels[1:] == labels[:-1]
    return cv2.connectedComponents(lattice, connectivity=4)[1][::2, ::2].astype(np.intp) - 1


def _borders(labels: Array) -> tuple[Array, Array]:
    """The two labels at every border between cells, in both orders."""
    first = np.concatenate([labels[:, 1:].ravel(), labels[1:].ravel()])
    second = np.concatenate([labels[:, :-1].ravel(), labels[:-1].ravel()])
    differ = first != second
    first, second = first[differ], second[differ]
    return np.concatenate([first, second]), np.concatenate([second, first])


def _renumber(owners: Array) -> Array:
    return np.unique(owners, return_inverse=True)[1]


def _dissolve_small(labels: Array, cells: Array, space: _Space) -> Array:
    """Give each small region to the most similar large one that it touches, so that all stay connected."""
    centres, areas = _means(labels, cells)
    large = np.flatnonzero(areas >= min(SMALLEST_REGION * labels.size, areas.max()))
    owners = np.full(len(areas), -1)
    owners[large] = np.arange(len(large))
    distances = space.distances(centres[large], centres)
    small, neighbour = _borders(labels)
    while (owners < 0).any():
        waiting = owners[small] < 0
        small, neighbour = small[waiting], neighbour[waiting]
        reached = owners[neighbour] >= 0
        touching = np.zeros(distances.shape, bool)
        touching[owners[neighbour[reached]], small[reached]] = True
        joining = touching.any(axis=0)
        owners[joining] = np.where(touching, distances, np.inf).argmin(axis=0)[joining]
    dissolved: Array = owners[labels]
    return dissolved


def _merge_similar(labels: Array, cells: Array, space: _Space, contrast: float) -> Array:
    """Merge neighbours, closest pair first, while they are alike or there are too many."""
    centres, areas = _means(labels, cells)
    owners = np.arange(len(areas))
    touching = np.zeros((len(areas), len(areas)), bool)
    touching[_borders(labels)] = True
    for count in range(len(areas), 1, -1):
        distances = np.where(touching, space.distances(centres, centres), np.inf)
        kept, gone = divmod(int(distances.argmin()), len(areas))
        if distances[kept, gone] > MERGE_DISTANCE * contrast and count <= MOST_REGIONS:
            break
        areas[kept] += areas[gone]
        centres[kept] += (centres[gone] - centres[kept]) * (areas[gone] / areas[kept])
        touching[kept] = touching[:, kept] = touching[kept] | touching[gone]
        touching[gone] = touching[:, gone] = touching[kept, kept] = False
        owners[owners == gone] = kept
    merged: Array = _renumber(owners)[labels]
    return merged
