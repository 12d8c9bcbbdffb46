import numpy as np
import pytest

from annotate.codebook import Codebook
from annotate.description import Description
from annotate.regions.histograms import region_histograms, region_places, region_vectors, word_shares
from annotate.regions.maps import box_of
from annotate.regions.truth import BACKGROUND, VOID, agreements, overlaps, true_labels

CODEBOOK = Codebook("dog", {"centroids": np.array([(1, 0), (-1, 0), (0, 1), (0, -1)], np.float32)})
SEGMENTS = np.array([[0, 0, 0, 1]] * 2, np.uint8)
NO_EMBEDDING = np.zeros(0, np.int8)


def test_a_grid_word_on_a_border_counts_for_both_regions():
    description = Description(np.array([[[0], [2]]], np.uint16), SEGMENTS, NO_EMBEDDING)
    words, shares = word_shares(description)
    assert words.tolist() == [0, 2]
    assert shares == pytest.approx(np.array([(2 / 3, 1 / 3), (0, 1)]))
    assert region_vectors(CODEBOOK, description) == pytest.approx(np.array([(2, 1) / np.sqrt(5), (0, 1)]))


def test_a_map_smaller_than_the_grid_counts_every_word():
    words = np.arange(4, dtype=np.uint16).reshape(2, 1, 2)
    assert word_shares(Description(words, SEGMENTS[:1, :1], NO_EMBEDDING))[1].tolist() == [[0.25] * 4]


@pytest.mark.parametrize(
    ("words", "positions", "expected"),
    [
        ([3, 1], [(191, 0), (192, 255)], [[0, 0, 0, 1], [0, 1, 0, 0]]),
        ([2], [(255, 255)], [[0, 0, 0, 0], [0, 0, 1, 0]]),
        ([], [], [[0, 0, 0, 0], [0, 0, 0, 0]]),
    ],
)
def test_scattered_words_go_to_the_region_under_them(words, positions, expected):
    places = np.array(positions, np.uint8).reshape(-1, 2)
    description = Description(np.array(words, np.uint16)[:, None], SEGMENTS, NO_EMBEDDING, places)
    assert region_histograms(CODEBOOK, description).tolist() == expected


def test_boxes_and_places_are_fractions_of_the_photo():
    assert box_of(SEGMENTS == 1) == (0.75, 0, 0.25, 1)
    places = region_places(Description(np.zeros((0, 1)), SEGMENTS, NO_EMBEDDING))
    assert places[1].tolist() == [0, 1, 0.25, 0.375, 0.5]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([0, 0, 0, 1], 0),
        ([1, 1, 0], VOID),
        ([1, 1, VOID], VOID),
        ([BACKGROUND, BACKGROUND, BACKGROUND, 0], BACKGROUND),
        ([VOID] * 4, VOID),
    ],
)
def test_a_label_must_cover_more_than_two_thirds(labels, expected):
    assert true_labels(overlaps(np.zeros((1, 1), np.uint8), np.array([labels]), 2)).tolist() == [expected]


def test_pixels_count_the_segments_that_are_not_scored():
    region_map = np.array([[0, 0, 1, 1, 2, 2, 3, 3]], np.uint8)
    labels = np.array([[0, 0, 0, BACKGROUND, VOID, VOID, BACKGROUND, BACKGROUND]])
    detected = np.array([[True], [False], [True], [True]])
    by_segment, by_pixel = agreements(detected, overlaps(region_map, labels, 1), np.array([0, 2]))
    assert (by_segment.quality(0).precision, by_segment.quality(0).recall) == (0.5, 1)
    assert (by_pixel.quality(0).precision, by_pixel.quality(0).recall) == (0.5, 2 / 3)
    assert by_segment.interval([0]) == pytest.approx((2 / 3, 1))
