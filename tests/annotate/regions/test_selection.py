import numpy as np
import pytest

from annotate.regions.selection import Marked, Selector, best_thresholds, distinct

CLUTTER, FIRST_LOOK, SECOND_LOOK, OTHER = range(4)
LOOKS = np.array([(1, 0, -1, 0), (0, 3, 1, 0), (0, -3, 1, 0), (0, 0, 0, 1)])


def regions(kinds, seed):
    return (LOOKS[kinds] + np.random.default_rng(seed).normal(0, 0.05, (len(kinds), 4))).astype("f4")


KINDS = np.repeat([CLUTTER, FIRST_LOOK, SECOND_LOOK], [40, 20, 10])
GROUP, NEGATIVES = regions(KINDS, 0), regions(np.repeat([OTHER, CLUTTER], [60, 5]), 1)
CLUSTERS = [np.flatnonzero(kind == KINDS) for kind in (SECOND_LOOK, CLUTTER, FIRST_LOOK)]
MARKS = np.repeat([CLUTTER, FIRST_LOOK, SECOND_LOOK, OTHER], [10, 6, 3, 10])
VALIDATION = Marked(regions(MARKS, 2), np.isin(MARKS, (FIRST_LOOK, SECOND_LOOK)))


@pytest.mark.parametrize("validation", [None, Marked(VALIDATION.vectors, np.zeros(len(MARKS), bool))])
def test_without_a_guide_the_largest_cluster_is_taken(validation):
    choice = Selector().choose(GROUP, NEGATIVES, validation, CLUSTERS)
    assert set(KINDS[choice.positives]) == {CLUTTER}
    assert not choice.merged_f1


def test_the_paper_merges_by_own_f1_and_stops_at_zero():
    choice = Selector(tuned=False).choose(GROUP, NEGATIVES, VALIDATION, CLUSTERS)
    assert [KINDS[rows[0]] for rows in choice.clusters] == [FIRST_LOOK, SECOND_LOOK, CLUTTER]
    assert choice.own_f1 == pytest.approx([0.8, 0.5, 0])
    assert choice.merged_f1 == pytest.approx([0.8, 1])
    assert choice.kept == 2


@pytest.mark.parametrize("negatives", [NEGATIVES, NEGATIVES[:0]])
def test_guidance_finds_the_concept_among_its_own_communities(negatives):
    choice = Selector().choose(GROUP, negatives, VALIDATION)
    assert set(KINDS[choice.positives]) == {FIRST_LOOK, SECOND_LOOK}
    assert choice.merged_f1[choice.kept - 1] == max(choice.merged_f1) == 1


def test_a_group_too_small_to_cluster_is_taken_whole():
    assert Selector().choose(GROUP[-2:], NEGATIVES, VALIDATION).positives.tolist() == [0, 1]


def test_best_cuts_equal_a_search_of_all_thresholds():
    random = np.random.default_rng(0)
    margins, positive = random.integers(0, 6, (40, 5)).astype(float), random.random(40) < 0.3

    def f1(column, cut):
        return 2 * (positive & (column > cut)).sum() / (positive.sum() + (column > cut).sum())

    for column, best, cut in zip(margins.T, *best_thresholds(margins, positive), strict=True):
        assert best == f1(column, cut) == max(f1(column, each) for each in range(-1, 6))


def test_a_cluster_that_repeats_earlier_ones_is_dropped():
    clusters = [np.arange(10), np.arange(1, 11), np.arange(7, 14)]
    assert [rows[0] for rows in distinct(clusters, 14)] == [0, 7]
