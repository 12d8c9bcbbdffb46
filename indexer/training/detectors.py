"""Trains and evaluates region detectors, from files of labels and masks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.errors import SightwordsError
from annotate.learning.recipes import DEFAULT_RECIPE
from annotate.learning.recipes import RECIPES as WORD_RECIPES
from annotate.regions.detectors import Detectors
from annotate.regions.fitting import DetectorTrainer, TrainingRegions
from annotate.regions.recipes import RECIPES
from annotate.regions.selection import SELECTIONS
from annotate.sampling import rarest_class, spread_sample
from indexer.records import Progress, no_progress
from indexer.training.describing import choose_codebook
from indexer.training.detector_evaluation import DetectorEvaluation, compare
from indexer.training.labels.marked_photos import describe_marked, describe_some, places_in
from indexer.training.labels.masks import Masks, has_masks, read_masks
from indexer.training.labels.tags import Labels, read_labels
from indexer.training.outcome import Trained
from indexer.training.reports.merge_history import merge_histories

MOST_PHOTOS = 6000
"""Training holds roughly 0.3 MB a photo. Past this many, the rarest concepts' photos are kept first."""


def train_detectors(
    labels: Path,
    validation: Path | None = None,
    *,
    features: str,
    recipe: str = DEFAULT_RECIPE,
    selection: str | None = None,
    model_dir: Path | None = None,
    progress: Progress = no_progress,
) -> Trained:
    """Masks beside the labels are read by the strong selection alone."""
    selection = selection or ("guided" if validation else "strong" if has_masks(labels) else "population")
    way = SELECTIONS[selection]
    if way.guided and validation is None:
        raise SightwordsError(f"The {selection} selection needs masks to guide it. Give --validation MASKS.")
    source = read_masks(labels) if way.strong else read_labels(labels)
    guides = read_masks(validation) if validation else None
    if guides and not any(place >= 0 for place in places_in(source.names, guides.names)):
        raise SightwordsError(f"{validation} marks none of the concepts of {labels}. Their names must match.")
    if isinstance(source, Labels):
        _check_contrast(labels, source.truth(list(source.photos)))

    paths = _bounded(source)
    codebook = choose_codebook(WORD_RECIPES[recipe], features, paths, progress)
    photos, examples, names, failed = _examples(source, paths, codebook, model_dir, progress)
    _check_contrast(labels, examples.tags)
    marked = describe_marked(guides, guides.photos, names, codebook, model_dir, progress) if guides else None
    guide = marked.examples if marked else None

    trainer = DetectorTrainer(codebook, examples, RECIPES[recipe])
    choices = []
    for concept in range(0 if way.strong else len(names)):
        progress("Selecting regions", concept, len(names))
        choices.append(trainer.choose(concept, guide if way.guided else None))
    progress("Fitting detectors", 0, 1)
    detectors = trainer.train(names, way, choices, guide)
    progress("Fitting detectors", 1, 1)

    summary: dict[str, Any] = {
        "selection": selection,
        "photos": len(photos),
        "regions": len(examples.photo_of_region),
        "concepts": names,
    }
    if lost := [name for name in source.names if name not in names]:
        summary["concepts_without_examples"] = "; ".join(lost)
    if way.guided and (blind := [name for name, each in zip(names, choices, strict=True) if not each.own_f1]):
        summary["concepts_without_validation_regions"] = "; ".join(blind)
    training = {"recipe": recipe, "selection": selection, **merge_histories(trainer, choices, photos)}
    return Trained(
        replace(detectors, training=training), summary, {**failed, **(marked.failed if marked else {})}
    )


def evaluate_detectors(
    model: Detectors, source: Path, *, model_dir: Path | None = None, progress: Progress = no_progress
) -> DetectorEvaluation:
    masks = read_masks(source)
    marked = describe_marked(masks, masks.photos, model.names, model.codebook, model_dir, progress)
    if not marked.examples.tags.any():
        raise SightwordsError(f"{source} marks none of this model's concepts. Their names must match.")
    return compare(model, marked)


def _bounded(source: Labels | Masks) -> list[Path]:
    paths = list(source.photos)
    if isinstance(source, Labels):
        strata = rarest_class(source.truth(paths))
    else:
        strata = np.zeros(len(paths), np.intp)
    return [paths[row] for row in spread_sample(strata, MOST_PHOTOS)]


def _examples(
    source: Labels | Masks,
    paths: Sequence[Path],
    codebook: Codebook,
    model_dir: Path | None,
    progress: Progress,
) -> tuple[Sequence[Path], TrainingRegions, list[str], Mapping[Path, str]]:
    """The readable photos, their regions, the concepts that have an example there, and the other files."""
    if isinstance(source, Masks):
        marked = describe_marked(source, paths, source.names, codebook, model_dir, progress)
        photos, examples, failed = marked.photos, marked.examples, marked.failed
        present = np.asarray(examples.mask_targets.any(axis=0))
    else:
        described = describe_some(paths, codebook, model_dir, progress)
        photos, failed = list(described.photos), {**source.skipped, **described.failed}
        examples = TrainingRegions(list(described.photos.values()), source.truth(photos))
        present = np.asarray(examples.tags.any(axis=0))
    return (
        photos,
        examples.of_concepts(present),
        list(compress(source.names, present)),
        failed,
    )


def _check_contrast(labels: Path, tags: Array) -> None:
    if not tags.any():
        raise SightwordsError(f"No mask in {labels} covers two thirds of a region. The marks are too small.")
    if (tags == tags[0]).all():
        what = "is of a single class" if tags.shape[1] == 1 else "has the same tags"
        raise SightwordsError(
            f"Every photo in {labels} {what}. Add photos of something else to learn against."
        )
