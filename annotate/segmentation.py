"""K-means with connectivity constraint (Mezaris, Kompatsiaris and Strintzis, 2004)."""

import math

import cv2
import numpy as np

from annotate.arrays import Array, Pixels

CELLS = 3600
"""The working size. A map of this many cells compresses to under 0.5 KB."""
BLOCK = 4
SEED_DISTANCE = 0.3
"""A block this far from every seed, as a share of the photo's largest distance, becomes a seed."""
SPATIAL_WEIGHT = 0.2
"""Distance to a centroid counts less for large regions. Above this weight they swallow small objects."""
SMALLEST_REGION = 0.0075
MERGE_DISTANCE = 0.2
"""Neighbours nearer than this share of the largest distance are one region."""
LEAST_CONTRAST = 25.0
"""A floor under the largest distance, in L*a*b* units, so that noise does not split a flat picture."""
MOST_REGIONS = 20
"""Bounds what is stored for each photo."""
ROUNDS = 3
"""Further rounds move few cells, and fit object outlines no better."""
SETTLED = 0.02
"""The regions are stable when their centres move less than this share of the largest distance."""
LIGHTNESS_WEIGHT = 0.5
"""Shadows change lightness and leave hue alone, so lightness counts less."""
TEXTURE_WEIGHT = 2.0
ROUGH_SHARE = 0.65
ROUGH_FLOOR = 5.0
"""Colour is smoothed where texture is above this share of the photo's strongest, and above the floor."""

# A cell is a row of colour, texture, and then its row and column.
COLOUR, TEXTURE, PLACE = slice(0, 3), slice(3, 9), slice(9, 11)


def segment(pixels: Pixels) -> Array:
    """A small uint8 map, stretched over the photo, of connected regions numbered from 0, largest first."""
    shape = working_shape(*pixels.shape[:2])
    places = np.indices(shape, np.float32).transpose(1, 2, 0)
    image = np.concatenate([*_colour_and_texture(pixels, shape), places], axis=2)
    cells = image.reshape(-1, image.shape[2])

    labels, contrast = _seed(image)
    reach = SPATIAL_WEIGHT * contrast / math.hypot(*shape)
    labels, centres = _merge_similar(_dissolve_small(labels, cells), cells, contrast), cells[:0]
    for _ in range(ROUNDS):
        previous = centres
        centres, areas = _means(labels, cells)
        if len(previous) == len(centres) and (
            _distances(centres, previous).min(axis=1).max() < SETTLED * contrast
        ):
            break
        costs = _euclidean(centres[:, PLACE], cells[:, PLACE])
        costs *= (reach * areas.mean() / areas)[:, None]
        costs += _distances(centres, cells)
        labels = _components(costs.argmin(axis=0).reshape(shape))
        labels = _merge_similar(_dissolve_small(labels, cells), cells, contrast)
    by_area = np.argsort(-np.bincount(labels.ravel()), kind="stable")
    region_map: Array = np.argsort(by_area).astype(np.uint8)[labels]
    return region_map


def undivided(pixels: Pixels) -> Array:
    """One region for the whole photo, in place of `segment` where regions are not needed."""
    return np.zeros((1, 1), np.uint8)


def working_shape(height: int, width: int) -> tuple[int, int]:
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

    low: Array = cv2.cvtColor(fine, cv2.COLOR_RGB2GRAY).astype(np.float32) * (100 / 255)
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
    rough = strength > max(ROUGH_SHARE * float(strength.max()), ROUGH_FLOOR)
    colour = np.where(rough, cv2.blur(colour, (5, 5)), colour)
    return [colour, TEXTURE_WEIGHT * texture]


def _euclidean(first: Array, second: Array) -> Array:
    squares = (-2 * first) @ second.T
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    distances: Array = np.sqrt(np.abs(squares, out=squares), out=squares)
    return distances


def _distances(centres: Array, points: Array) -> Array:
    """(centres, points): the distance in colour plus the distance in texture."""
    total = _euclidean(centres[:, COLOUR], points[:, COLOUR])
    total += _euclidean(centres[:, TEXTURE], points[:, TEXTURE])
    return total


def _means(labels: Array, rows: Array) -> tuple[Array, Array]:
    """The mean row and the area of each label."""
    flat = labels.ravel()
    areas = np.bincount(flat).astype(np.float32)
    sums = np.stack(
        [np.bincount(flat, column) for column in rows.T.astype(np.float64, order="C")],
        axis=1,
        dtype=np.float32,
    )
    return sums / np.maximum(areas, 1)[:, None], areas


def _seed(image: Array) -> tuple[Array, float]:
    """First regions, from k-means on block means with maximin seeds; and the largest distance."""
    height, width = image.shape[:2]
    grid = math.ceil(height / BLOCK), math.ceil(width / BLOCK)
    block_of_cell = (np.arange(height) // BLOCK)[:, None] * grid[1] + np.arange(width) // BLOCK
    blocks = _means(block_of_cell, image.reshape(height * width, -1))[0]
    between = _distances(blocks, blocks)
    contrast = max(float(between.max()), LEAST_CONTRAST)
    seeds = [int(between.max(axis=1).argmax())]
    while (nearest := between[seeds].min(axis=0)).max() > SEED_DISTANCE * contrast:
        seeds.append(int(nearest.argmax()))
    labels = between[seeds].argmin(axis=0)
    for _ in range(3):
        centres, areas = _means(labels, blocks)
        labels = _distances(centres[areas > 0], blocks).argmin(axis=0)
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


def _dissolve_small(labels: Array, cells: Array) -> Array:
    """Give each small region to the most similar large one that it touches, so that all stay connected."""
    centres, areas = _means(labels, cells)
    large = np.flatnonzero(areas >= min(SMALLEST_REGION * labels.size, areas.max()))
    owners = np.full(len(areas), -1)
    owners[large] = np.arange(len(large))
    distances = _distances(centres[large], centres)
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


def _merge_similar(labels: Array, cells: Array, contrast: float) -> Array:
    """Merge neighbours, closest pair first, while they are alike or there are too many."""
    centres, areas = _means(labels, cells)
    owners = np.arange(len(areas))
    touching = np.zeros((len(areas), len(areas)), bool)
    touching[_borders(labels)] = True
    for count in range(len(areas), 1, -1):
        distances = np.where(touching, _distances(centres, centres), np.inf)
        kept, gone = divmod(int(distances.argmin()), len(areas))
        if distances[kept, gone] > MERGE_DISTANCE * contrast and count <= MOST_REGIONS:
            break
        areas[kept] += areas[gone]
        centres[kept] += (centres[gone] - centres[kept]) * (areas[gone] / areas[kept])
        touching[kept] = touching[:, kept] = touching[kept] | touching[gone]
        touching[gone] = touching[:, gone] = touching[kept, kept] = False
        owners[owners == gone] = kept
    merged: Array = np.unique(owners, return_inverse=True)[1][labels]
    return merged
