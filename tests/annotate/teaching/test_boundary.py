import numpy as np
import pytest

from annotate.teaching.boundary import Reading, place_boundary
from annotate.teaching.lesson import BY_EXAMPLES, BY_NAME


def scores_of(*groups):
    """Seeded scores for groups of (size, level)."""
    levels = np.concatenate([np.full(size, level) for size, level in groups])
    return levels + np.random.default_rng(len(groups)).normal(0, 0.08, len(levels))


def verdicts_for(scores, yes=range(5), no=()):
    verdicts = np.zeros(len(scores), np.int8)
    verdicts[list(yes)], verdicts[list(no)] = 1, -1
    return verdicts


def tagged(scores, verdicts, counts=None):
    counts = np.ones(len(scores)) if counts is None else counts
    boundary = place_boundary([Reading(scores, BY_EXAMPLES)], verdicts, counts)
    return boundary.gains[0] * scores + boundary.bias > 0


@pytest.mark.parametrize("size", [10, 60, 600])
def test_the_unjudged_photos_of_the_tag_are_found_however_many_they_are(size):
    scores = scores_of((size, 1), (600, 0))
    found = tagged(scores, verdicts_for(scores))
    assert found[:size].mean() > 0.9 and not found[size:].any()


def test_a_common_tag_keeps_the_photos_that_show_it_faintly():
    scores = scores_of((100, 1), (100, 0.65), (400, 0))
    found = tagged(scores, verdicts_for(scores))
    assert found[100:200].mean() > 0.8 and not found[200:].any()


def test_rejections_part_a_tag_from_its_near_misses():
    scores = scores_of((60, 1), (20, 0.75), (600, 0))
    before = tagged(scores, verdicts_for(scores))
    after = tagged(scores, verdicts_for(scores, no=range(60, 70)))
    assert before[70:80].mean() > 0.5 and after[70:80].mean() < 0.25 and after[:60].mean() > 0.8


def test_near_misses_that_outnumber_the_tag_are_left_out_unasked_even_if_few_were_sampled():
    scores = scores_of((40, 1), (20, 0.65), (600, 0))
    counts = np.where(np.arange(len(scores)) < 40, 1.0, 30.0)
    even, weighed = (tagged(scores, verdicts_for(scores), each) for each in (None, counts))
    assert weighed[40:60].sum() < even[40:60].sum() / 2 and weighed[:40].mean() > 0.8


@pytest.mark.parametrize(("fitting", "believed"), [(40, True), (400, False), (0, False)])
def test_a_name_is_believed_if_it_fits_the_examples_and_not_ten_times_as_many(fitting, believed):
    by_examples, by_name = scores_of((40, 1), (960, 0)), scores_of((fitting, 1), (1000 - fitting, 0), (0, 0))
    readings = [Reading(by_examples, BY_EXAMPLES), Reading(by_name, BY_NAME, prior=2.4)]
    belief = place_boundary(readings, verdicts_for(by_name), np.ones(1000)).beliefs[1]
    assert belief > 0.8 if believed else belief < 0.05


@pytest.mark.parametrize("verdicts", [[1, 0], [1, -1], [1, 1, 0], [1, -1, 0]])
def test_identical_photos_give_finite_odds(verdicts):
    scores = np.full(len(verdicts), 0.5)
    boundary = place_boundary([Reading(scores, BY_EXAMPLES)], np.array(verdicts), np.ones(len(scores)))
    assert np.isfinite(boundary.gains * scores + boundary.bias).all()
