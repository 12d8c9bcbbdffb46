"""Learning from painted photos, which the real model sees as grass under a sky, and from people's labels."""

import numpy as np
import pytest

from annotate.arrays import read_archive, write_archive
from annotate.codebook import shipped_codebook
from annotate.concepts.concept_list import Concept, ConceptList, read_concept_list
from annotate.concepts.groups import PERSON_WEIGHT, HumanLabels, LabelledSample, concept_targets
from annotate.concepts.learning import learn_tagger
from annotate.concepts.reading import ConceptReader
from annotate.errors import SightwordsError
from annotate.features.kinds import extractor
from annotate.learning.model_file import read_model, write_model
from annotate.regions.maps import stretch
from annotate.tag import SHOWN_SCORE
from tests.painting import LABELS, THINGS, paint

FULL, SIFT, CONCEPTS = shipped_codebook("full"), shipped_codebook("sift"), read_concept_list()
READER = ConceptReader.of(FULL.model, CONCEPTS, embed=None)
PAINTED = [paint(thing, seed) for thing in THINGS for seed in range(10)]
BALLS, FENCES, KITES = range(10), range(10, 20), range(20, 30)


@pytest.fixture(scope="module")
def sift():
    return extractor(SIFT).describe([pixels for pixels, _ in PAINTED])


@pytest.fixture(scope="module")
def full():
    """The painted photos, then six plain ones that show nothing."""
    plain = [np.full((64, 64, 3), shade, np.uint8) for shade in range(0, 60, 10)]
    return extractor(FULL).describe([*(pixels for pixels, _ in PAINTED), *plain])


@pytest.fixture(scope="module")
def tagger(full):
    return learn_tagger(FULL, LabelledSample(full), CONCEPTS, READER)


def having(name, tags):
    return {
        row: tag
        for row, each in enumerate(tags)
        for tag in each
        if tag.name == name and tag.score >= SHOWN_SCORE
    }


def share_in_mask(tag, description, row, label):
    truth = stretch(PAINTED[row][1], description.region_map.shape) == LABELS.index(label)
    return truth[np.isin(description.region_map, tag.regions)].mean()


def test_a_detector_is_learned_with_no_labels_and_finds_the_right_regions(tagger, full):
    grass = having("grass", tagger.tag(full))
    assert len(grass) >= 20
    assert max(grass) < len(PAINTED)
    assert {tag.source for tag in grass.values()} == {"region"}
    assert np.mean([share_in_mask(tag, full[row], row, "grass") for row, tag in grass.items()]) > 0.9


def test_learning_is_seeded_and_survives_its_file(tagger, full):
    again = read_model(write_model(learn_tagger(FULL, LabelledSample(full), CONCEPTS, READER)))
    assert again.tag(full) == tagger.tag(full)


def test_tags_do_not_depend_on_the_batch(tagger, full):
    for alone, together in zip(
        (tagger.tag([each])[0] for each in full[::7]), tagger.tag(full)[::7], strict=True
    ):
        assert [tag.name for tag in alone] == [tag.name for tag in together]
        assert [tag.score for tag in alone] == pytest.approx([tag.score for tag in together], abs=1e-3)


@pytest.mark.parametrize("count", [0, 1, 4])
def test_too_few_examples_leave_it_to_the_text_model(full, count):
    tags = [
        tag
        for each in learn_tagger(FULL, LabelledSample(full[:count]), CONCEPTS, READER).tag(full)
        for tag in each
    ]
    assert {tag.source for tag in tags} == {"text"}


def test_an_empty_list_tags_nothing(full):
    nothing = ConceptList(())
    tagger = learn_tagger(
        FULL, LabelledSample(full), nothing, ConceptReader.of(FULL.model, nothing, embed=None)
    )
    assert not any(read_model(write_model(tagger)).tag(full))


