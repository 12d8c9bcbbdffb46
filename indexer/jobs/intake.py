"""Enters files in the catalog. Content decides which photo a file is, so moves and copies cost nothing."""

import os
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.catalog.database import Catalog
from indexer.catalog.files import Files, Location
from indexer.catalog.folders import Folders
from indexer.catalog.identities import Identities
from indexer.catalog.store import FeatureStore
from indexer.files.content import WHOLE_FILE_BYTES, content_of, ends_of
from indexer.files.mounts import mount_points
from indexer.jobs.drives import is_below_any
from indexer.jobs.survey import Found, Survey
from indexer.metadata import Metadata
from indexer.pictures.thumbnail_cache import ThumbnailCache
from indexer.records import Failure, IndexReport, Problem, Progress
from indexer.workers.worker import Described, attempt

if TYPE_CHECKING:
    from indexer.jobs.edited_photos import EditedPhotos

MATCHES_A_COMMIT = 250
PRIVATE = "It is hidden, since the program that it came from had it locked, hidden or in the bin."


class Intake:
    """For one run."""

    def __init__(
        self,
        catalog: Catalog,
        folders: Folders,
        store: FeatureStore,
        thumbnails: ThumbnailCache,
        report: IndexReport,
        progress: Progress,
    ) -> None:
        self._catalog, self._folders, self._store, self._thumbnails = catalog, folders, store, thumbnails
        self._files, self._identities = Files(catalog), Identities(catalog)
        self._report, self._progress = report, progress
        self._overwritten: set[Location] = set()
        self._removed: Counter[int] = Counter()

    def recognise(self, survey: Survey) -> list[Found]:
        """Enter the files whose content is known, drop those that are gone, and return the rest."""
        unknown, matches = [], []
        for done, found in enumerate(survey.found):
            self._progress("Looking for moves and copies", done, len(survey.found))
            if found.same_bytes and found.photo_id:
                matches.append((found, found.photo_id))
            # Only a file of a known size can have known content: the others are read once, by a worker.
            elif not self._identities.has_size(found.stamp[0]) or self._is_another_film(found):
                unknown.append(found)
            elif (content := self._content(found)) is not None:
                if photo_id := self._identities.with_content(content):
                    matches.append((found, photo_id))
                else:
                    unknown.append(found)
        self._removed = Counter(survey.gone.values())
        vacated = self._removed + Counter(found.photo_id for found in unknown if found.photo_id)
        vacated.update(
            found.photo_id for found, photo_id in matches if found.photo_id not in (None, photo_id)
        )
        self._overwritten = {found.location for found in unknown if found.photo_id}

        for start in range(0, len(matches), MATCHES_A_COMMIT):
            self._progress("Reading metadata", start, len(matches))
            batch = [(*match, _metadata(match[0])) for match in matches[start : start + MATCHES_A_COMMIT]]
            with self._catalog.write():
                for found, photo_id, metadata in batch:
                    self._enter_known(found, photo_id, metadata, vacated)
        self._files.drop(survey.gone)
        self._report.removed += (+self._removed).total()
        # Edited files go first: a new copy of one must join its photo, not take its content to another.
        return sorted(unknown, key=lambda found: found.photo_id is None)

    def _is_another_film(self, found: Found) -> bool:
        """Cameras cut long recordings into files of one size. A move or a copy keeps the name or time."""
        if not _is_film(found) or found.photo_id:
            return False
        rows = [self._files.of(each) for each in self._identities.with_size(found.stamp[0])]
        marks = {mark for own in rows for row in own for mark in (Path(row.path).name, row.stamp[1])}
        return all(rows) and marks.isdisjoint((Path(found.path).name, found.stamp[1]))

    def _enter_known(
        self, found: Found, photo_id: int, metadata: Metadata | Failure, vacated: Counter[int]
    ) -> None:
        if isinstance(metadata, Failure):
            self._files.fail(found.location, found.attempt, metadata)
            return
        arrived = found.photo_id != photo_id
        left = self._left_behind(photo_id) if arrived and vacated[photo_id] <= 0 else []
        moved = arrived and (vacated[photo_id] > 0 or bool(left))
        vacated[photo_id] -= moved
        self._removed[photo_id] -= moved
        self._link(found, photo_id, metadata, "moved" if moved else None)
        self._files.drop(left[:1])

    def _left_behind(self, photo_id: int) -> list[Location]:
        """Its files that are not there, in a root that was not scanned or has gone. They have moved here."""
        return [
            row.location
            for row in self._files.of(photo_id)
            if not is_below_any(os.fsdecode(row.location[1]), self._unmounted.get(row.location[0], ()))
            and _is_gone(row.path)
        ]

    @cached_property
    def _unmounted(self) -> dict[int, set[str]]:
        """By root, the folders whose drives are not mounted."""
        mounted = mount_points()
        return {
            folder_id: {
                path for path, drive in self._folders.drives(folder_id).items() if drive.is_unmounted(mounted)
            }
            for folder_id in self._folders.roots()
        }

    def set_copies_aside(self, unknown: list[Found]) -> tuple[list[Found], list[Found]]:
        """Split new files into those to describe, and the likely copies of those.

        Uncompressed files all have one size, so hashing them whole here would keep the first photo waiting.
        """
        sizes = Counter(found.stamp[0] for found in unknown)
        originals, copies = [], []
        seen: set[bytes] = set()
        for done, found in enumerate(unknown):
            self._progress("Looking for copies", done, len(unknown))
            if sizes[found.stamp[0]] == 1:
                originals.append(found)
            elif (ends := self._content(found, ends_of)) in seen:
                copies.append(found)
            elif ends:
                seen.add(ends)
                originals.append(found)
        return originals, copies

    def enter_copy(self, copy: Found) -> bool:
        """False if no photo has its content: it is no copy after all, or its original has failed."""
        content = self._content(copy)
        if content is None or (photo_id := self._identities.with_content(content)) is None:
            return False
        if isinstance(metadata := _metadata(copy), Failure):
            self._files.fail(copy.location, copy.attempt, metadata)
        else:
            self._link(copy, photo_id, metadata, "changed" if copy.photo_id else None)
        return True

    def enter(self, found: Found, outcome: Described | Failure) -> None:
        if isinstance(outcome, Failure):
            self._files.fail(found.location, found.attempt, outcome)
            return
        self._report.notes += [Problem(found.path, note) for note in outcome.notes]
        if photo_id := self._identities.with_content(outcome.identity.content):
            self._link(found, photo_id, outcome.metadata, "changed" if found.photo_id else None)
            return
        ancestry = self._edited_photos.trace(found, outcome)
        self._thumbnails.keep(outcome.identity.content, outcome.thumbnail)
        self._thumbnails.keep_frames(outcome.identity.content, outcome.frame_thumbnails)
        with self._catalog.write():
            if ancestry.edit_of:
                self._thumbnails.discard(self._identities.get(ancestry.edit_of).identity.content)
                self._store.forget([ancestry.edit_of])
                self._files.drop(self._left_behind(ancestry.edit_of))
            notes = (*outcome.notes, *filter(None, [ancestry.note]))
            photo_id = self._identities.save(
                ancestry.edit_of,
                outcome.identity,
                notes,
                outcome.miniature,
                outcome.metadata.orientation,
                outcome.duration,
            )
            if ancestry.hidden:
                self._identities.hide(photo_id)
            self._store.put(photo_id, outcome.records)
            if moved := not found.photo_id and self._removed[photo_id] > 0:
                self._removed[photo_id] -= 1
                self._report.removed -= 1
            self._link(found, photo_id, outcome.metadata, "changed" if found.photo_id or moved else None)
        self._report.notes += [Problem(found.path, ancestry.note)] if ancestry.note else []

    @cached_property
    def _edited_photos(self) -> "EditedPhotos":
        from indexer.jobs.edited_photos import EditedPhotos  # a run without new files spares OpenCV

        return EditedPhotos(
            self._identities, self._files, self._thumbnails, self._overwritten, self._left_behind
        )

    def _link(self, found: Found, photo_id: int, metadata: Metadata, counts_as: str | None) -> None:
        with self._catalog.write():
            earlier, own = self._files.at(found.location), self._files.of(photo_id)
            if earlier != (found.location, found.path, photo_id, found.stamp, metadata):
                self._files.link(found.location, photo_id, found.stamp, metadata)
            # Only a flag that is new hides a photo, so that the operator can show it for good.
            newly_private = metadata.private and not any(row.metadata.private for row in own)
            if newly_private and self._identities.hide(photo_id):
                self._report.notes.append(Problem(found.path, PRIVATE))
            if metadata.orientation or any(row.metadata.orientation for row in own):
                self._follow_orientation(photo_id)
        self._overwritten.discard(found.location)
        if counts_as is None:
            same = earlier and (earlier.photo_id, earlier.metadata) == (photo_id, metadata)
            counts_as = "added" if earlier is None else "unchanged" if same else "changed"
        setattr(self._report, counts_as, getattr(self._report, counts_as) + 1)

    def _follow_orientation(self, photo_id: int) -> None:
        """A sidecar that turns a photo leaves its bytes alone, but all that was made from its pixels is
        due.
        """
        photo = self._identities.get(photo_id)
        wanted = next(filter(None, (row.metadata.orientation for row in self._files.of(photo_id))), None)
        if wanted != photo.orientation:
            self._identities.save(photo_id, photo.identity, orientation=wanted)
            self._thumbnails.discard(photo.identity.content)
            self._store.forget([photo_id])

    def _content(self, found: Found, hash_of: Callable[[Path], bytes] = content_of) -> bytes | None:
        if isinstance(content := attempt(hash_of, Path(found.path)), Failure):
            self._files.fail(found.location, found.attempt, content)
            return None
        return content


def _is_film(found: Found) -> bool:
    """Whether it is a video too large to hash on a mere suspicion, and then read again."""
    return found.is_video and found.stamp[0] > WHOLE_FILE_BYTES


def _is_gone(path: str) -> bool:
    """`os.path.lexists` would also say so of a file in a folder that cannot be read."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _metadata(found: Found) -> Metadata | Failure:
    from indexer.files.metadata.gathering import read_metadata

    return attempt(read_metadata, Path(found.path), [Path(sidecar) for sidecar in found.sidecars], found.path)
