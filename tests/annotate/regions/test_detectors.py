import subprocess
import sys

import numpy as np
import pytest

from annotate.arrays import read_archive, write_archive
from annotate.codebook import shipped_codebook
from annotate.errors import SightwordsError
from annotate.features.kinds import extractor
from annotate.learning.model_file import read_model, write_model
from annotate.regions.detectors import outscores_rivals
from annotate.regions.fitting import DetectorTrainer, TrainingRegions
from annotate.regions.maps import box_of, stretch
from annotate.regions.recipes import RECIPES
from annotate.regions.selection import SELECTIONS
from annotate.regions.truth import overlaps, true_labels
from annotate.tag import SHOWN_SCORE
from tests.painting import LABELS, THINGS, paint

NAMES = ("sky", "grass", "ball, sphere", "fence", "kite")


def describe(pictures):
    return extractor(shipped_codebook("sift")).describe(pictures)


def examples(seeds):
    pictures, masks = zip(*(paint(thing, seed) for thing in THINGS for seed in seeds), strict=True)
    descriptions = describe(pictures)
    tables = [overlaps(each.region_map, mask - 1, 5) for each, mask in zip(descriptions, masks, strict=True)]
    tags = np.array([table[:, :5].any(axis=0) for table in tables])
    return TrainingRegions(descriptions, tags, true_labels(np.concatenate(tables)))


def train(photos, validation, selection, names=NAMES):
    way, trainer = SELECTIONS[selection], DetectorTrainer(shipped_codebook("sift"), photos, RECIPES["tuned"])
    guide = validation if way.guided else None
    return trainer.train(names, way, [trainer.choose(each, guide) for each in range(len(names))], guide)


@pytest.fixture(scope="module")
def photos():
    return examples(range(10))


@pytest.fixture(scope="module")
def validation():
    return examples(range(20, 22))


@pytest.fixture(scope="module")
def guided(photos, validation):
    return train(photos, validation, "guided")


@pytest.mark.parametrize("selection", ["guided", "guided-plus", "strong"])
def test_a_tag_says_where_its_thing_is(photos, validation, selection):
    detectors = train(photos, validation, selection)
    for thing in THINGS:
        pixels, mask = paint(thing, seed=30)
        [description] = describe([pixels])
        shown = {tag.name: tag for tag in detectors.tag([description])[0] if tag.score >= SHOWN_SCORE}
        assert set(shown) & set(THINGS) == {thing}
        assert ("sphere" in shown) == (thing == "ball")
        for name in (thing, "sky", "grass"):
            truth = mask == LABELS.index(name)
            found = stretch(np.isin(description.region_map, shown[name].regions), mask.shape)
            assert (truth & found).sum() > 0.75 * (truth | found).sum()
        assert shown[thing].box == pytest.approx(box_of(mask == LABELS.index(thing)), abs=0.1)


def test_tags_alone_find_the_thing_among_a_tag_s_regions(photos):
    detectors = train(TrainingRegions(photos.descriptions, photos.tags), None, "population")
    for thing in THINGS:
        pixels, mask = paint(thing, seed=30)
        [description] = describe([pixels])
        tag = next(tag for tag in detectors.tag([description])[0] if tag.name in THINGS)
        found = stretch(np.isin(description.region_map, tag.regions), mask.shape)
        assert tag.name == thing
        assert found[mask == LABELS.index(thing)].mean() > 0.8


def test_guided_selections_never_read_the_training_masks(photos, validation, guided):
    unmasked = train(TrainingRegions(photos.descriptions, photos.tags), validation, "guided")
    assert write_model(unmasked) == write_model(guided)


def test_a_wider_concept_shares_regions_with_the_ones_that_imply_it(photos):
    things = photos.tags[:, 2:]
    tags = np.column_stack([things, things[:, 0] | things[:, 2]])
    detectors = train(TrainingRegions(photos.descriptions, tags), None, "population", (*THINGS, "toy"))
    regions = {tag.name: set(tag.regions) for tag in detectors.tag(describe([paint("kite", 30)[0]]))[0]}
    assert regions["kite"] & regions["toy"]
    assert detectors.rivals[3].tolist() == [False, True, False, False]


def test_unfamiliar_pictures_get_no_tag(guided):
    noise = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
    pictures = [noise, np.zeros((1, 1, 3), np.uint8), np.full((90, 512, 3), (150, 0, 200), np.uint8)]
    assert not [tag for tags in guided.tag(describe(pictures)) for tag in tags if tag.score >= SHOWN_SCORE]


def test_tags_survive_the_file_and_ignore_the_batch(guided, validation):
    together = guided.tag(validation.descriptions)[-1]
    [alone] = read_model(write_model(guided)).tag(validation.descriptions[-1:])
    assert [(tag.name, tag.regions) for tag in alone] == [(tag.name, tag.regions) for tag in together]
    assert [tag.score for tag in alone] == pytest.approx([tag.score for tag in together], abs=1e-4)
    assert guided.tag([]) == []


@pytest.mark.parametrize("part", ["weights", "rivals", "thresholds"])
def test_a_model_whose_arrays_disagree_is_refused(guided, part):
    header, arrays = read_archive("model", write_model(guided))
    with pytest.raises(SightwordsError, match="damaged"):
        read_model(write_archive("model", header, arrays | {part: arrays[part][:-1]}))


def test_unbeaten_equals_its_definition():
    random = np.random.default_rng(0)
    margins = random.normal(size=(50, 6))
    for share in (0, 0.3, 0.7, 1):
        rivals = np.triu(random.random((6, 6)) < share, 1)
        rivals |= rivals.T
        beaten = ((margins[:, None, :] > margins[:, :, None]) & rivals).any(axis=2)
        assert np.array_equal(outscores_rivals(margins, rivals), ~beaten)


def test_tagging_imports_no_training_library():
    code = "import sys, annotate.regions.detectors; print({'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
