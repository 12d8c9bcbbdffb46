"""Weak groups: for each tag, the photos that probably show it, and those that probably do not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from annotate.arrays import Array
from annotate.concepts.concept_list import ConceptList
from annotate.description import Description

FEWEST_EXAMPLES = 5
CONFIDENT_ODDS = -0.5
UNLIKELY_ODDS = -3.0
"""Between the two, the image-text model's opinion of a photo is not used as a label."""
PERSON_WEIGHT = 3.0
"""A correction is rarer and surer than the image-text model's guess or a keyword."""
SILENCE_WEIGHT = 0.2
"""A photo that nobody has labelled at all may well show the thing."""


@dataclass(frozen=True)
class HumanLabels:
    """What people have said of one tag. Photos are rows of the sample."""

    keyworded: frozenset[int] = frozenset()
    confirmed: frozenset[int] = frozenset()
    rejected: frozenset[int] = frozenset()
    marked: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    """For some confirmed photos, the regions that are the thing."""

    @property
    def positives(self) -> frozenset[int]:
        return (self.keyworded | self.confirmed) - self.rejected

    def overrule(self, column: Array) -> None:
        column[list(self.keyworded)] = 1
        column[list(self.confirmed)] = PERSON_WEIGHT
        column[list(self.rejected)] = -PERSON_WEIGHT


@dataclass(frozen=True, eq=False)
class LabelledSample:
    descriptions: Sequence[Description]
    labels: Mapping[str, HumanLabels] = field(default_factory=dict)
    """By the tag's name; a concept of the list goes by its own name, not a synonym."""


def concept_targets(sample: LabelledSample, concepts: ConceptList, odds: Array) -> Array:
    """(photos, concepts) signed weights: the image-text model's confident opinions, overruled by people's."""
    targets = (odds > CONFIDENT_ODDS).astype(np.float32) - (odds < UNLIKELY_ODDS)
    columns = {name: column for column, name in enumerate(concepts.names)}
    labels = {name: each for name, each in sample.labels.items() if name in columns}
    for name, each in labels.items():
        for ancestor in set(concepts.ancestors(name)).intersection(columns):
            targets[list(each.positives), columns[ancestor]] = 1
    for name, each in labels.items():
        each.overrule(targets[:, columns[name]])
    return targets


def people_targets(sample: LabelledSample, names: Sequence[str], concepts: ConceptList) -> Array:
    """(photos, names) signed weights from people alone.

    Whoever labelled a photo and left this tag out probably did not see it there.
    """
    targets = np.full((len(sample.descriptions), len(names)), -SILENCE_WEIGHT, np.float32)
    targets[[row for labels in sample.labels.values() for row in labels.positives]] = -1
    for column, name in enumerate(names):
        for kind in set(concepts.descendants(name)).intersection(sample.labels):
            targets[list(sample.labels[kind].positives), column] = 1
        sample.labels[name].overrule(targets[:, column])
    return targets
