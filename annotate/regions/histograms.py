"""Regions as bags of visual words, and where they lie."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.regions.maps import stretch


def word_shares(description: Description) -> tuple[Array, Array]:
    """The photo's distinct words, and (regions, words): the share of each region that each word takes."""
    region_map, regions = description.region_map, description.region_count
    is_used = np.bincount(description.words.ravel()) > 0  # faster than the sort of `np.unique`
    words, columns = np.flatnonzero(is_used), (np.cumsum(is_used) - 1).take(description.words)
    if description.words.ndim == 3:
        # A place on a border counts for each region by the part of it that the region covers.
        shape = tuple(np.maximum(region_map.shape, columns.shape[:2]))
        owners, columns = stretch(region_map, shape), stretch(columns, shape)
    else:
        x, y = ((description.positions + 0.5) / 256 * region_map.shape[::-1]).astype(np.intp).T
        owners = region_map[y, x]
    cells = owners[..., None].astype(np.intp) * len(words) + columns
    counts = np.bincount(cells.ravel(), minlength=regions * len(words)).reshape(regions, len(words))
    return words, (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).astype(np.float32)


def region_histograms(codebook: Codebook, description: Description) -> Array:
    """(regions, words) unit rows, as in the paper. A region without a keypoint is all zeros."""
    words, shares = word_shares(description)
    histograms = np.zeros((len(shares), len(codebook.arrays["centroids"])), np.float32)
    histograms[:, words] = unit_rows(shares)
    return histograms


@lru_cache(maxsize=4)
def centred_words(codebook: Codebook) -> Array:
    """The words' centroids, less their mean."""
    centroids = codebook.arrays["centroids"].astype(np.float32)
    centred: Array = centroids - centroids.mean(axis=0)
    return centred


def region_vectors(codebook: Codebook, description: Description) -> Array:
    """(regions, d) unit rows: the mean of the words' centroids, so that similar words count as similar."""
    words, shares = word_shares(description)
    return unit_rows(shares @ centred_words(codebook)[words])


def region_places(description: Description) -> Array:
    """(regions, 5) fractions: top, bottom, width, distance from the vertical midline, and root of area."""
    masks = description.region_map == np.arange(description.region_count)[:, None, None]
    rows, columns = masks.any(axis=2), masks.any(axis=1)
    top, bottom = rows.argmax(axis=1), rows.shape[1] - rows[:, ::-1].argmax(axis=1)
    width = columns.mean(axis=1)
    off_centre = np.abs(columns.argmax(axis=1) / columns.shape[1] + width / 2 - 0.5)
    size = np.sqrt(masks.mean(axis=(1, 2)))
    places = top / rows.shape[1], bottom / rows.shape[1], width, off_centre, size
    return np.stack(places, axis=1, dtype=np.float32)


def stacked_regions(codebook: Codebook, descriptions: Sequence[Description]) -> Array:
    """`region_vectors` of each photo in turn. `first_regions` says where each begins."""
    return np.concatenate([region_vectors(codebook, description) for description in descriptions])


def patch_vectors(codebook: Codebook, description: Description) -> Array:
    """(rows, columns, d): the sum of the centroids of each patch's words, where those lie on a grid."""
    vectors: Array = centred_words(codebook)[description.words].sum(axis=2)
    return vectors


def window_masks(description: Description) -> Array:
    """(windows, rows, columns): the share of each patch that each window covers."""
    corners = description.windows.fractions
    spans = []
    for axis, patches in enumerate(description.words.shape[1::-1]):
        start, end = (patches * corners[:, side, None] - np.arange(patches) for side in (axis, axis + 2))
        spans.append((np.clip(end, 0, 1) - np.clip(start, 0, 1)).astype(np.float32))
    masks: Array = spans[1][:, :, None] * spans[0][:, None, :]
    return masks


def window_vectors(codebook: Codebook, description: Description) -> Array:
    """(windows, d) unit rows: each window as a bag of words, as `region_vectors` has each region."""
    patches = patch_vectors(codebook, description)
    masks = window_masks(description).reshape(len(description.windows), -1)
    return unit_rows(masks @ patches.reshape(-1, patches.shape[2]))
