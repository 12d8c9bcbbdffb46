"""Training an annotator on labelled photos."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from annotate.errors import SightwordsError
from annotate.features.kinds import DEFAULT_FEATURES
from annotate.learning import fitting
from annotate.learning.recipes import DEFAULT_RECIPE, RECIPES, AnnotatorRecipe
from indexer.records import Progress, no_progress
from indexer.training.describing import choose_codebook, describe_photos
from indexer.training.labels.tags import Labels, read_labels
from indexer.training.outcome import Trained

SMALLEST_BOX = 0.01
"""Of the photo's area. A smaller object has too few pixels, at working size, to describe."""
MOST_PAIRWISE_CLASSES = 200
"""That is 19,900 SVMs, and time and memory grow with their number."""


def train_annotator(
    source: Path,
    *,
    features: str = DEFAULT_FEATURES,
    recipe: str = DEFAULT_RECIPE,
    model_dir: Path | None = None,
    progress: Progress = no_progress,
) -> Trained:
    labels, method = read_labels(source), RECIPES[recipe]
    photos = list(labels.photos)
    _check_classes(labels, photos, method, {})
    objects = [
        (photo, place, box)
        for photo, boxes in labels.boxes.items()
        for place, box in boxes.items()
        if box[2] * box[3] >= SMALLEST_BOX
    ]
    codebook = choose_codebook(method, features, photos, progress)
    described = describe_photos(
        photos, codebook, model_dir, progress, [(photo, box) for photo, _, box in objects], regions=False
    )
    rows = {photo: row for row, photo in enumerate(described.photos)}
    _check_classes(labels, list(rows), method, described.failed)
    crops = [
        fitting.Crop(described.crops[photo, box], box, rows[photo], place)
        for photo, place, box in objects
        if photo in rows
    ]
    progress("Fitting SVMs", 0, 0)
    targets = np.where(labels.truth(list(rows)), 1, -1).astype(np.int8)
    descriptions = list(described.photos.values())
    annotator = fitting.train_annotator(codebook, descriptions, labels.names, targets, method, crops)
    summary = {"classes": list(labels.names), "photos": len(rows), "boxes": len(crops), **annotator.training}
    return Trained(annotator, summary, {**labels.skipped, **described.failed})


def _check_classes(
    labels: Labels, photos: Sequence[Path], recipe: AnnotatorRecipe, failed: Mapping[Path, str]
) -> None:
    if recipe.pairwise and len(labels.names) > MOST_PAIRWISE_CLASSES:
        raise SightwordsError(
            f"{labels.source} has {len(labels.names):,} classes, and the {recipe.name} recipe's limit is "
            f"{MOST_PAIRWISE_CLASSES}. Use the tuned recipe."
        )
    truth = labels.truth(photos)
    for place in np.flatnonzero(~truth.any(axis=0)).tolist():
        first = next(photo for photo in failed if place in labels.photos[photo])
        raise SightwordsError(
            f'The class "{labels.names[place]}" is empty: no photo of it can be read. '
            f"{first}: {failed[first]}"
        )
    if len(labels.names) == 1 and (truth.all() or recipe.pairwise):
        raise SightwordsError(
            f'{labels.source} has a single class, "{labels.names[0]}", and training needs at least two. '
            "Add another, or teach this one to a library with `sightwords teach`."
        )
    if truth.all():
        raise SightwordsError(
            f"Every photo in {labels.source} has the same tags, so nothing tells them apart."
        )
