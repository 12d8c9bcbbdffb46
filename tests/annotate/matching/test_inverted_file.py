import numpy as np
import pytest

from annotate.matching import inverted_file
from annotate.matching.inverted_file import CLOSENESS, FEW_KEYPOINTS, InvertedFile, build_inverted_file
from annotate.matching.keypoints import Keypoints

WORDS = np.array([0, 1, 2, 700, 65_535], np.uint16)


def random_signatures(random, count):
    """So few bits vary that about half of all pairs are near."""
    return random.integers(0, 2**19, count, np.uint64) | random.integers(0, 2**32, count, np.uint64) << 32


def random_photo(random, count):
    return Keypoints(np.sort(random.choice(WORDS, count)), random_signatures(random, count), None, None, None)


def obvious_score(photo, words, signatures, weights):
    total = 0
    for word, signature, weight in zip(words, signatures, weights, strict=True):
        bits = [
            int((signature ^ other) % 2**32).bit_count() for other in photo.signatures[photo.words == word]
        ]
        near = [CLOSENESS[each] for each in bits if each < len(CLOSENESS)]
        total += weight * sum(near) / np.sqrt(max(len(near), 1))
    return total / np.sqrt(max(len(photo.words), FEW_KEYPOINTS))


@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_the_obvious_sum(seed, monkeypatch):
    monkeypatch.setattr(inverted_file, "PHOTOS_AT_ONCE", 4)
    monkeypatch.setattr(inverted_file, "BLOCKS_AT_ONCE", 7)
    random = np.random.default_rng(seed)
    photos = [random_photo(random, count) for count in (0, 150, *random.integers(0, 40, 12), 0)]
    probes = random.choice([*WORDS, 9], 25), random_signatures(random, 25), random.random(25)
    scores = InvertedFile(build_inverted_file(photos)).scores(*probes)
    assert np.count_nonzero(scores) > 5
    np.testing.assert_allclose(scores, [obvious_score(photo, *probes) for photo in photos], rtol=1e-5)


@pytest.mark.parametrize(("keypoints", "probes"), [(0, 3), (3, 0), (0, 0)])
def test_nothing_matches_nothing(keypoints, probes):
    random = np.random.default_rng(0)
    file = InvertedFile(build_inverted_file([random_photo(random, keypoints)]))
    assert file.scores(WORDS[:probes], random_signatures(random, probes), np.ones(probes)).tolist() == [0]
