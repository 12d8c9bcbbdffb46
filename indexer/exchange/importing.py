"""Adds entries to a library. What it holds is never overruled, and importing twice changes nothing."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.arrays import pack
from annotate.concepts.concept_list import read_concept_list
from annotate.errors import NotFoundError, SightwordsError
from annotate.tables import read_text
from annotate.wording import name_key
from indexer.exchange.entries import CONCEPT_LIST, Entries, Identity, PhotoEntry
from indexer.exchange.matching import Matcher
from indexer.exchange.reports import ImportReport
from indexer.files.replacing import replacing
from indexer.jobs.run import storable
from indexer.records import Problem

if TYPE_CHECKING:
    from indexer.library import Library

PHOTOS_A_COMMIT = 2000  # so that corrections and a running job never wait long
AWAITED = "It is not in the library. What was entered for it is kept, and applies when it is indexed."


class Importer:
    def __init__(self, library: "Library") -> None:
        self._library = library
        self._catalog = library.catalog
        self._edits = library.corrections.edits()
        self._report = ImportReport()

    def run(self, entries: Entries, base: Path) -> ImportReport:
        if entries.concept_list is not None:
            self._concept_list(entries.concept_list)
        self._photos(entries.photos, Matcher(self._library, base))
        self._renames(entries.renamed)
        for name in entries.hidden_tags:
            edits = self._library.corrections.edits()
            if not edits.is_hidden(edits.shown(name)):
                self._library.corrections.hide_tag(name)
                self._report.hidden += 1
        self._concepts(entries.taught)
        if self._report.concepts:
            self._library.jobs.retag()
        self._library.keywords.sync()
        return self._report

    def _photos(self, entries: Sequence[PhotoEntry], matcher: Matcher) -> None:
        present = set()
        for start in range(0, len(entries), PHOTOS_A_COMMIT):
            # Matching may read files, so it is done before the catalog is locked.
            batch = [
                (entry, self._match(entry, matcher)) for entry in entries[start : start + PHOTOS_A_COMMIT]
            ]
            with self._catalog.write():
                for entry, photo_id in batch:
                    if photo_id is None and entry.identity:
                        photo_id = self._await(entry.identity, entry.label)
                    if photo_id is None:
                        continue
                    self._enter(entry, photo_id)
                    if self._catalog.value("SELECT vanished IS NULL FROM photos WHERE id = ?", [photo_id]):
                        present.add(photo_id)
                    else:
                        self._report.unmatched.append(Problem(entry.label, AWAITED))
        self._report.photos = len(present)

    def _match(self, entry: PhotoEntry, matcher: Matcher) -> int | None:
        try:
            return matcher.find(entry)
        except NotFoundError as error:
            if entry.identity is None:
                self._report.unmatched.append(Problem(entry.label, str(error)))
            return None

    def _await(self, identity: Identity, path: str) -> int:
        """To the catalog it is a photo that has vanished, and indexing knows its content when it comes."""
        with self._catalog.write() as db:
            db.execute(
                "INSERT INTO photos (content, size, width, height, vanished, last_path)"
                " SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS (SELECT 1 FROM photos WHERE content = ?1)",
                [*vars(identity).values(), time.time(), os.fsencode(storable(path))],
            )
        return int(self._catalog.value("SELECT id FROM photos WHERE content = ?", [identity.content]))

    def _enter(self, entry: PhotoEntry, photo_id: int) -> None:
        report, shown = self._report, self._edits.shown
        with self._catalog.write() as db:
            writes = db.total_changes
            sql = "SELECT name, verdict, id FROM corrections WHERE photo_id = ? ORDER BY id"
            known = {name_key(shown(name)): rest for name, *rest in db.execute(sql, [photo_id])}
            for said in entry.said:
                key, mask = name_key(shown(said.name)), None if said.mask is None else pack(said.mask)
                if key not in known:
                    sql = (
                        "INSERT INTO corrections (photo_id, key, name, verdict, mask) VALUES (?, ?, ?, ?, ?)"
                    )
                    row = db.execute(sql, [photo_id, name_key(said.name), said.name, said.confirmed, mask])
                    known[key] = [said.confirmed, row.lastrowid]
                    report.tags += 1
                elif known[key][0] != said.confirmed:
                    verdict = "rejected" if said.confirmed else "confirmed"
                    report.kept.append(Problem(entry.label, f'"{said.name}" stays {verdict}.'))
                else:
                    if mask:
                        sql = "UPDATE corrections SET mask = ? WHERE id = ? AND mask IS NULL"
                        db.execute(sql, [mask, known[key][1]])
                    report.unchanged += 1
            if entry.hidden:
                sql = "UPDATE photos SET hidden = 1 WHERE id = ? AND NOT hidden"
                report.hidden += db.execute(sql, [photo_id]).rowcount
            if db.total_changes != writes:
                self._catalog.log_changes([photo_id])

    def _renames(self, renamed: dict[str, str]) -> None:
        corrections = self._library.corrections
        for name, new_name in renamed.items():
            edits = corrections.edits()
            if (shown := edits.shown(name)) == edits.shown(new_name):
                continue
            if shown != name:
                self._report.kept.append(Problem(name, f'It stays renamed to "{shown}", not "{new_name}".'))
            elif edits.is_hidden(name):
                self._report.kept.append(Problem(name, f'It stays hidden, not renamed to "{new_name}".'))
            else:
                corrections.rename(name, new_name)
                self._report.renamed += 1

    def _concepts(self, names: Sequence[str]) -> None:
        for name in names:
            try:
                self._library.teaching.relearn(name)
                self._report.concepts += 1
            except SightwordsError as error:
                reason = f"This concept cannot be learned yet. {error} Index its photos, then import again."
                self._report.unmatched.append(Problem(name, reason))

    def _concept_list(self, text: str) -> None:
        path = self._library.path / CONCEPT_LIST
        if not path.exists():
            with replacing(path) as draft:
                draft.write_bytes(text.encode(errors="replace"))
                read_concept_list(draft)  # a list that cannot be read would stop every search
        elif read_text(path) != text:
            self._report.kept.append(Problem(str(path), "The library's own concept list differs, and stays."))
