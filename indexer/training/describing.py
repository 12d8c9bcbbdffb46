"""Describes photos for training and evaluation: in parallel, and only those that no earlier run has."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import cast

from joblib import Parallel, cpu_count, delayed

from annotate.arrays import Pixels
from annotate.codebook import Codebook, read_codebooks, shipped_codebook, write_codebooks
from annotate.description import Description
from annotate.errors import SightwordsError
from annotate.features.dog_words import SAMPLE_PHOTOS
from annotate.features.kinds import Extractor, WordExtractor, extractor, extractor_type
from annotate.learning.recipes import AnnotatorRecipe
from annotate.tag import Box
from indexer.files.decoding import decode
from indexer.jobs.pools import MOST_WORKERS
from indexer.jobs.worker import content_of, tune_worker, unreadable
from indexer.records import Progress, no_progress
from indexer.training.description_cache import open_cache

BATCH = 16
PHOTOS_A_WORKER = 100
"""Fewer are described in this process sooner than a worker starts."""

View = tuple[Path, Box | None]
"""A photo, or the part of it inside a box."""

_extractors: list[Extractor] = []
"""In a worker process, its one extractor."""


@dataclass(frozen=True)
class TrainingDescriptions:
    photos: dict[Path, Description] = field(default_factory=dict)
    crops: dict[View, Description] = field(default_factory=dict)
    failed: dict[Path, str] = field(default_factory=dict)
    """The photos that cannot be read, and why."""


def describe_photos(
    photos: Sequence[Path],
    codebook: Codebook,
    model_dir: Path | None = None,
    progress: Progress = no_progress,
    crops: Sequence[View] = (),
    regions: bool = True,
) -> TrainingDescriptions:
    """`crops` are boxes on some of the same photos, each described as if it were a photo.

    An annotator needs no `regions`, but reads a cached description that has them just as well.
    """
    described = TrainingDescriptions()
    contents = _contents(photos, described.failed, progress)
    views: list[View] = [*((photo, None) for photo in photos), *crops]
    keys = {view: f"{codebook.key}/{contents[view[0]]}/{view[1]}" for view in views if view[0] in contents}
    with open_cache() as cache:
        outcomes: dict[str, bytes | str] = {**cache.get(list(keys.values()))}
        if not regions:
            keys = {view: key if key in outcomes else f"{key}/whole" for view, key in keys.items()}
            outcomes |= cache.get([key for key in keys.values() if key not in outcomes])
        wanted = list({key: view for view, key in keys.items() if key not in outcomes}.items())
        done = 0
        for batch in _describe_all(wanted, codebook, model_dir, regions, progress) if wanted else ():
            cache.put({key: record for key, record in batch.items() if isinstance(record, bytes)})
            outcomes |= batch
            done += len(batch)
            progress("Describing photos", done, len(wanted))
    for (photo, box), key in keys.items():
        if isinstance(outcome := outcomes[key], str):
            described.failed[photo] = outcome
        elif box is None:
            described.photos[photo] = Description.from_bytes(outcome)
        else:
            described.crops[photo, box] = Description.from_bytes(outcome)
    return described


def choose_codebook(
    recipe: AnnotatorRecipe, features: str, photos: Sequence[Path], progress: Progress = no_progress
) -> Codebook:
    """The feature set's shipped codebook, or the recipe's own, learned from an even sample of the photos."""
    if recipe.words is None:
        return shipped_codebook(features)
    contents = _contents(photos[:: math.ceil(len(photos) / SAMPLE_PHOTOS)], {}, progress)
    key = f"{recipe.words} vocabulary/{hashlib.sha256(''.join(contents.values()).encode()).hexdigest()}"
    with open_cache() as cache:
        if (data := cache.get([key]).get(key)) is None:
            codebook = extractor_type(recipe.words).train_codebook(_readable(list(contents), progress))
            data = write_codebooks([codebook])
            cache.put({key: data})
    return read_codebooks(data)[recipe.words]


def _readable(photos: Sequence[Path], progress: Progress) -> Iterator[Pixels]:
    for done, photo in enumerate(photos, 1):
        try:
            yield decode(photo).pixels
        except SightwordsError:
            continue  # reported when the photos are described
        progress("Learning a vocabulary", done, len(photos))


def _contents(photos: Sequence[Path], failed: dict[Path, str], progress: Progress) -> dict[Path, str]:
    contents = {}
    for done, photo in enumerate(photos, 1):
        try:
            contents[photo] = content_of(photo).hex()
        except OSError as error:
            failed[photo] = unreadable(error).reason
        progress("Reading photos", done, len(photos))
    return contents


def _describe_all(
    wanted: Sequence[tuple[str, View]],
    codebook: Codebook,
    model_dir: Path | None,
    regions: bool,
    progress: Progress,
) -> Iterator[Mapping[str, bytes | str]]:
    if codebook.kind == "full":
        from annotate.siglip.store import prepare_model

        model_dir = prepare_model(model_dir, progress)
    batches = (dict(wanted[start : start + BATCH]) for start in range(0, len(wanted), BATCH))
    workers = min(cpu_count(), MOST_WORKERS, len(wanted) // PHOTOS_A_WORKER)
    if workers < 2:
        yield from map(partial(_describe, extractor(codebook, model_dir), regions=regions), batches)
    else:
        start = partial(_start_worker, codebook, model_dir)
        parallel = Parallel(
            workers, return_as="generator", inner_max_num_threads=1, initializer=start, backend="loky"
        )
        yield from parallel(delayed(_describe_in_worker)(batch, regions) for batch in batches)


def _start_worker(codebook: Codebook, model_dir: Path | None) -> None:
    _extractors.append(extractor(codebook, model_dir))
    tune_worker()


def _describe_in_worker(views: Mapping[str, View], regions: bool) -> dict[str, bytes | str]:
    return _describe(_extractors[0], views, regions)


def _describe(words: Extractor, views: Mapping[str, View], regions: bool) -> dict[str, bytes | str]:
    """Each view's record, or the reason why it has none."""
    outcomes: dict[str, bytes | str] = {}
    pictures = {}
    for key, (photo, box) in views.items():
        try:
            pictures[key] = _crop(decode(photo).pixels, box)
        except SightwordsError as error:
            outcomes[key] = str(error)
    found = cast(WordExtractor, words).describe(list(pictures.values()), regions) if pictures else ()
    return outcomes | {key: features.to_bytes() for key, features in zip(pictures, found, strict=True)}


def _crop(pixels: Pixels, box: Box | None) -> Pixels:
    if box is None:
        return pixels
    height, width = pixels.shape[:2]
    left, top = min(int(box[0] * width), width - 1), min(int(box[1] * height), height - 1)
    return pixels[top : top + math.ceil(box[3] * height), left : left + math.ceil(box[2] * width)].copy()
