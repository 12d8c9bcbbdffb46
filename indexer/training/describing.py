"""Describes photos for training and evaluation: in parallel, and only those that no earlier run has."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import cast

from annotate.arrays import Pixels
from annotate.codebook import Codebook, read_codebooks, shipped_codebook, write_codebooks
from annotate.description import Description
from annotate.features.dog_words import SAMPLE_PHOTOS
from annotate.features.kinds import WordExtractor, extractor_type
from annotate.learning.recipes import AnnotatorRecipe
from annotate.tag import Box
from indexer.analysers.analyser import Version
from indexer.files.content import content_of
from indexer.files.decoding import decode
from indexer.records import Failure, Progress, no_progress
from indexer.training.description_cache import open_cache
from indexer.workers.isolation import run_isolated
from indexer.workers.pools import open_pool
from indexer.workers.worker import attempt, loaded_describer

View = tuple[Path, Box | None]
"""A photo, or the part of it inside a box."""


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
        outcomes: dict[str, bytes | Failure] = {**cache.get(list(keys.values()))}
        if not regions:
            keys = {view: key if key in outcomes else f"{key}/whole" for view, key in keys.items()}
            outcomes |= cache.get([key for key in keys.values() if key not in outcomes])
        wanted = {key: view for view, key in keys.items() if key not in outcomes}
        for done, (key, outcome) in enumerate(
            _describe_all(wanted, codebook, model_dir, regions, progress), 1
        ):
            if isinstance(outcome, bytes):
                cache.put({key: outcome})
            outcomes[key] = outcome
            progress("Describing photos", done, len(wanted))
    for (photo, box), key in keys.items():
        if isinstance(outcome := outcomes[key], Failure):
            described.failed[photo] = outcome.reason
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
            # What cannot be read is reported when the photos are described.
            pictures = read_pictures(list(contents), "Learning a vocabulary", {}, progress)
            codebook = extractor_type(recipe.words).train_codebook(pictures)
            data = write_codebooks([codebook])
            cache.put({key: data})
    return read_codebooks(data)[recipe.words]


def read_pictures(
    photos: Sequence[Path], stage: str, failed: dict[Path, str], progress: Progress
) -> Iterator[Pixels]:
    """Each photo that can be decoded. The others go into `failed`, with the reason."""
    with closing(open_pool((), None, len(photos), progress)) as pool:
        for done, outcome in enumerate(run_isolated(pool, _decode_all, photos, lambda: None)):
            progress(stage, done, len(photos))
            if isinstance(outcome, Failure):
                failed[photos[done]] = outcome.reason
            else:
                yield outcome


def _contents(photos: Sequence[Path], failed: dict[Path, str], progress: Progress) -> dict[Path, str]:
    contents = {}
    for done, photo in enumerate(photos, 1):
        if isinstance(content := attempt(content_of, photo), Failure):
            failed[photo] = content.reason
        else:
            contents[photo] = content.hex()
        progress("Reading photos", done, len(photos))
    return contents


def _describe_all(
    views: Mapping[str, View], codebook: Codebook, model_dir: Path | None, regions: bool, progress: Progress
) -> Iterator[tuple[str, bytes | Failure]]:
    if not views:
        return
    version = Version("scene", codebook.key, codebook)
    work = partial(_describe_views, codebook.key, regions)
    with closing(open_pool([version], model_dir, len(views), progress)) as pool:
        yield from zip(views, run_isolated(pool, work, list(views.values()), lambda: None), strict=True)


def _decode_all(photos: Sequence[Path]) -> list[Pixels | Failure]:
    return [attempt(lambda path: decode(path).pixels, photo) for photo in photos]


def _describe_views(key: str, regions: bool, views: Sequence[View]) -> list[bytes | Failure]:
    """In a worker: each view's record, or the reason why it has none."""
    decoded = _decode_all([photo for photo, _ in views])
    pictures = [
        _crop(pixels, box)
        for pixels, (_, box) in zip(decoded, views, strict=True)
        if not isinstance(pixels, Failure)
    ]
    found = iter(cast(WordExtractor, loaded_describer(key)).describe(pictures, regions))
    return [each if isinstance(each, Failure) else next(found).to_bytes() for each in decoded]


def _crop(pixels: Pixels, box: Box | None) -> Pixels:
    if box is None:
        return pixels
    height, width = pixels.shape[:2]
    left, top = min(int(box[0] * width), width - 1), min(int(box[1] * height), height - 1)
    return pixels[top : top + math.ceil(box[3] * height), left : left + math.ceil(box[2] * width)].copy()
