"""Divides look-alike photos into true copies. Thumbnails decide, or the full pictures where they cannot."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache

import cv2
import numpy as np

from annotate.arrays import Array, Pixels
from annotate.errors import SightwordsError
from annotate.matching.close_look import differ_in_a_spot, is_page, same_in_detail, same_within
from annotate.matching.copies import miniature_distances, same_picture, same_shape
from indexer.files.decoding import decode
from indexer.pictures.originals import Pictures
from indexer.records import Photo
from indexer.search.duplicates.disputes import disputed_boxes
from indexer.search.duplicates.proposing import LookAlikes
from indexer.search.duplicates.records import SamePicture
from indexer.search.duplicates.renditions import Provenance, Rendition, choose_best, read_rendition

RECENT_GROUPS, SKETCHES_COMPARED, PICTURES_COMPARED = 4096, 512, 2
"""How many groups a photo is compared with at each step, so that a thousand like pages take linear time."""
LARGEST_SIDE = 4096
"""In pixels. At this size, print of six points on a page is still 25 pixels high."""
SKETCH_SIDE = 192


class Verifier:
    """For one set of look-alikes, whose pictures it keeps for a while."""

    def __init__(self, pictures: Pictures, miniatures: LookAlikes, step: Callable[[int], None]) -> None:
        """`step` is told how many of the photos have been compared."""
        self._pictures, self._miniatures, self._step = pictures, miniatures, step
        self._thumbnail = lru_cache(4 * PICTURES_COMPARED)(self._read_thumbnail)
        self._grey = lru_cache(2 * PICTURES_COMPARED)(self._read_grey)
        self._sketch = lru_cache(RECENT_GROUPS)(self._make_sketch)
        self.read_everything = True

    def verdicts(self, photos: Sequence[Photo], paths: Mapping[int, str]) -> list[SamePicture]:
        renditions, found = [], []
        for photo in photos:
            with self._unless_unreadable():
                renditions.append(read_rendition(photo, paths[photo.id]))
        for group in self._groups(renditions) if renditions else ():
            with self._unless_unreadable():
                (best, *others), why = choose_best(group, lambda rendition: self._grey(rendition.photo.id))
                exports = [
                    one.photo.id
                    for one in others
                    if one.names_editor and best.provenance == Provenance.CAMERA
                ]
                if others:
                    found.append(SamePicture([one.photo.id for one in (best, *others)], exports, why))
        # The caches refer to this object, so their pictures would wait for the garbage collector.
        for cache in (self._thumbnail, self._grey, self._sketch):
            cache.cache_clear()
        return found

    @contextmanager
    def _unless_unreadable(self) -> Iterator[None]:
        """A file that cannot be read now is nobody's copy."""
        try:
            yield
        except SightwordsError:
            self.read_everything = False

    def _groups(self, renditions: Sequence[Rendition]) -> list[list[Rendition]]:
        """A photo joins a group only as a copy of its first member, so a slow pan is not chained up."""
        groups: list[list[Rendition]] = []
        firsts = np.empty((len(renditions), len(self._miniatures[renditions[0].photo.id])), np.uint8)
        for done, rendition in enumerate(sorted(renditions, key=lambda each: each.rank, reverse=True)):
            self._step(done)
            recent = slice(max(len(groups) - RECENT_GROUPS, 0), len(groups))
            with self._unless_unreadable():
                if group := self._group_of(rendition, groups[recent], firsts[recent]):
                    group.append(rendition)
                else:
                    firsts[len(groups)] = self._miniatures[rendition.photo.id]
                    groups.append([rendition])
        return groups

    def _group_of(
        self, rendition: Rendition, groups: Sequence[list[Rendition]], firsts: Array
    ) -> list[Rendition] | None:
        distances = miniature_distances(firsts, self._miniatures[rendition.photo.id])
        nearest = np.argsort(distances, kind="stable")[:SKETCHES_COMPARED]
        near = [
            groups[each] for each in nearest if distances[each] <= 1 and rendition.may_repeat(groups[each][0])
        ]
        if len(near) > PICTURES_COMPARED:
            sketch = self._sketch(rendition.photo.id)
            near.sort(key=lambda group: cv2.norm(sketch, self._sketch(group[0].photo.id), cv2.NORM_INF))
            near = [
                group
                for group in near[:PICTURES_COMPARED]
                if not differ_in_a_spot(sketch, self._sketch(group[0].photo.id))
            ]
        return next((group for group in near if self._is_copy(rendition, group[0])), None)

    def _is_copy(self, rendition: Rendition, first: Rendition) -> bool:
        one, other = rendition.photo, first.photo
        if not same_shape((one.width, one.height), (other.width, other.height)):
            return False
        if rendition.is_saved_alike(first):  # on a tripod, next to nothing may have moved
            return np.array_equal(self._grey(one.id), self._grey(other.id))
        if not same_picture(self._thumbnail(one.id), self._thumbnail(other.id)):
            return False
        if (boxes := disputed_boxes(one.lines, other.lines)) and not same_within(
            self._legible(one), self._legible(other), boxes
        ):
            return False
        are_pages = is_page(_grey(self._thumbnail(other.id)))
        # Two shots from a camera never agree so well. Two pictures that a program drew from one template do.
        if first.provenance == Provenance.CAMERA and not are_pages:
            return True
        return same_in_detail(self._grey(one.id), self._grey(other.id), are_pages)

    def _read_thumbnail(self, photo_id: int) -> Pixels:
        return decode(self._pictures.thumbnail(photo_id)).pixels

    def _read_grey(self, photo_id: int) -> Array:
        return _grey(self._pictures.pixels(photo_id, LARGEST_SIDE))

    def _legible(self, photo: Photo) -> Array:
        """A tall screenshot keeps as many pixels as a square picture would, and so its width."""
        shorter, longer = sorted((photo.width, photo.height))
        if longer <= max(LARGEST_SIDE, 2 * shorter):
            return self._grey(photo.id)
        return _grey(self._pictures.pixels(photo.id, round(LARGEST_SIDE * (longer / shorter) ** 0.5)))

    def _make_sketch(self, photo_id: int) -> Array:
        """A page's is made from the page itself, since a thumbnail's noise would drown its figures."""
        thumbnail = _grey(self._thumbnail(photo_id))
        source = self._grey(photo_id) if is_page(thumbnail) else thumbnail
        return cv2.resize(source, (SKETCH_SIDE, SKETCH_SIDE), interpolation=cv2.INTER_AREA)


def _grey(pixels: Pixels) -> Array:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
