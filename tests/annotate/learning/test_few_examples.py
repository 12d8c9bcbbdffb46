import numpy as np
import pytest

from annotate.arrays import unit_rows
from annotate.learning.few_examples import learn_from_few


def clustered(sizes, noise=0.06):
    """Unit rows round a centre for each size, and their clusters. Cluster 1 is a near miss of cluster 0."""
    random = np.random.default_rng(0)
    centres = unit_rows(random.normal(size=(len(sizes), 96)))
    centres[1] = unit_rows(centres[0] + 0.7 * centres[1])
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    return unit_rows(centres[clusters] + random.normal(0, noise, (len(clusters), 96))), clusters


def found(vectors, verdicts):
    return learn_from_few(vectors, verdicts).margins(vectors)[:, 0] > 0


@pytest.mark.parametrize("size", [6, 60, 600])
def test_the_unjudged_photos_of_the_concept_are_found_however_many_they_are(size):
    vectors, clusters = clustered([size, 0, *[20] * 30])
    positive = found(vectors, (np.arange(len(vectors)) < 5).astype(np.int8))
    assert positive[clusters == 0].mean() > 0.9
    assert not positive[clusters != 0].any()


def test_answers_part_a_concept_from_its_near_miss():
    vectors, clusters = clustered([60, 60, *[20] * 30])
    verdicts = (np.arange(len(vectors)) < 5).astype(np.int8)
    assert found(vectors, verdicts)[clusters == 1].mean() > 0.3
    verdicts[60:68] = -1
    positive = found(vectors, verdicts)
    assert positive[clusters == 1].mean() < 0.1 and positive[clusters == 0].mean() > 0.8


@pytest.mark.parametrize("verdicts", [[1, 0], [1, -1], [1, 1, 0], [1, -1, 0]])
def test_identical_photos_give_finite_odds(verdicts):
    vectors = np.full((len(verdicts), 4), 0.5, np.float32)
    assert np.isfinite(learn_from_few(vectors, np.array(verdicts)).margins(vectors)).all()
