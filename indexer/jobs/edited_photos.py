"""Whether a file with new bytes is an edit of a known photo.

Only the picture decides, never the path alone.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from annotate.errors import SightwordsError
from annotate.matching.edits import KnownMiniatures, Likeness, compare_pictures
from annotate.matching.miniature import miniature
from indexer.catalog.files import Files, Location
from indexer.catalog.identities import Identities, KnownPhoto
from indexer.files.content import WHOLE_FILE_BYTES, content_of
from indexer.files.decoding import decode
from indexer.jobs.survey import Found
from indexer.pictures.thumbnail_cache import ThumbnailCache
from indexer.workers.worker import Described

SAME_SECONDS = 0.2
"""By which a video's duration may change when it is saved again."""
KEPT_HIDDEN = "It is hidden, since it looks like the hidden photo {id}. Show it if it need not be."
LEFT_BEHIND = (
    "It may be an edit of photo {id}, but is indexed as another photo. "
    "What was entered for that one is kept for its return."
)


@dataclass(frozen=True)
class Ancestry:
    edit_of: int | None = None
    """The photo that this file continues, with its id and all that people entered."""
    hidden: bool = False
    """It is a new photo, but must not come into view."""
    note: str | None = None


class EditedPhotos:
    """For one run.

    `overwritten` has the locations whose files no longer hold what the catalog says, and `left_behind`
    gives those of a photo's files that are gone though no scan has said so.
    """

    def __init__(
        self,
        identities: Identities,
        files: Files,
        thumbnails: ThumbnailCache,
        overwritten: Collection[Location],
        left_behind: Callable[[int], Collection[Location]],
    ) -> None:
        self._identities, self._files, self._thumbnails = identities, files, thumbnails
        self._overwritten, self._left_behind = overwritten, left_behind

    def trace(self, found: Found, described: Described) -> Ancestry:
        doubts: list[KnownPhoto] = []
        candidates = self._by_miniature(described)
        # Those that had this path come first, and are compared even if a crop has changed their miniatures.
        had_path = filter(None, (found.photo_id, *self._last_seen_at.get(found.path, ())))
        candidates = dict.fromkeys(had_path, Likeness.DIFFERENT) | candidates
        for photo_id, by_miniature in candidates.items():
            photo = self._identities.get(photo_id)
            is_free, was_here = self._is_free(photo), photo_id == found.photo_id
            if not (is_free or photo.hidden):
                continue
            likeness = self._likeness(photo, found, described, by_miniature)
            if likeness is Likeness.SAME and is_free:
                return Ancestry(photo_id) if photo.hidden or not _any_hidden(doubts) else _in_doubt(doubts)
            if likeness is Likeness.SAME or (likeness is Likeness.DOUBTFUL and (is_free or was_here)):
                doubts.append(photo)
        return _in_doubt([each for each in doubts if self._identities.has_entries(each.id)])

    def _is_free(self, photo: KnownPhoto) -> bool:
        """Whether no file has its content any more. Editing one of two copies makes a second photo."""
        locations = {
            row.location for row in self._files.of(photo.id) if row.location not in self._overwritten
        }
        return not locations or locations <= set(self._left_behind(photo.id))

    @cached_property
    def _followed(self) -> list[KnownPhoto]:
        return self._identities.worth_following()

    @cached_property
    def _last_seen_at(self) -> dict[str | None, list[int]]:
        """By path, the vanished photos that are worth following."""
        ids = defaultdict(list)
        for photo in self._followed:
            ids[photo.last_path].append(photo.id)
        return ids

    @cached_property
    def _sought(self) -> tuple[list[int], KnownMiniatures] | None:
        """The photos whose edits matter wherever they turn up: hidden ones, and those with no file."""
        photos = self._followed
        overwritten = {row.photo_id for row in map(self._files.at, self._overwritten) if row}
        miniatures = self._identities.miniatures(
            photo.id for photo in photos if photo.hidden or photo.vanished or photo.id in overwritten
        )
        if not miniatures:
            return None
        rows = np.frombuffer(b"".join(each.data for each in miniatures.values()), np.uint8).reshape(
            len(miniatures), -1
        )
        return list(miniatures), KnownMiniatures(rows)

    def _by_miniature(self, described: Described) -> dict[int, Likeness]:
        if self._sought is None or described.miniature is None:
            return {}
        ids, miniatures = self._sought
        return {
            ids[row]: each
            for row, each in miniatures.closest(np.frombuffer(described.miniature.data, np.uint8))
        }

    def _likeness(
        self, photo: KnownPhoto, found: Found, described: Described, by_miniature: Likeness
    ) -> Likeness:
        was_here = photo.id == found.photo_id
        if (photo.duration, described.duration) != (None, None):
            return self._likeness_of_videos(photo, described, was_here)
        known = self._identities.miniatures([photo.id]).get(photo.id)
        if known == described.miniature:
            return Likeness.SAME
        if was_here and photo.has_notes and _continues(Path(found.path), photo):
            return Likeness.SAME
        likeness = self._compare(photo, described)
        if likeness is None:
            # A miniature cannot rule out a crop.
            likeness = by_miniature if by_miniature is Likeness.SAME or not was_here else Likeness.DOUBTFUL
        if was_here and described.notes and likeness is Likeness.DIFFERENT:
            return Likeness.DOUBTFUL  # a file that is half copied shows too little
        return likeness

    def _likeness_of_videos(self, photo: KnownPhoto, described: Described, was_here: bool) -> Likeness:
        """One frame proves little: films share their titles, and a still may be cut from a video."""
        if photo.duration is None or described.duration is None:
            return Likeness.DOUBTFUL if was_here or photo.hidden else Likeness.DIFFERENT
        times = {row.metadata.taken for row in self._files.of(photo.id)} - {None}
        if was_here and described.metadata.taken in times and described.metadata.taken_source == "video":
            return Likeness.SAME  # trimmed, or copied to its end since
        if not (was_here or abs(photo.duration - described.duration) <= SAME_SECONDS):
            return Likeness.DOUBTFUL if photo.hidden else Likeness.DIFFERENT
        known = self._identities.miniatures([photo.id]).get(photo.id)
        frames = [miniature(decode(jpeg).pixels) for jpeg in described.frame_thumbnails.values()]
        closest = (
            KnownMiniatures(np.array(frames)).closest(np.frombuffer(known.data, np.uint8)) if known else []
        )
        return Likeness.SAME if any(each is Likeness.SAME for _, each in closest) else Likeness.DOUBTFUL

    def _compare(self, photo: KnownPhoto, described: Described) -> Likeness | None:
        """None if the photo has no thumbnail left."""
        if (thumbnail := self._thumbnails.read(photo.identity.content)) is None:
            return None
        with suppress(SightwordsError):
            earlier, later = decode(thumbnail).pixels, decode(described.thumbnail).pixels
            likeness = compare_pictures(earlier, later)
            # Pixels cannot tell a retouch from a slight movement before a tripod, but the camera's clock can.
            times = {row.metadata.taken for row in self._files.of(photo.id)} - {None}
            other_shot = times and described.metadata.taken not in (None, *times)
            if likeness is Likeness.SAME and other_shot and not np.array_equal(earlier, later):
                return Likeness.DOUBTFUL
            return likeness
        return None


def _continues(path: Path, photo: KnownPhoto) -> bool:
    """Whether the photo was indexed from the first part of this very file, while it was being copied."""
    with suppress(OSError), path.open("rb") as file:
        size = photo.identity.size
        return size <= WHOLE_FILE_BYTES and content_of(file.read(size)) == photo.identity.content
    return False


def _any_hidden(photos: list[KnownPhoto]) -> bool:
    return any(photo.hidden for photo in photos)


def _in_doubt(photos: list[KnownPhoto]) -> Ancestry:
    if not photos:
        return Ancestry()
    photo = max(photos, key=lambda each: each.hidden)
    return Ancestry(None, photo.hidden, (KEPT_HIDDEN if photo.hidden else LEFT_BEHIND).format(id=photo.id))
