"""Enters files in the catalog. Content decides which photo a file is, so moves and copies cost nothing."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.files.metadata.record import Metadata
from indexer.jobs.run import storable
from indexer.jobs.survey import Found, Place, Survey
from indexer.jobs.worker import Described, Failure, Outcome, content_of, unreadable
from indexer.records import IndexReport, Problem, Progress

if TYPE_CHECKING:
    from indexer.library import Library

MATCHES_A_COMMIT = 250
_AT_PLACE = "WHERE folder_id = ? AND path = ?"


class Intake:
    def __init__(self, library: "Library", report: IndexReport, progress: Progress) -> None:
        self._library = library
        self._catalog = library.catalog
        self._report = report
        self._progress = progress
        self._heirs: dict[Place, int] = {}

    def recognise(self, survey: Survey) -> list[Found]:
        """Enter the files whose content is known, drop those that are gone, and return the rest."""
        vacated = Counter(survey.gone.values())
        unknown, matches = [], []
        for done, found in enumerate(survey.found):
            self._progress("Looking for moves and copies", done, len(survey.found))
            # Only a file of a known size can have known content: the others are read once, by a worker.
            familiar = self._catalog.value("SELECT 1 FROM photos WHERE size = ? LIMIT 1", [found.stamp[0]])
            content = self._content(found) if familiar else b""
            if content is not None and (photo_id := self._photo_with(content)):
                matches.append((found, photo_id))
            elif content is not None:
                unknown.append(found)
        vacated.update(found.photo_id for found in unknown if found.photo_id)
        vacated.update(
            found.photo_id for found, photo_id in matches if found.photo_id not in (None, photo_id)
        )
        gone = Counter(survey.gone.values())

        for start in range(0, len(matches), MATCHES_A_COMMIT):
            self._progress("Reading metadata", start, len(matches))
            batch = [(*match, _metadata(match[0])) for match in matches[start : start + MATCHES_A_COMMIT]]
            with self._catalog.write():
                for found, photo_id, metadata in batch:
                    moved = found.photo_id != photo_id and vacated[photo_id] > 0
                    vacated[photo_id] -= moved
                    gone[photo_id] -= moved
                    self._link(found, photo_id, metadata, moved)
            self._library.keywords.sync()
        if survey.gone:
            self._library.folders.drop_files(survey.gone)
            self._report.removed += gone.total() - sum(count for count in gone.values() if count < 0)
        self._choose_heirs(unknown)
        # Edited files go first: a new copy of one must join its photo, not take its content to another.
        return sorted(unknown, key=lambda found: (found.place not in self._heirs, found.photo_id is None))

    def set_copies_aside(self, unknown: list[Found]) -> tuple[list[Found], list[tuple[Found, Found]]]:
        """Split new files into those to describe, and (copy, the file to describe that it copies)."""
        sizes = Counter(found.stamp[0] for found in unknown)
        originals, copies = [], []
        first: dict[bytes, Found] = {}
        for done, found in enumerate(unknown):
            self._progress("Looking for copies", done, len(unknown))
            if sizes[found.stamp[0]] == 1:
                originals.append(found)
            elif (content := self._content(found)) is not None:
                if first.setdefault(content, found) is found:
                    originals.append(found)
                else:
                    copies.append((found, first[content]))
        return originals, copies

    def enter_copy(self, copy: Found, original: Found) -> None:
        """Once the original has been entered, or has failed."""
        if failed := self._catalog.read(f"SELECT reason, attempt FROM problems {_AT_PLACE}", original.place):
            self._fail(copy, Failure(failed[0][0], lasting=failed[0][1] is not None))
        else:
            self._link(
                copy,
                self._catalog.value(f"SELECT photo_id FROM files {_AT_PLACE}", original.place),
                _metadata(copy),
            )

    def enter(self, found: Found, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            self._fail(found, outcome)
            return
        self._report.notes += [Problem(found.path, note) for note in outcome.notes]
        photo_id = self._photo_with(outcome.content) or self._new_content(found, outcome)
        self._link(found, photo_id, outcome.metadata)

    def enter_features(self, photo_id: int, described: Described) -> None:
        """For a known photo. If its file has changed meanwhile, the next scan deals with that."""
        if self._photo_with(described.content) == photo_id:
            self._library.store.put(photo_id, described.records)
            self._library.photos.keep_thumbnail(described.content, described.thumbnail)
            self._catalog.log_changes([photo_id])

    def _choose_heirs(self, unknown: list[Found]) -> None:
        """An edited file keeps its photo's id, unless a copy with the old content does."""
        edited: dict[int, list[Found]] = {}
        for found in unknown:
            if found.photo_id:
                edited.setdefault(found.photo_id, []).append(found)
        for photo_id, files in edited.items():
            if self._catalog.value("SELECT count(*) FROM files WHERE photo_id = ?", [photo_id]) == len(files):
                self._heirs[files[0].place] = photo_id

    def _new_content(self, found: Found, described: Described) -> int:
        photos, store = self._library.photos, self._library.store
        photos.keep_thumbnail(described.content, described.thumbnail)
        photo_id = self._heirs.get(found.place)
        facts = [
            described.content,
            described.width,
            described.height,
            described.size,
            "\n".join(described.notes),
        ]
        with self._catalog.write() as db:
            if photo_id:
                old_content = self._catalog.value("SELECT content FROM photos WHERE id = ?", [photo_id])
                photos.thumbnail_path(old_content).unlink(missing_ok=True)
                store.forget([photo_id])
                sql = "UPDATE photos SET (content, width, height, size, notes) = (?, ?, ?, ?, ?) WHERE id = ?"
                db.execute(sql, [*facts, photo_id])
            else:
                # An edited copy of a hidden photo must not come into view.
                sql = (
                    "INSERT INTO photos (content, width, height, size, notes, hidden)"
                    " VALUES (?, ?, ?, ?, ?, coalesce((SELECT hidden FROM photos WHERE id = ?), 0))"
                )
                photo_id = int(db.execute(sql, [*facts, found.photo_id]).lastrowid or 0)
            store.put(photo_id, described.records)
        return photo_id

    def _link(self, found: Found, photo_id: int, metadata: Metadata, moved: bool = False) -> None:
        row = (photo_id, *found.stamp, metadata.to_json())
        with self._catalog.write() as db:
            sql = f"SELECT photo_id, size, mtime_ns, sidecars, metadata FROM files {_AT_PLACE}"
            earlier = db.execute(sql, found.place).fetchone()
            if earlier and earlier[0] != photo_id:
                self._library.folders.drop_files([found.place])
            db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", [*found.place, *row])
            db.execute(
                "UPDATE photos SET vanished = NULL, last_path = NULL WHERE id = ? AND vanished", [photo_id]
            )
            if earlier != row or found.place in self._heirs:
                self._catalog.log_changes([photo_id])
        if moved:
            self._report.moved += 1
        elif earlier is None:
            self._report.added += 1
        elif (earlier[0], earlier[1], earlier[4]) == (
            row[0],
            row[1],
            row[4],
        ) and found.place not in self._heirs:
            self._report.unchanged += 1
        else:
            self._report.changed += 1

    def _fail(self, found: Found, failure: Failure) -> None:
        with self._catalog.write() as db:
            attempt = found.attempt if failure.lasting else None
            db.execute(
                "REPLACE INTO problems VALUES (?, ?, 'failed', ?, ?)",
                [*found.place, storable(failure.reason), attempt],
            )

    def _content(self, found: Found) -> bytes | None:
        try:
            return content_of(Path(found.path))
        except OSError as error:
            self._fail(found, unreadable(error))
            return None

    def _photo_with(self, content: bytes) -> int | None:
        photo_id: int | None = self._catalog.value("SELECT id FROM photos WHERE content = ?", [content])
        return photo_id


def _metadata(found: Found) -> Metadata:
    from indexer.files.metadata.gathering import read_metadata

    return read_metadata(Path(found.path), [Path(sidecar) for sidecar in found.sidecars])
