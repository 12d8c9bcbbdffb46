import numpy as np
import pytest
from PIL import Image, ImageDraw

from annotate.matching.copies import near_pairs, same_picture, same_shape


def test_near_hashes_are_paired_among_many():
    random = np.random.default_rng(0)
    hashes = random.integers(0, 2**64, 20_000, np.uint64)
    for number in range(200):
        flipped = sum(1 << int(bit) for bit in random.choice(64, number % 5, replace=False))
        hashes[10_000 + number] = hashes[number] ^ np.uint64(flipped)
    assert near_pairs(hashes).tolist() == [[number, 10_000 + number] for number in range(200)]


@pytest.mark.parametrize("count", [0, 1, 5000])
def test_equal_hashes_do_not_give_every_pair(count):
    pairs = near_pairs(np.zeros(count, np.uint64))
    assert max(count - 1, 0) <= len(pairs) <= 72 * count


def page(seed):
    random, picture = np.random.default_rng(seed), Image.new("RGB", (384, 512), "white")
    for top in range(30, 480, 14):
        text = "".join(random.choice(list("etaoinshrdlu  "), 66))
        ImageDraw.Draw(picture).text((30, top), text, "black")
    return np.asarray(picture)


def test_pages_with_one_layout_and_other_words_differ():
    assert same_picture(page(0), np.asarray(Image.fromarray(page(0)).resize((230, 307))))
    assert not same_picture(page(0), page(1))


def test_two_dark_frames_are_not_copies_for_being_dark():
    first, second = np.kron(np.random.default_rng(0).integers(0, 5, (2, 30, 40, 1)), np.ones((8, 8, 3)))
    assert not same_picture(first.astype(np.uint8), second.astype(np.uint8))


@pytest.mark.parametrize(
    ("size", "expected"),
    [((133, 100), True), ((1365, 1024), True), ((1500, 1000), False), ((3000, 4000), False)],
)
def test_shapes_agree_up_to_rounding(size, expected):
    assert same_shape((4000, 3000), size) == expected
