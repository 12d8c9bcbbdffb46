"""Finds the photo that an imported entry speaks of: by content, then by path."""

import os
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from annotate.errors import NotFoundError
from indexer.catalog.files import Files
from indexer.catalog.identities import Identities
from indexer.exchange.entries import PhotoEntry
from indexer.files.content import content_of


class Matcher:
    """`base` is the imported file's folder, from which relative paths start."""

    def __init__(self, files: Files, identities: Identities, base: Path) -> None:
        self._with_content = identities.with_content
        self._base = base
        self._exact: dict[str, int] = {}
        self._by_name: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for path, photo_id in files.paths():
            self._exact[whole := path.replace(os.sep, "/")] = photo_id
            spelt = _loose(whole)
            self._by_name[spelt.rpartition("/")[2]].append((spelt, photo_id))

    def find(self, entry: PhotoEntry) -> int:
        """Raises `NotFoundError` with the reason. The photo may be one whose file has vanished."""
        if entry.identity and (photo_id := self._with_content(entry.identity.content)):
            return photo_id
        reason = NotFoundError("It is not in the library.")
        for path in entry.paths:
            try:
                return self._at(path)
            except NotFoundError as error:
                reason = error
        raise reason

    def _at(self, written: str) -> int:
        path = self._base / written
        if photo_id := self._exact.get(path.as_posix()):
            return photo_id
        with suppress(OSError, ValueError):
            if path.is_file():  # reached through a link, or a copy outside the library's folders
                if photo_id := self._with_content(content_of(path)):
                    return photo_id
                raise NotFoundError("It is not in the library. Index its folder, then import again.")
        # The catalogue may lie elsewhere, or come from a system with other separators, case or accents.
        spelt = _loose(written)
        namesakes = self._by_name.get(spelt.rpartition("/")[2], ())
        beside = _loose(f"{self._base.as_posix()}/{spelt}")
        found = {photo_id for whole, photo_id in namesakes if whole in (spelt, beside)} or {
            photo_id for whole, photo_id in namesakes if whole.endswith(f"/{spelt}")
        }
        if len(found) > 1:
            raise NotFoundError(f"{len(found)} photos have a path that ends so. Give more of it.")
        if not found:
            raise NotFoundError("It is not in the library.")
        return next(iter(found))


def _loose(path: str) -> str:
    # The CSV export spells a name's odd bytes as escapes.
    spelt = path.encode(errors="backslashreplace").decode()
    return unicodedata.normalize("NFC", spelt).casefold().replace("\\", "/").removeprefix("./")
