import cv2
import numpy as np
import pytest

from annotate.matching.colours import LEAST_COLOUR_FIT, colour_fit
from annotate.matching.geometry import consensus, fit, move
from annotate.matching.pairs import pairs_by_descriptor, pairs_by_word
from annotate.matching.query import query_from_keypoints, query_from_pixels
from annotate.matching.verification import match

SIZE = (480, 360)
CORNERS = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])


def poster(seed, size=SIZE):
    random, pixels = np.random.default_rng(seed), np.full((*size[::-1], 3), 128, np.uint8)
    for _ in range(size[0] * size[1] // 300):
        corners = random.uniform(0, size) + random.uniform(-22, 22, (3, 2))
        cv2.fillConvexPoly(pixels, corners.astype(np.int32), random.integers(0, 256, 3).tolist(), cv2.LINE_AA)
    return pixels


def seen_through(pixels, quad, size=(300, 240)):
    mapping = cv2.getPerspectiveTransform(np.float32(quad) * np.float32(SIZE), CORNERS * np.float32(size))
    return cv2.warpPerspective(pixels, mapping, size, borderValue=(70, 60, 50))


def verified(describer, query, photo):
    (keypoints,) = describer.describe([photo])
    pairs = [pairs_by_descriptor(describer.quantiser, view, keypoints) for view in query]
    found = [match(view, keypoints, each, each.agreement()) for view, each in zip(query, pairs, strict=True)]
    return [each for each in found if each and each.verified]


@pytest.mark.parametrize(
    "quad",
    [
        [[0.1, 0.2], [0.5, 0.2], [0.5, 0.6], [0.1, 0.6]],
        [[0.5, 0.1], [0.9, 0.35], [0.75, 0.8], [0.35, 0.55]],
        [[0.9, 0.9], [0.3, 0.9], [0.3, 0.3], [0.9, 0.3]],
        [[0.2, 0.25], [0.8, 0.1], [0.85, 0.9], [0.2, 0.7]],
    ],
    ids=["crop", "turned", "upside down", "from aside"],
)
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_outline_is_where_the_example_was_cut(describer, quad, mirrored):
    quad = np.array(quad)[[1, 0, 3, 2] if mirrored else slice(None)]
    query = query_from_pixels(describer.quantiser, seen_through(poster(0), quad))
    (found,) = verified(describer, query, poster(0))
    assert found.view.mirrored == mirrored
    np.testing.assert_allclose(found.outline(), quad, atol=0.02)
    truth = cv2.getPerspectiveTransform(CORNERS, np.float32(quad))
    sources, targets = found.points()
    np.testing.assert_allclose(move(truth, sources), targets, atol=0.025)


def test_a_snapshot_of_the_whole_photo_outlines_the_whole_photo(describer):
    snapshot = seen_through(poster(0), [[-0.4, -0.2], [1.3, -0.4], [1.4, 1.3], [-0.2, 1.4]], SIZE)
    (found,) = verified(describer, query_from_pixels(describer.quantiser, snapshot), poster(0))
    np.testing.assert_allclose(found.outline(), CORNERS, atol=0.01)


def test_stored_keypoints_serve_as_an_example_even_for_a_mirror_image(describer):
    query = query_from_keypoints(
        describer.quantiser, describer.describe([poster(0)])[0], (0.1, 0.2, 0.5, 0.6)
    )
    (found,) = verified(describer, query, poster(0)[:, ::-1].copy())
    np.testing.assert_allclose(found.outline(), [[0.9, 0.2], [0.4, 0.2], [0.4, 0.8], [0.9, 0.8]], atol=0.02)


def test_other_pictures_in_the_same_style_are_not_verified(describer):
    query = query_from_pixels(describer.quantiser, poster(0))
    assert not any(verified(describer, query, poster(seed)) for seed in range(1, 9))


@pytest.mark.parametrize(("side", "expected"), [(80, 0), (240, 1)], ids=["a shared logo", "a shared object"])
def test_what_two_pictures_share_must_be_more_than_a_logo(describer, side, expected):
    example, photo = poster(1), poster(2)
    example[20 : 20 + side, 30 : 30 + side] = photo[90 : 90 + side, 200 : 200 + side] = poster(
        3, (side, side)
    )
    assert len(verified(describer, query_from_pixels(describer.quantiser, example), photo)) == expected


def test_a_crop_of_clear_sky_fits_its_own_photo_by_colour(describer):
    photos = [poster(0), poster(1)]
    photos[0][:220], photos[1][:220] = (90, 150, 230), (110, 150, 200)
    view = query_from_pixels(describer.quantiser, photos[0][10:170, 100:300].copy())[0]
    own, other = (colour_fit(view, each, pairs_by_word(view, each)) for each in describer.describe(photos))
    assert own > LEAST_COLOUR_FIT > other


def test_five_right_pairs_are_found_among_a_hundred():
    sources, targets = np.random.default_rng(0).uniform((0, 0, 0.01, 0), (1, 1, 0.1, 6.28), (2, 100, 4))
    x, y, size, angle = sources[:5].T
    targets[:5] = np.column_stack([0.8 - y / 2, 0.1 + x / 2, size / 2, angle + np.pi / 2])
    assert np.flatnonzero(consensus(sources, targets)).tolist() == [0, 1, 2, 3, 4]


def test_pairs_along_one_line_still_give_a_mapping():
    sources = np.float32([[x, 0.5, 0.02, 0] for x in np.linspace(0.1, 0.9, 15)])
    np.testing.assert_allclose(fit(sources, sources / 2), np.diag([0.5, 0.5, 1]), atol=1e-4)
