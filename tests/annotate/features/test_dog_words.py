import numpy as np
import pytest

from annotate.errors import SightwordsError
from annotate.features.dog_words import DogWords
from annotate.learning.photo_vectors import histogram_vectors
from tests.painting import paint


@pytest.fixture(scope="module")
def codebook():
    return DogWords.train_codebook([paint("ball")[0]])


def test_words_lie_where_the_detail_is(codebook):
    pixels = np.full((200, 400, 3), 128, np.uint8)
    pixels[120:180, 300:380] = paint("fence")[0][90:150, 120:200]
    (description,) = DogWords(codebook).describe([pixels])
    assert len(description.words) == len(description.positions) > 10
    assert np.median(description.positions, axis=0) / 256 == pytest.approx((0.85, 0.75), abs=0.06)


def test_a_blank_photo_has_no_words_and_the_whole_frame(codebook):
    descriptions = DogWords(codebook).describe([np.zeros((1, 1, 3), np.uint8)])
    (vector,) = histogram_vectors(codebook, descriptions)
    assert not vector[:-4].any()
    assert vector[-4:].tolist() == [0, 0, 1, 1]


def test_a_labelled_box_joins_the_histogram(codebook):
    descriptions = DogWords(codebook).describe([paint("kite")[0]])
    (vector,) = histogram_vectors(codebook, descriptions, [(0.25, 0.5, 0.125, 0.25)])
    assert np.linalg.norm(vector[:-4]) == pytest.approx(1)
    assert vector[-4:].tolist() == [0.25, 0.5, 0.125, 0.25]


def test_blank_photos_give_no_vocabulary():
    with pytest.raises(SightwordsError, match="no keypoints"):
        DogWords.train_codebook([np.zeros((50, 50, 3), np.uint8)])
