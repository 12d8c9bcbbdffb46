"""Search by example: the very same object first, then similar scenes."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from annotate.arrays import Array
from annotate.errors import SightwordsError
from annotate.tag import Box
from indexer.analysers.describers import Describers
from indexer.catalog.photos import Photos
from indexer.catalog.store import FeatureStore, Moments
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.pictures.originals import Pictures
from indexer.records import MAX_LIMIT, Photo
from indexer.results import Hit, Results
from indexer.search.by_example.example import WHOLE, Example, Given
from indexer.search.by_example.objects import Finding, ObjectSearch
from indexer.search.by_example.records import MODES, Correspondences, Mode, Point
from indexer.search.by_example.scenes import SceneSearch
from indexer.search.by_example.threads import keep_thread_to_one_core, on_one_core
from indexer.search.matches import Matches
from indexer.search.stacks import StackIndex

REMEMBERED = 8
"""ExampleFinder kept described, so that the next page and the match view need not do it again."""
REMEMBERED_BYTES = 2_000_000
SCENES = MAX_LIMIT
"""Every photo is similar in some degree, so the list is cut here."""
SCENE_CEILING, LIKELY_CEILING = 0.7, 0.8
"""Scores fall in three bands: similar scenes, likely matches, and verified matches up to 1."""
CLEARLY_BETTER = 1.25
"""Times nearer to a score of 1."""


class ExampleFinder:
    def __init__(
        self,
        store: FeatureStore,
        photos: Photos,
        pictures: Pictures,
        describers: Describers,
        visual: VisualIndexes,
        matches: Callable[[str], Matches],
    ) -> None:
        self._store, self._photos, self._visual, self._matches = store, photos, visual, matches
        self._describe = partial(Example, store, pictures, describers)
        self._remembered = lru_cache(REMEMBERED)(lambda given, box, at, _: self._describe(given, box, at))

    @on_one_core()
    def similar(
        self,
        example: Given,
        *,
        mode: Mode = "auto",
        box: Box | None = None,
        at: float | None = None,
        query: str = "",
        more: Sequence[int] = (),
        less: Sequence[int] = (),
        limit: int = 50,
        offset: int = 0,
    ) -> Results:
        """`more` and `less` are ids of photos to move towards and away from.

        A stack is one hit, and a photo never finds its own.
        `at` is the second of a library video that is the example.
        """
        if mode not in MODES:
            raise SightwordsError(f"The mode must be one of {', '.join(MODES)}.")
        if not 0 <= limit <= MAX_LIMIT or offset < 0:
            raise SightwordsError(f"The limit must be from 0 to {MAX_LIMIT:,}, and the offset 0 or more.")
        described = self._example(example, box, at)
        found = self._matches(query)
        stacks, left_out = found.stacks, np.zeros(len(found.scores), bool)
        left_out[[each for each in (described.photo_id, *less) if each and 0 < each < len(left_out)]] = True
        allowed = found.files & ~stacks.whole(left_out)
        leaders = stacks.collapsed(allowed)
        if not allowed.any():
            empty = (
                "No other photo matches the query." if query.strip() else "The library has no other photos."
            )
            return Results(0, (), message=empty if self._photos.count() else "The library has no photos yet.")

        scores, findings, moments = self._rank(
            described, mode, allowed, leaders, more, less, min(offset + limit, SCENES)
        )
        scores = _one_of_each_stack(scores, stacks, leaders)
        total = len(scores) if mode == "object" else min(int(np.count_nonzero(leaders)), SCENES)
        page = sorted(scores, key=lambda each: -scores[each])[:total][offset : offset + limit]
        hits = [
            _hit(photo, scores[photo.id], findings.get(photo.id), moments.get(photo.id))
            for photo in self._photos.many(page)
        ]
        is_found = any(each.verified for each in findings.values())
        return Results(
            total,
            tuple(hits),
            message=None if is_found or mode == "scene" else self._excuse(described, mode),
        )

    def _excuse(self, example: Example, mode: Mode) -> str | None:
        """Why no photo was found to show the very object, where that is worth saying."""
        if shortcoming := example.shortcoming():
            return shortcoming if mode == "object" else f"{shortcoming} These photos only look like it."
        if self._store.pending().get("keypoints"):
            return "Indexing has not finished, so this very object may yet be found."
        return "No photo shows this very object. Try similar scenes." if mode == "object" else None

    def _rank(
        self,
        example: Example,
        mode: Mode,
        allowed: Array,
        leaders: Array,
        more: Sequence[int],
        less: Sequence[int],
        count: int,
    ) -> tuple[dict[int, float], dict[int, Finding], Moments]:
        objects = ObjectSearch(self._store, self._visual, example)
        # Keypoints take about as long as the scene's description, and neither holds the interpreter's lock.
        with ThreadPoolExecutor(1, initializer=keep_thread_to_one_core) as aside:
            by_words = None if mode == "scene" else aside.submit(objects.by_words, allowed)
            wanted = mode != "object" or more or less
            scene = (
                SceneSearch(self._store, self._visual.vector_index(), example.description, more, less)
                if wanted
                else None
            )
            scenes = scene.ranking(leaders, count) if scene and mode != "object" else {}
            moments = scene.moments(list(scenes)) if scene else {}
        findings = objects.findings(by_words.result(), moments) if by_words else {}
        findings = {each: found for each, found in findings.items() if found.verified or mode == "auto"}
        degrees = {each: found.sureness for each, found in findings.items()}
        if scene and (more or less):
            degrees |= scene.similarities(list(findings))
        scores = {each: SCENE_CEILING * max(similarity, 0) for each, similarity in scenes.items()}
        scores |= {each: _banded(degrees[each], found) for each, found in findings.items()}
        return scores, findings, {**moments, **{each: found.at for each, found in findings.items()}}

    @on_one_core()
    def correspondences(
        self, example: Given, photo_id: int, box: Box | None = None, at: float | None = None
    ) -> Correspondences:
        """With a video, they are those of the frame that a search finds. `at` is the example's second."""
        is_video = self._photos.get(photo_id).kind == "video"
        described, second = self._example(example, box, at), None
        if is_video:
            alone = np.arange(photo_id + 1) == photo_id
            second = self._rank(described, "auto", alone, alone, (), (), 1)[2].get(photo_id)
        found = ObjectSearch(self._store, self._visual, described).match_with(photo_id, second)
        if found is None:
            return Correspondences((), None, verified=False, mirrored=False, at=second)
        sources, targets = found.points()
        pairs = zip(_points(described.box[:2] + sources * described.box[2:]), _points(targets), strict=True)
        return Correspondences(tuple(pairs), _points(found.outline()), True, found.view.mirrored, second)

    def _example(self, given: Given, box: Box | None, at: float | None) -> Example:
        area = WHOLE if box is None else (box[0], box[1], box[2], box[3])
        if isinstance(given, Path) or (isinstance(given, bytes) and len(given) > REMEMBERED_BYTES):
            return self._describe(given, area, at)
        content = self._photos.get(given).content if isinstance(given, int) else None
        return self._remembered(given, area, at, (content, *self._store.active.values()))


