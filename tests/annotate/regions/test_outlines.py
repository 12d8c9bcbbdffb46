import cv2
import numpy as np
import pytest

from annotate.regions.outlines import outlines


def areas(polygons):
    return sorted(cv2.contourArea(np.array(polygon, np.float32)) for polygon in polygons)


def test_a_region_with_a_hole_has_two_borders_and_joined_regions_have_one():
    region_map = np.zeros((40, 60), np.uint8)
    region_map[10:30, 15:45] = 1
    assert areas(outlines(region_map, [0])) == pytest.approx([0.25, 1], abs=0.01)
    assert areas(outlines(region_map, [0, 1])) == [1]
    (inner,) = outlines(region_map, [1])
    assert [*np.min(inner, axis=0), *np.max(inner, axis=0)] == pytest.approx(
        [0.25, 0.25, 0.75, 0.75], abs=0.01
    )


def test_a_single_cell_is_drawn_and_an_absent_region_is_not():
    region_map = np.zeros((40, 60), np.uint8)
    region_map[20, 30] = 1
    assert len(outlines(region_map, [1])) == 1
    assert outlines(region_map, [2]) == []
