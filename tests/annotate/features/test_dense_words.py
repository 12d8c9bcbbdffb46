import numpy as np
import pytest

from annotate.codebook import read_codebooks, shipped_codebook, write_codebooks
from annotate.description import Description
from annotate.errors import SightwordsError
from annotate.features.dense import codebook as dense_codebook
from annotate.features.dense.encoder import CHANNELS
from annotate.features.dense.fisher import Mixture, learn_mixture
from annotate.features.dense.patches import _orientation_cells
from annotate.features.dense.words import DenseWords
from tests.painting import THINGS, paint


@pytest.fixture(scope="module")
def words():
    return DenseWords(shipped_codebook("sift"))


@pytest.mark.parametrize("size", [(1, 1), (1, 512), (512, 1), (3, 2), (40, 500), (512, 384)])
def test_any_size_is_described(words, size):
    (description,) = words.describe([np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)])
    shape, colour = np.moveaxis(description.words, -1, 0)
    assert shape.max() < CHANNELS["shape"].words <= colour.min()
    assert colour.max() < len(shipped_codebook("sift").arrays["centroids"])
    assert len(description.region_codes) == description.region_count
    assert np.linalg.norm(description.vector) == pytest.approx(1, abs=1e-4)


def test_a_photo_is_described_alike_in_any_batch(words):
    first, second = paint("ball")[0], paint("kite")[0]
    record = words.describe([first])[0].to_bytes()
    assert words.describe([second, first])[1].to_bytes() == record
    assert Description.from_bytes(record).words.ndim == 3
    assert len(record) < 3200


def test_the_nearest_embedding_shows_the_same_thing(words):
    vectors = np.array(
        [each.vector for each in words.describe([paint(t, s)[0] for t in THINGS for s in range(3)])]
    )
    nearest = (vectors @ vectors.T - 2 * np.eye(9)).argmax(axis=1)
    assert (nearest // 3).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_a_mirror_image_has_the_same_embedding(words):
    pixels = paint("fence")[0]
    plain, mirrored, other = words.describe([pixels, pixels[:, ::-1].copy(), paint("fence", 1)[0]])
    assert plain.vector @ mirrored.vector > 0.97 > plain.vector @ other.vector


def test_region_codes_tell_sky_from_grass(words):
    codes = []
    for description in words.describe([paint("ball", 0)[0], paint("kite", 1)[0]]):
        codes += [description.region_codes[description.region_map[row, 0]].astype(float) for row in (0, -1)]
    sky, grass, other_sky, other_grass = (code / np.linalg.norm(code) for code in codes)
    assert min(sky @ other_sky, grass @ other_grass) > sky @ other_grass + 0.3


def test_cells_equal_a_pixel_by_pixel_histogram():
    image = np.random.default_rng(0).uniform(0, 255, (16, 20)).astype(np.float32)
    dy, dx = np.gradient(image)
    expected = np.zeros(8)
    for y in range(2, 10):
        for x in range(6, 14):
            weight = (1 - abs(y - 5.5) / 4) * (1 - abs(x - 9.5) / 4) / 16 * np.hypot(dx[y, x], dy[y, x])
            turn = np.arctan2(dy[y, x], dx[y, x]) / (np.pi / 4) % 8
            expected[[int(turn), (int(turn) + 1) % 8]] += weight * (1 - turn % 1), weight * (turn % 1)
    assert _orientation_cells(image)[1, 2] == pytest.approx(expected, rel=0.01)


def test_fisher_vectors_equal_the_formula():
    random = np.random.default_rng(0)
    points = random.normal(random.integers(0, 3, (300, 1)), 1, (300, 4)).astype(np.float32)
    mixture, owners = Mixture(learn_mixture(points, 3)), random.integers(0, 2, 300)
    found = mixture.encode(points, (owners == 1).astype(np.float32), owners, 3)

    residuals = (points[owners == 1, None] - mixture.means) / mixture.deviations
    density = mixture.weights * np.exp(-0.5 * (residuals**2).sum(axis=2)) / mixture.deviations.prod(axis=1)
    shares = (density / density.sum(axis=1, keepdims=True) / np.sqrt(mixture.weights))[..., None]
    gradient = np.hstack(
        [(shares * residuals).sum(axis=0), (shares * (residuals**2 - 1)).sum(axis=0) / 2**0.5]
    )
    rooted = (np.sign(gradient) * np.sqrt(np.abs(gradient))).ravel()
    assert found[0] == pytest.approx(rooted / np.linalg.norm(rooted), abs=2e-3)
    assert found[2] == pytest.approx(found[0], abs=2e-3)
    assert not found[3].any()


@pytest.mark.parametrize("blank", [False, True])
def test_a_codebook_is_learned_from_very_few_photos(monkeypatch, blank):
    for name, value in {"PATCHES": 900, "EMBEDDING": 16, "REGION_CODE": 8}.items():
        monkeypatch.setattr(dense_codebook, name, value)
    photos = [np.zeros((8, 8, 3), np.uint8)] if blank else [paint(thing)[0] for thing in THINGS]
    codebook = read_codebooks(write_codebooks([DenseWords.train_codebook(iter(photos))]))["sift"]
    assert all(np.isfinite(array).all() for array in codebook.arrays.values())
    ball, other_ball, kite = DenseWords(codebook).describe(
        [paint("ball", 1)[0], paint("ball", 2)[0], paint("kite", 1)[0]]
    )
    assert ball.embedding.shape == (16,)
    assert blank or ball.vector @ other_ball.vector > ball.vector @ kite.vector


def test_a_codebook_needs_photos():
    with pytest.raises(SightwordsError, match="no photos"):
        DenseWords.train_codebook([])


def test_without_regions_an_annotator_reads_the_same():
    words, pixels = DenseWords(shipped_codebook("sift")), paint("kite")[0]
    (whole,), (divided,) = words.describe([pixels], regions=False), words.describe([pixels])
    assert (whole.region_count, divided.region_count > 1) == (1, True)
    assert np.array_equal(whole.words, divided.words)
    assert np.abs(whole.embedding.astype(int) - divided.embedding).max() <= 1