def _one_of_each_stack(scores: dict[int, float], stacks: StackIndex, leaders: Array) -> dict[int, float]:
    """Its leader, unless another file matches clearly better, as the example's own source does."""
    chosen: dict[int, int] = {}
    for each in sorted(
        scores, key=lambda each: (1 - scores[each]) / (CLEARLY_BETTER if leaders[each] else 1)
    ):
        chosen.setdefault(int(stacks.leader[each]), each)
    kept = set(chosen.values())
    return {each: score for each, score in scores.items() if each in kept}


def _banded(degree: float, found: Finding) -> float:
    low, high = (LIKELY_CEILING, 1.0) if found.verified else (SCENE_CEILING, LIKELY_CEILING)
    return low + (high - low) * max(degree, 0)


def _hit(photo: Photo, score: float, found: Finding | None, at: float | None) -> Hit:
    outline = _points(found.match.outline()) if found and found.match and found.verified else None
    return Hit(photo, round(score, 4), _why(found), outline, moments=() if at is None else (at,))


def _why(found: Finding | None) -> str:
    if found is None:
        return "similar scene"
    if (match := found.match) is None:
        return "perhaps the source of the example: part of it has the same colours"
    evidence = f"{len(match.inliers.similarity)} points agree" + (", mirrored" if match.view.mirrored else "")
    return f"verified match: {evidence}" if found.verified else f"perhaps the same object: only {evidence}"


def _points(points: Array) -> tuple[Point, ...]:
    return tuple((round(x, 4), round(y, 4)) for x, y in points.tolist())
