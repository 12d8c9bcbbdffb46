import numpy as np
import pytest

from annotate.codebook import read_codebooks, write_codebooks
from annotate.errors import SightwordsError
from annotate.matching.detection import MIRRORED_BINS, detect, root_sift
from annotate.matching.keypoints import PHOTO_AREA, PHOTO_KEYPOINTS, Keypoints, KeypointWords
from tests.painting import paint


def test_a_record_is_small_and_reads_back(describer):
    blobs = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    (keypoints,) = describer.describe([blobs.repeat(8, axis=0).repeat(8, axis=1)])
    record = keypoints.to_bytes()
    assert len(keypoints.words) == PHOTO_KEYPOINTS
    assert len(record) < 4600
    for name, array in vars(Keypoints.from_bytes(record)).items():
        np.testing.assert_array_equal(array, getattr(keypoints, name))


def test_stored_frames_are_near_the_detected_ones(describer):
    pixels = paint(size=(240, 400))[0]
    detected = detect(pixels, PHOTO_AREA, PHOTO_KEYPOINTS)[0]
    difference = np.abs(describer.describe([pixels])[0].frames[:, None] - detected)
    difference[..., 2] /= detected[:, 2]
    difference[..., 3] = np.abs(np.sin(difference[..., 3] / 2))
    assert (difference < (0.002, 0.002, 0.06, 0.01)).all(axis=2).any(axis=1).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 512), (512, 2), (5, 5), (300, 300)])
def test_a_blank_picture_of_any_size_has_no_keypoints(describer, shape):
    (keypoints,) = describer.describe([np.full((*shape, 3), 90, np.uint8)])
    read = Keypoints.from_bytes(keypoints.to_bytes())
    assert read.frames.shape == (0, 4)
    assert read.shape.tolist() == [shape[1], shape[0]]


def test_faint_parts_get_keypoints_beside_strong_ones():
    blobs = np.kron(np.random.default_rng(0).normal(size=(48, 64)), np.ones((4, 4)))
    grey = 128 + blobs * np.where(np.arange(256) < 128, 50, 4)
    frames = detect(np.dstack([grey.clip(0, 255)] * 3).astype(np.uint8), PHOTO_AREA, 300)[0]
    assert np.mean(frames[:, 0] > 0.55) > 0.15


def test_mirroring_descriptors_equals_describing_the_mirror_image(describer):
    pixels = paint()[0]
    own, flipped = (detect(each, 10**6, 200)[1] for each in (pixels, pixels[:, ::-1].copy()))
    assert np.median((root_sift(own[:, MIRRORED_BINS]) @ root_sift(flipped).T).max(axis=1)) > 0.99
    quantiser = describer.quantiser
    expected = quantiser.project(own[:, MIRRORED_BINS])
    np.testing.assert_allclose(quantiser.mirror(quantiser.project(own)), expected, atol=1e-3)


def test_a_signature_brings_a_word_nearer_to_its_descriptor(describer):
    quantiser = describer.quantiser
    vectors = quantiser.project(detect(paint()[0], PHOTO_AREA, 200)[1])
    words = quantiser.words(vectors)
    signatures = quantiser.signatures(vectors, words)[:, 0]
    right, wrong = (quantiser.reconstruct(words[:, 0], each) for each in (signatures, signatures[::-1]))
    assert (right * vectors).sum(axis=1).mean() > 0.85 > 0.7 > (wrong * vectors).sum(axis=1).mean()


def test_a_codebook_from_a_few_photos_is_seeded_and_usable():
    photos = [paint(seed=seed)[0] for seed in range(3)]
    codebook = KeypointWords.train_codebook(photos)
    assert KeypointWords.train_codebook(iter(photos)).key == codebook.key
    (keypoints,) = KeypointWords(read_codebooks(write_codebooks([codebook]))["keypoints"]).describe(
        photos[:1]
    )
    assert 20 < len(set(keypoints.words)) <= len(codebook.arrays["centroids"])


@pytest.mark.parametrize("photos", [[], [np.zeros((50, 50, 3), np.uint8)]])
def test_no_codebook_is_learned_from_nothing(photos):
    with pytest.raises(SightwordsError, match="too little detail"):
        KeypointWords.train_codebook(photos)
