"""Maps of cells that are stretched over a photo: its regions, and masks."""

from functools import lru_cache

import numpy as np

from annotate.arrays import Array
from annotate.tag import Box


def stretch(labels: Array, shape: tuple[int, ...]) -> Array:
    """A map at another height and width, each cell taking the label under its centre."""
    rows, columns = (_cells_under(size, to) for size, to in zip(labels.shape[:2], shape, strict=True))
    stretched: Array = labels.take(rows, axis=0).take(columns, axis=1)
    return stretched


@lru_cache(maxsize=256)
def _cells_under(size: int, to: int) -> Array:
    return ((np.arange(to) + 0.5) * size / to).astype(int)


def box_of(mask: Array) -> Box:
    """The box round the true cells, of which there must be one."""
    height, width = mask.shape
    rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
    left, top = columns[0], rows[0]
    return left / width, top / height, (columns[-1] + 1 - left) / width, (rows[-1] + 1 - top) / height


def box_overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    width, height = (
        max(
            min(first[axis] + first[axis + 2], second[axis] + second[axis + 2])
            - max(first[axis], second[axis]),
            0,
        )
        for axis in (0, 1)
    )
    return width * height / (first[2] * first[3] + second[2] * second[3] - width * height)
