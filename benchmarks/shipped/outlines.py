"""Rewrites the shipped outlines of regions from Natural Earth's ne_10m_admin_1_states_provinces_lakes.shp.

Run it after `gazetteer.py`, whose towns say which region each outline is.
"""

import argparse

import cv2
import numpy as np
import shapefile

from benchmarks.shipped.gazetteer import lines
from indexer.files.places.gazetteer import gazetteer
from indexer.files.places.outlines import CELLS_PER_DEGREE, FILE, cell_of

AGREEMENT = 0.9
"""Of the towns inside an outline. Where fewer share a region, the two sources divide the land differently."""
FRACTION_BITS = 4
NEIGHBOURS = np.ones((3, 3), np.uint8)


def drawn(path: str) -> np.ndarray:
    """Each cell has its outline's number, from 1."""
    cells = np.zeros((180 * CELLS_PER_DEGREE, 360 * CELLS_PER_DEGREE), np.uint16)
    for number, shape in enumerate(shapefile.Reader(path).iterShapes(), 1):
        points = (np.add(shape.points, (180, 90)) * CELLS_PER_DEGREE - 0.5) * 2**FRACTION_BITS
        rings = np.split(np.rint(points).astype(np.int32), shape.parts[1:])
        cv2.fillPoly(cells, rings, number, shift=FRACTION_BITS)
    return cells


def interior(cells: np.ndarray) -> np.ndarray:
    """Without the cells at a border, which the outlines are too coarse for."""
    return np.where(cv2.erode(cells, NEIGHBOURS) == cv2.dilate(cells, NEIGHBOURS), cells, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapefile")
    outlines, places = drawn(parser.parse_args().shapefile), gazetteer()
    names, region_of_area = np.unique(["", *places.region_keys], return_inverse=True)
    regions = region_of_area[1:][places.areas]
    around = interior(outlines).ravel()[
        list(map(cell_of, places.latitudes.tolist(), places.longitudes.tolist()))
    ]
    region_of_outline = np.zeros(outlines.max() + 1, np.uint16)
    for outline in np.unique(around[around > 0]):
        votes = np.bincount(regions[around == outline])
        region_of_outline[outline] = votes.argmax() if votes.max() >= AGREEMENT * votes.sum() else 0
    cells = interior(region_of_outline[outlines]).ravel()
    starts = np.flatnonzero(np.diff(cells.astype(np.int32), prepend=-1))
    np.savez_compressed(
        FILE,
        start_steps=np.diff(starts, prepend=0).astype(np.int32),
        regions=cells[starts],
        names=lines(names),
    )


if __name__ == "__main__":
    main()
