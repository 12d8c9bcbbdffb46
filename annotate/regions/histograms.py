"""Regions as bags of visual words, and where they lie."""

from collections.abc import Iterable

import numpy as np

from annotate.arrays import Array
from annotate.tag import Box


def stretch(labels: Array, shape: tuple[int, ...]) -> Array:
    """A map of labels at another size, each cell taking the label under its centre."""
    rows, columns = ((np.arange(to) + 0.5) * size / to for size, to in zip(labels.shape, shape, strict=True))
    stretched: Array = labels.take(rows.astype(int), axis=0).take(columns.astype(int), axis=1)
    return stretched


def box_of(mask: Array) -> Box:
    """The box round the true cells, of which there must be one."""
    height, width = mask.shape
    rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
    left, top = columns[0], rows[0]
    return left / width, top / height, (columns[-1] + 1 - left) / width, (rows[-1] + 1 - top) / height
