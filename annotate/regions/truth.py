"""What masks say about regions, and how well detections agree with them."""

import numpy as np

from annotate.arrays import Array
from annotate.regions.histograms import stretch

BACKGROUND = -2
"""A pixel or region that is known to be none of the concepts."""
VOID = -1
"""One that nobody labelled. It is neither learned from nor scored."""


def overlaps(segments: Array, labels: Array, concepts: int) -> Array:
    """(regions, concepts + 2) pixels of each label in each region. Labels index its columns, BACKGROUND too."""
    columns = concepts + 2
    cells = stretch(segments, labels.shape).astype(np.intp) * columns + labels % columns
    return np.bincount(cells.ravel(), minlength=(int(segments.max()) + 1) * columns).reshape(-1, columns)


def true_labels(overlap: Array) -> Array:
    """For each region, the label that covers more than two thirds of it, or VOID."""
    concepts = overlap.shape[1] - 2
    best = overlap.argmax(axis=1)
    labels = np.where(best < concepts, best, best - overlap.shape[1])
    return np.where(3 * overlap.max(axis=1) > 2 * overlap.sum(axis=1), labels, VOID)