def test_a_short_list_gives_no_tag_for_want_of_rivals(full):
    short = ConceptList([Concept("giraffe"), Concept("grass", "stuff"), Concept("kitchen", "scene")])
    tagger = learn_tagger(FULL, LabelledSample(full), short, ConceptReader.of(FULL.model, short, embed=None))
    tags = read_model(write_model(tagger)).tag(full)
    assert having("giraffe", tags) == having("kitchen", tags) == {}
    assert len(having("grass", tags)) >= 10


def test_rejections_carry_over_to_photos_like_them(tagger, full):
    labels = {"grass": HumanLabels(rejected=frozenset(FENCES[:7]))}
    before, after = (
        set(having("grass", each.tag(full)))
        for each in (tagger, learn_tagger(FULL, LabelledSample(full, labels), CONCEPTS, READER))
    )
    assert len(after & set(FENCES[7:])) < len(before & set(FENCES[7:]))


def test_people_overrule_the_text_model_and_a_kind_counts_for_its_parents():
    odds = np.full((3, len(CONCEPTS.names)), -9.0)
    odds[2, CONCEPTS.names.index("duck")] = 9
    sample = LabelledSample(
        [None] * 3, {"duck": HumanLabels(frozenset({0, 2}), frozenset({1}), frozenset({2}))}
    )
    targets = concept_targets(sample, CONCEPTS, odds)
    assert targets[:, CONCEPTS.names.index("duck")].tolist() == [1, PERSON_WEIGHT, -PERSON_WEIGHT]
    assert targets[:, CONCEPTS.names.index("bird")].tolist() == [1, 1, -1]


def test_keywords_teach_what_can_be_seen_and_nothing_else(sift):
    labels = {
        thing: HumanLabels(frozenset(rows[:7]))
        for thing, rows in zip(THINGS, (BALLS, FENCES, KITES), strict=True)
    }
    labels["holiday"] = HumanLabels(frozenset({0, 3, 5, 11, 14, 16, 20, 22, 25}))
    tagger = read_model(write_model(learn_tagger(SIFT, LabelledSample(sift, labels), CONCEPTS, None)))
    assert set(tagger.names) == set(THINGS)
    assert [[(tag.name, tag.source) for tag in tags] for tags in tagger.tag(sift[9::10])] == [
        [(thing, "annotator")] for thing in THINGS
    ]


@pytest.mark.parametrize(
    "rows", [(), BALLS[:4], range(30), range(0, 30, 2)], ids=["none", "few", "all", "any"]
)
def test_without_a_text_model_or_a_learnable_keyword_there_is_no_tagger(sift, rows):
    assert (
        learn_tagger(SIFT, LabelledSample(sift, {"x": HumanLabels(frozenset(rows))}), CONCEPTS, None) is None
    )


def test_marked_regions_guide_a_detector(sift):
    def ball_regions(row):
        region_map = sift[row].region_map
        truth = stretch(PAINTED[row][1], region_map.shape) == LABELS.index("ball")
        return tuple(r for r in range(sift[row].region_count) if truth[region_map == r].mean() > 0.5)

    marked = {row: ball_regions(row) for row in BALLS[:2]}
    labels = HumanLabels(confirmed=frozenset(BALLS[:8]), rejected=frozenset(range(14, 26)), marked=marked)
    found = having("toy", learn_tagger(SIFT, LabelledSample(sift, {"toy": labels}), CONCEPTS, None).tag(sift))
    assert set(found) == set(BALLS)
    assert found[9].source == "region"
    assert share_in_mask(found[9], sift[9], 9, "ball") > 0.8


@pytest.mark.parametrize("part", ["bias", "rarity", "checksums", "text.vectors"])
def test_a_damaged_tagger_is_refused(tagger, part):
    header, arrays = read_archive("model", write_model(tagger))
    with pytest.raises(SightwordsError, match="damaged"):
        read_model(write_archive("model", header, arrays | {part: arrays[part][1:]}))
