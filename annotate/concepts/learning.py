"""A library's tagger, learned from a sample of its photos with no labels but those that it already has."""

from collections.abc import Callable

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.evidence import TextModel
from annotate.concepts.groups import FEWEST_EXAMPLES, HumanLabels, Sample, concept_targets
from annotate.concepts.own_tags import learn_own_tags
from annotate.concepts.region_learning import Group, RegionLearner
from annotate.concepts.tagger import LibraryTagger
from annotate.learning.annotator import Annotator
from annotate.learning.fitting import train_annotator
from annotate.learning.recipes import LIBRARY
from annotate.sampling import drawn
from annotate.tag import SHOWN_SCORE

MOST_DETECTORS = 200
"""The commonest. Each takes about 40 ms of one core to learn."""
SCENE_EXAMPLES = 60
SCENE_BACKGROUND = 800
HINT_BOUNDS = {"stuff": (0.005, 0.2), "thing": (0.08, 0.2), "scene": (0.08, 0.2), "group": (SHOWN_SCORE,) * 2}
"""On the least score of a hint, by kind. Faint background is often there; a faint dog is a cat."""
HINTS_BY_SHARE = 0.001
"""Divided by the share of the photos that show a concept: the least score of its hints."""


def learn_tagger(
    codebook: Codebook,
    sample: Sample,
    concepts: ConceptList,
    text: TextModel | None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> LibraryTagger | None:
    """Without a text model only people's labels teach, and None says that they taught nothing."""
    own = learn_own_tags(codebook, sample, concepts)
    groups: dict[str, Group] = {}
    scenes = least = None
    if text and sample.descriptions:
        evidence = text.evidence(codebook, sample.descriptions)
        targets = concept_targets(sample, concepts, evidence.odds)
        for column in _learnable(targets, concepts, "thing", "stuff")[:MOST_DETECTORS]:
            name = concepts.names[column]
            groups[name] = Group(
                targets[:, column], sample.said.get(name, HumanLabels()), evidence.shares[:, column]
            )
        scenes = _learn_scenes(codebook, sample, concepts, targets)
        least = _least_scores(targets, concepts)
    for name in own.names if own else ():
        if name not in groups and (said := sample.said[name]).marked:
            by_photo = np.full(len(sample.descriptions), -1.0)
            said.overrule(by_photo)
            groups[name] = Group(by_photo, said)
    if not (text or own):
        return None
    detectors = None
    if groups:
        learner = RegionLearner(codebook, sample.descriptions)
        detectors = learner.learn(list(groups.values()), lambda done: progress(done, len(groups)))
    return LibraryTagger(codebook, text, scenes, own, tuple(groups), detectors, least)


def _least_scores(targets: Array, concepts: ConceptList) -> Array:
    """Wrong hints grow with the library and right ones with the concept, so a rare one needs surer hints.

    One without examples gives none: a library that has no giraffe must not answer "giraffe".
    """
    examples = (targets > 0).sum(axis=0)
    bounds = [HINT_BOUNDS[concepts.by_name[name].kind] for name in concepts.names]
    least = np.clip(HINTS_BY_SHARE * len(targets) / np.maximum(examples, 1), *np.reshape(bounds, (-1, 2)).T)
    return np.asarray(np.where(examples >= FEWEST_EXAMPLES, least, SHOWN_SCORE), np.float32)


def _learnable(targets: Array, concepts: ConceptList, *kinds: str) -> list[int]:
    """The columns of these kinds that have examples enough, commonest first."""
    examples, others = (targets > 0).sum(axis=0), (targets <= 0).sum(axis=0)
    return [
        column
        for column in np.argsort(-examples, kind="stable").tolist()
        if min(examples[column], others[column]) >= FEWEST_EXAMPLES
        and concepts.by_name[concepts.names[column]].kind in kinds
    ]


def _learn_scenes(
    codebook: Codebook, sample: Sample, concepts: ConceptList, targets: Array
) -> Annotator | None:
    columns = [column for column in _learnable(targets, concepts, "scene") if (targets[:, column] < 0).any()]
    if not columns:
        return None
    targets = targets[:, columns]
    everyone = np.arange(len(targets))
    chosen = [drawn(everyone, np.abs(targets).max(axis=1), SCENE_BACKGROUND)]
    chosen += [drawn(np.flatnonzero(each > 0), each[each > 0], SCENE_EXAMPLES) for each in targets.T]
    rows = np.unique(np.concatenate(chosen))
    descriptions = [sample.descriptions[row] for row in rows]
    return train_annotator(
        codebook, descriptions, [concepts.names[c] for c in columns], targets[rows], LIBRARY
    )
