"""Photos with masks, described, and their masks laid over their regions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.description import Description, first_regions
from annotate.errors import SightwordsError
from annotate.regions.fitting import TrainingRegions
from annotate.regions.truth import BACKGROUND, VOID, overlaps, true_labels
from annotate.wording import forms, keywords, name_key
from indexer.records import Progress, no_progress
from indexer.training.describing import TrainingDescriptions, describe_photos
from indexer.training.labels.masks import Masks
from indexer.training.labels.tags import class_key


@dataclass(frozen=True, eq=False)
class MarkedPhotos:
    photos: Sequence[Path]
    descriptions: Sequence[Description]
    overlap: Array
    """`truth.overlaps` for the regions of all the photos."""
    failed: Mapping[Path, str]

    @cached_property
    def examples(self) -> TrainingRegions:
        pixels = np.add.reduceat(self.overlap[:, :BACKGROUND], first_regions(self.descriptions)[:-1])
        return TrainingRegions(self.descriptions, pixels > 0, true_labels(self.overlap))


def places_in(concepts: Sequence[str], labels: Sequence[str]) -> list[int]:
    """Each mask label's place among the concepts, or BACKGROUND. "Rams" finds "ram, tup"."""
    places = {
        form: place
        for place, concept in enumerate(concepts)
        for keyword in keywords(concept)
        for form in forms(name_key(keyword) or keyword)
    } | {class_key(concept): place for place, concept in enumerate(concepts)}
    return [places.get(class_key(label), BACKGROUND) for label in labels]


def describe_some(
    photos: Sequence[Path], codebook: Codebook, model_dir: Path | None, progress: Progress
) -> TrainingDescriptions:
    """Unreadable photos are left out, unless that leaves none."""
    described = describe_photos(photos, codebook, model_dir, progress)
    if not described.photos:
        raise SightwordsError(f"None of the photos can be read. {photos[0]}: {described.failed[photos[0]]}")
    return described


def describe_marked(
    masks: Masks,
    photos: Sequence[Path],
    concepts: Sequence[str],
    codebook: Codebook,
    model_dir: Path | None = None,
    progress: Progress = no_progress,
) -> MarkedPhotos:
    """The masks' labels are renumbered as places in `concepts`."""
    described = describe_some(photos, codebook, model_dir, progress)
    renumber = np.array([*places_in(concepts, masks.names), BACKGROUND, VOID])
    tables = []
    for photo, description in described.photos.items():
        tables.append(overlaps(description.region_map, renumber[masks.labels(photo)], len(concepts)))
        progress("Reading masks", len(tables), len(described.photos))
    return MarkedPhotos(
        list(described.photos), list(described.photos.values()), np.concatenate(tables), described.failed
    )
