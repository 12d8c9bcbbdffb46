"""Finds the photo that an imported entry speaks of: by content, then by path."""

import os
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from annotate.errors import NotFoundError
from annotate.matching.edits import KnownMiniatures, Likeness
from indexer.catalog.files import Files
from indexer.catalog.identities import Identities
from indexer.exchange.entries import PhotoEntry
from indexer.files.content import content_of


@dataclass(frozen=True)
class MatchedPhoto:
    photo_id: int
    likeness: Likeness = Likeness.SAME
    """Where the entry names its content and other bytes lie at its path: whether they show its picture."""


class Matcher:
    """`base` is the imported file's folder, from which relative paths start."""

    def __init__(self, files: Files, identities: Identities, base: Path) -> None:
        self._identities, self._base = identities, base
        self._exact = {path.replace(os.sep, "/"): photo_id for path, photo_id in files.paths()}

    def find(self, entry: PhotoEntry) -> MatchedPhoto:
        """Raises `NotFoundError` with the reason. The photo may be one whose file has vanished."""
        if entry.identity and (photo_id := self._identities.with_content(entry.identity.content)):
            return MatchedPhoto(photo_id)
        reason, others = NotFoundError("It is not in the library."), []
        for path in entry.paths:
            try:
                photo_id = self._at(path)
            except NotFoundError as error:
                reason = error
                continue
            others.append(MatchedPhoto(photo_id, self._likeness(entry, photo_id)))
        if not others:
            raise reason
        return min(others, key=lambda found: list(Likeness).index(found.likeness))

    def _likeness(self, entry: PhotoEntry, photo_id: int) -> Likeness:
        if entry.identity is None:
            return Likeness.SAME
        there = self._identities.miniatures([photo_id]).get(photo_id)
        if not (entry.miniature and there):
            return Likeness.DOUBTFUL  # exports of release 0.1.0 have no miniature
        known, later = (np.frombuffer(each, np.uint8) for each in (entry.miniature, there.data))
        for _, likeness in KnownMiniatures(known[None]).closest(later):
            return likeness
        # Miniatures recognise neither a crop nor a trimmed video, whose cover is another frame.
        photo = self._identities.get(photo_id)
        was, now = entry.identity, photo.identity
        may_be_crop = (
            now.width <= was.width
            and now.height <= was.height
            and (now.width, now.height) != (was.width, was.height)
        )
        return Likeness.DOUBTFUL if may_be_crop or photo.duration is not None else Likeness.DIFFERENT

    def _at(self, written: str) -> int:
        path = self._base / written
        if photo_id := self._exact.get(path.as_posix()):
            return photo_id
        with suppress(OSError, ValueError):
            if path.is_file():  # reached through a link, or a copy outside the library's folders
                if photo_id := self._identities.with_content(content_of(path)):
                    return photo_id
                raise NotFoundError("It is not in the library. Index its folder, then import again.")
        # The photos may lie elsewhere, or come from a system with other separators, case or accents.
        spelt = _loose(written)
        beside = _loose(f"{self._base.as_posix()}/{spelt}")
        found = {*self._ending_in(spelt, whole=True), *self._ending_in(beside, whole=True)}
        found = found or set(self._ending_in(f"/{spelt}"))
        if len(found) > 1:
            raise NotFoundError("Several photos have a path that ends so. Give more of it.")
        if not found:
            raise NotFoundError("It is not in the library.")
        return next(iter(found))

    @cached_property
    def _backwards(self) -> list[tuple[str, int]]:
        """Every path spelt backwards and sorted, so that those with one ending lie side by side."""
        return sorted((_loose(path)[::-1], photo_id) for path, photo_id in self._exact.items())

    def _ending_in(self, ending: str, whole: bool = False) -> Iterator[int]:
        """The photos with such a path. It stops at the second, since two are as unclear as a thousand."""
        paths, start = self._backwards, ending[::-1]
        seen: set[int] = set()
        for place in range(bisect_left(paths, (start, 0)), len(paths)):
            path, photo_id = paths[place]
            if len(seen) > 1 or not (path == start if whole else path.startswith(start)):
                return
            seen.add(photo_id)
            yield photo_id


def _loose(path: str) -> str:
    # The CSV export spells a name's odd bytes as escapes.
    spelt = path.encode(errors="backslashreplace").decode()
    # NFKC also makes plain the unbreakable spaces of pasted text, and of macOS's names for screenshots.
    return unicodedata.normalize("NFKC", spelt).casefold().replace("\\", "/").removeprefix("./")
