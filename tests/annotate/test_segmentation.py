import zlib

import numpy as np
import pytest
from scipy import ndimage

from annotate.regions.truth import overlaps
from annotate.segmentation import MOST_REGIONS, SMALLEST_REGION, segment
from tests.painting import LABELS, THINGS, paint

SHAPES = [(1, 1), (1, 512), (512, 1), (2, 3), (7, 512), (61, 59), (384, 512)]


def blotches(shape):
    cells = np.random.default_rng(1).integers(0, 256, (shape[0] // 32 + 1, shape[1] // 32 + 1, 3), np.uint8)
    return cells.repeat(32, axis=0).repeat(32, axis=1)[: shape[0], : shape[1]]


def noise(shape):
    return np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("picture", [blotches, noise])
def test_every_cell_is_in_one_connected_region(picture, shape):
    region_map = segment(picture(shape))
    areas = np.bincount(region_map.ravel())
    assert region_map.dtype == np.uint8
    assert len(areas) <= MOST_REGIONS
    assert areas.tolist() == sorted(areas, reverse=True)
    assert areas.min() >= SMALLEST_REGION * region_map.size
    assert [ndimage.label(region_map == region)[1] for region in range(len(areas))] == [1] * len(areas)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("grain", [0, 2])
def test_a_flat_picture_is_one_region(shape, grain):
    pixels = np.random.default_rng(0).normal((200, 120, 40), grain, (*shape, 3)).astype(np.uint8)
    assert not segment(pixels).any()


@pytest.mark.parametrize("thing", THINGS)
def test_regions_follow_the_painted_things_in_a_small_map(thing):
    pixels, labels = paint(thing)
    region_map = segment(pixels)
    assert overlaps(region_map, labels, len(LABELS)).max(axis=1).sum() > 0.94 * labels.size
    assert len(zlib.compress(region_map.tobytes())) < 512
    assert np.array_equal(region_map, segment(pixels))


def test_two_spots_of_one_colour_are_two_regions():
    pixels = np.full((120, 240, 3), 255, np.uint8)
    pixels[30:90, 20:80] = pixels[30:90, 160:220] = (200, 0, 0)
    region_map = segment(pixels)
    middle = region_map[len(region_map) // 2]
    assert len({middle[len(middle) * percent // 100] for percent in (20, 50, 80)}) == 3


def test_texture_alone_parts_regions():
    pixels = np.full((240, 240, 3), 128, np.uint8)
    pixels[:, 120:] = np.where(np.arange(240) // 2 % 2, 48, 208)[:, None, None]
    region_map = segment(pixels)
    assert region_map[30, 10] == region_map[5, 20] != region_map[30, 50] == region_map[5, 40]
