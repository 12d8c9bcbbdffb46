"""Finds the groups of copies among the files that are there now."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from annotate.arrays import Array
from indexer.catalog.files import Files
from indexer.catalog.identities import Identities
from indexer.catalog.photos import Photos
from indexer.indexes.postings import KeypointIndex
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.pictures.originals import Pictures
from indexer.records import Photo, Progress
from indexer.search.duplicates.exact_copies import ExactCopies, exact_copies
from indexer.search.duplicates.proposing import LookAlikes, look_alikes
from indexer.search.duplicates.records import Copy, CopyKind, DuplicateGroup, SamePicture
from indexer.search.duplicates.verdict_file import key_of, read_verdicts, write_verdicts
from indexer.search.duplicates.verifying import Verifier


class DuplicateFinder:
    """It remembers what it has worked out from pictures, and looks at the disk afresh each time."""

    def __init__(
        self,
        photos: Photos,
        files: Files,
        identities: Identities,
        pictures: Pictures,
        visual: VisualIndexes,
        verdict_file: Path,
    ) -> None:
        self._photos, self._files, self._identities = photos, files, identities
        self._pictures, self._visual = pictures, visual
        self._proposed: WeakKeyDictionary[KeypointIndex, tuple[bytes, list[LookAlikes]]] = WeakKeyDictionary()
        self._verdict_file, self._turn = verdict_file, Lock()

    def groups(self, visible: Array, progress: Progress) -> list[DuplicateGroup]:
        """Among the photos of a mask. The groups that waste the most space come first."""
        if not visible.any():
            return []
        progress("Finding photos that look alike", 0, 0)
        proposed = self._look_alikes(visible)
        ids = {photo_id for each in proposed for photo_id in each} | set(self._files.photos_with_copies())
        photos = {photo.id: photo for photo in self._photos.many(sorted(ids)) if not photo.hidden}
        files = {}
        for number, photo_id in enumerate(photos):
            progress("Looking at their files", number, len(photos))
            files[photo_id] = self._files_of(photo_id)
        present = {photo_id: photo for photo_id, photo in photos.items() if files[photo_id].paths}
        with self._turn:  # a page that is reloaded meanwhile waits for the verdicts
            verdicts = self._verify(proposed, present, files, progress)
        alone = present.keys() - {photo_id for verdict in verdicts for photo_id in verdict.ids}
        verdicts += [SamePicture([photo_id], [], "") for photo_id in alone if len(files[photo_id].paths) > 1]
        found = [_group(verdict, present, files) for verdict in verdicts]
        return sorted(found, key=lambda group: (-group.spare_bytes, group.best))

    def still_hold(self, groups: Iterable[DuplicateGroup]) -> bool:
        """Whether the disk has the same files for these groups' photos, with the same one to keep."""
        paths = defaultdict(list)
        for copy in (copy for group in groups for copy in group.copies):
            paths[copy.photo.id].append(copy.path)
        return all(list(self._files_of(photo_id).paths) == own for photo_id, own in paths.items())

    def _files_of(self, photo_id: int) -> ExactCopies:
        return exact_copies(self._pictures.unchanged_paths(photo_id))

    def _look_alikes(self, visible: Array) -> list[LookAlikes]:
        index, state = self._visual.keypoint_index(), np.packbits(visible).tobytes()
        known = self._proposed.get(index)
        if known is None or known[0] != state:
            known = self._proposed[index] = state, look_alikes(self._identities, *index.hashes(visible))
        return known[1]

    def _verify(
        self,
        proposed: Sequence[LookAlikes],
        present: Mapping[int, Photo],
        files: Mapping[int, ExactCopies],
        progress: Progress,
    ) -> list[SamePicture]:
        earlier, lasting, found = read_verdicts(self._verdict_file), {}, []
        paths = {photo_id: files[photo_id].paths[0] for photo_id in present}
        done, total = 0, sum(map(len, proposed))
        for miniatures in proposed:
            step = partial(_report, progress, done, total)
            done += len(miniatures)
            photos = [present[photo_id] for photo_id in miniatures if photo_id in present]
            if len(photos) > 1:
                key, verifier = key_of(photos), Verifier(self._pictures, miniatures, step)
                verdicts = earlier[key] if key in earlier else verifier.verdicts(photos, paths)
                found += verdicts
                if verifier.read_everything:
                    lasting[key] = verdicts
        if lasting.keys() - earlier.keys():
            write_verdicts(self._verdict_file, lasting)
        return found


def _report(progress: Progress, before: int, total: int, done: int) -> None:
    progress("Comparing pictures", before + done, total)


def _group(
    verdict: SamePicture, photos: Mapping[int, Photo], files: Mapping[int, ExactCopies]
) -> DuplicateGroup:
    best, *others = (photos[photo_id] for photo_id in verdict.ids)
    kept, *exact = files[best.id].paths
    copies = [
        Copy(best, kept, "best", spare=False),
        *(Copy(best, path, "exact", spare=True) for path in exact),
    ]
    for photo in others:
        kind: CopyKind = "re-saved" if (photo.width, photo.height) == (best.width, best.height) else "resized"
        for number, path in enumerate(files[photo.id].paths):
            copies.append(Copy(photo, path, kind, spare=number > 0 or photo.id not in verdict.exports))
    return DuplicateGroup(tuple(copies), " ".join(filter(None, (verdict.why, files[best.id].why))))
