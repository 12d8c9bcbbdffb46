import numpy as np
import pytest

from annotate.codebook import naming, shipped_codebook
from annotate.description import Description
from annotate.errors import SightwordsError
from annotate.features.patch_words import PatchWords, _look
from annotate.features.product_quantiser import ProductQuantiser
from annotate.features.region_codes import region_embeddings
from annotate.regions.histograms import region_vectors
from annotate.regions.maps import stretch
from annotate.sampling import even_sample
from annotate.siglip.towers import ImageTower, TextTower
from tests.painting import LABELS, THINGS, paint

CODEBOOK = shipped_codebook("full")


@pytest.fixture(scope="module")
def words():
    return PatchWords(CODEBOOK)


def described(words, thing, seed):
    """A stored description, and its regions that hold most of the sky, of the grass and of the thing."""
    pixels, labels = paint(thing, seed)
    description = Description.from_bytes(words.describe([pixels])[0].to_bytes())
    labels = stretch(labels, description.region_map.shape)
    places = [description.region_map[labels == LABELS.index(name)] for name in ("sky", "grass", thing)]
    return description, [np.bincount(place).argmax() for place in places]


def test_the_same_stuff_gets_like_words_in_another_photo(words):
    first, second = (
        region_vectors(CODEBOOK, description)[regions]
        for description, regions in (described(words, "ball", seed) for seed in (0, 1))
    )
    assert (first @ second.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_stored_region_codes_keep_what_the_model_saw_and_can_be_compared_with_text(words):
    description, regions = described(words, "ball", 2)
    stored = region_embeddings(CODEBOOK, description)
    (seen,) = _look(ImageTower(), [paint("ball", 2)[0]])
    assert (stored * seen.regions).sum(axis=1).min() > 0.88
    texts = TextTower().embed(["blue sky", "green grass"])
    assert (texts @ stored[regions].T).argmax(axis=1).tolist() == [0, 1]
    assert len(description.to_bytes()) < 4500


@pytest.mark.parametrize("shape", [(1, 1), (1, 512), (512, 3), (9, 500)])
def test_every_region_of_a_sliver_has_an_embedding(words, shape):
    (description,) = words.describe([np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)])
    lengths = np.linalg.norm(region_embeddings(CODEBOOK, description), axis=1)
    assert lengths == pytest.approx(np.ones(description.region_count), abs=1e-4)


def test_a_codebook_from_three_photos_has_the_shipped_shapes_and_works():
    photos = [paint(thing)[0] for thing in THINGS]
    codebook = PatchWords.train_codebook(iter(photos))
    assert {name: array.shape for name, array in codebook.arrays.items()} == {
        name: array.shape for name, array in (CODEBOOK.arrays | naming(CODEBOOK.model)).items()
    }
    assert len(np.unique(PatchWords(codebook).describe(photos[:1])[0].words)) > 100
    with pytest.raises(SightwordsError, match="no photos"):
        PatchWords.train_codebook([])


def test_the_product_quantiser_takes_the_nearest_word_of_each_part():
    random = np.random.default_rng(0)
    centroids, vectors = random.normal(size=(3, 20, 4)), random.normal(size=(50, 12))
    quantiser = ProductQuantiser(centroids)
    codes = quantiser.encode(vectors)
    assert np.array_equal(
        codes, np.linalg.norm(vectors.reshape(50, 3, 1, 4) - centroids, axis=3).argmin(axis=2)
    )
    assert np.array_equal(quantiser.encode(quantiser.decode(codes)), codes)


def test_a_sample_is_bounded_and_favours_neither_end():
    sample = even_sample(iter(range(10_000)), 500)
    assert len(set(sample)) == 500
    assert np.mean(sample) == pytest.approx(5000, abs=400)
    assert even_sample("ab", 5) == ["a", "b"]
