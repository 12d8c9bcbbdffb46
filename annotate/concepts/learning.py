"""A library's tagger, learned from a sample of its photos with no labels but those that it already has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.chances import Weights, calibration, weighed
from annotate.concepts.concept_list import ConceptList
from annotate.concepts.exemplars import Exemplars
from annotate.concepts.groups import FEWEST_EXAMPLES, HumanLabels, LabelledSample, concept_targets
from annotate.concepts.own_tags import learn_own_tags
from annotate.concepts.reading import BATCH, ConceptReader
from annotate.concepts.region_learning import Group, RegionLearner
from annotate.concepts.tagger import LibraryTagger
from annotate.description import Description
from annotate.learning.annotator import Annotator
from annotate.learning.fitting import train_annotator
from annotate.learning.recipes import LIBRARY
from annotate.sampling import drawn

MOST_DETECTORS = 200
"""The commonest concepts get one. Each takes about 40 ms of one core to learn."""
SURE_ODDS = 10
SCENE_EXAMPLES = 60
SCENE_BACKGROUND = 800


@dataclass(frozen=True, eq=False)
class _SampleReading:
    """What learning keeps of the `ConceptReading` of each photo of a sample."""

    odds: Array
    fits: Array
    best_windows: Array
    region_shares: Array


def learn_tagger(
    codebook: Codebook,
    sample: LabelledSample,
    concepts: ConceptList,
    reader: ConceptReader | None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> LibraryTagger | None:
    """Without an image-text model only people's labels teach, and None says that they taught nothing."""
    own = learn_own_tags(codebook, sample, concepts)
    groups: dict[str, Group] = {}
    scenes = exemplars = None
    if reader and sample.descriptions and concepts.names:
        seen = _read_sample(codebook, sample.descriptions, reader, calibration(reader.model).concept.alone)
        targets = concept_targets(sample, concepts, seen.odds)
        for column in _learnable(targets, concepts, "thing", "stuff")[:MOST_DETECTORS]:
            name = concepts.names[column]
            labels = sample.labels.get(name, HumanLabels())
            groups[name] = Group(
                targets[:, column], labels, seen.region_shares[:, column], seen.best_windows[:, column]
            )
        scenes = _learn_scenes(codebook, sample, concepts, targets)
        # People's word counts here too: a rejected photo is no exemplar, and a confirmed one is.
        odds = np.where(np.abs(targets) > 1, SURE_ODDS * np.sign(targets), seen.odds)
        exemplars = Exemplars.of(
            codebook, sample.descriptions, odds, seen.fits, seen.best_windows, targets < -1
        )
    for name in own.names if own else ():
        if name not in groups and (labels := sample.labels[name]).marked:
            by_photo = np.full(len(sample.descriptions), -1.0)
            labels.overrule(by_photo)
            groups[name] = Group(by_photo, labels)
    if not (reader or own):
        return None
    detectors = None
    if groups:
        learner = RegionLearner(codebook, sample.descriptions)
        detectors = learner.learn(list(groups.values()), lambda done: progress(done, len(groups)))
    return LibraryTagger(codebook, reader, scenes, own, tuple(groups), detectors, exemplars)


def _read_sample(
    codebook: Codebook, descriptions: Sequence[Description], reader: ConceptReader, weights: Weights
) -> _SampleReading:
    kept = []
    for start in range(0, len(descriptions), BATCH):
        batch = descriptions[start : start + BATCH]
        reading, shares = reader.read(codebook, batch), reader.region_shares(codebook, batch)
        odds = weighed(weights, reading.cues)
        fits = np.stack([reading.cues["window"], reading.cues["photo"]], axis=2)
        kept.append((odds, fits, reading.best_windows.astype(np.int16), shares.astype(np.float16)))
    return _SampleReading(*map(np.concatenate, zip(*kept, strict=True)))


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
    codebook: Codebook, sample: LabelledSample, concepts: ConceptList, targets: Array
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
