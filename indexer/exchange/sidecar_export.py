"""Writes tags, names and details to XMP sidecars. It is the only code that writes in a photo folder."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from annotate.errors import SightwordsError
from annotate.wording import name_key
from indexer.exchange.reports import SidecarChange, SidecarReport
from indexer.exchange.xmp_details import entered_values, with_values
from indexer.exchange.xmp_editing import NEW_PACKET
from indexer.exchange.xmp_keywords import Rewritten, with_tags
from indexer.exchange.xmp_people import StoredPicture, with_people
from indexer.files.metadata import exported_details
from indexer.files.metadata.exported import GUESS_HEADING, RECORD
from indexer.files.metadata.gathering import own_metadata
from indexer.files.metadata.xmp import MAX_SIDECAR_BYTES
from indexer.files.naming import MEDIA_EXTENSIONS, RAW_EXTENSIONS
from indexer.files.orientation import SIDEWAYS
from indexer.files.replacing import replacing
from indexer.files.sidecars import sidecar_key, xmp_names
from indexer.metadata import ExportedTag, Person
from indexer.records import Photo, Problem


@dataclass(frozen=True)
class SidecarExport:
    library_id: str
    verified_paths: Callable[[int], list[Path]]
    """For a photo's id, the paths whose content is still the photo's."""
    model_tags: bool = False
    dry_run: bool = False

    def run(self, photos: Iterable[Photo]) -> SidecarReport:
        by_folder: dict[Path, dict[str, Photo]] = defaultdict(dict)
        for photo in photos:
            for path in map(Path, photo.paths):
                by_folder[path.parent][path.name] = photo
        report = SidecarReport(dry_run=self.dry_run)
        for folder, named in sorted(by_folder.items()):
            self._write_in(folder, named, report)
        return report

    def _tags(self, photo: Photo) -> list[ExportedTag]:
        """The tags to write in this library's name. Those read from another library's export stay its own."""
        read = {
            (name_key(tag.name), tag.source)
            for tag in photo.metadata.tags_of_other_libraries(self.library_id)
        }
        tags = [
            ExportedTag(tag.name, round(float(tag.score), 2), tag.source, self.library_id)
            for tag in photo.tags
            if (name_key(tag.name), tag.source) not in read
        ]
        tags = [tag for tag in tags if self.model_tags or not tag.is_guess]
        # The file's own keywords come along, since some programs let a sidecar's list replace them.
        return tags if any(tag.source != "file" for tag in tags) else []

    def _has_entries(self, photo: Photo) -> bool:
        return bool(photo.corrected or _people(photo) or self._tags(photo))

    def _stays(self, photo: Photo, tag: ExportedTag) -> bool:
        """Another library's tag stays unless it was rejected here."""
        if tag.library in (self.library_id, "") or (tag.is_guess and not self.model_tags):
            return False
        return name_key(tag.name) not in map(name_key, photo.rejected)

    def _write_in(self, folder: Path, photos: dict[str, Photo], report: SidecarReport) -> None:
        try:
            names = [path.name for path in folder.iterdir()]
        except OSError as error:
            exported = (each.metadata.exported or each.metadata.unexported for each in photos.values())
            if any(exported) or any(map(self._has_entries, photos.values())):
                report.failed.append(Problem(str(folder), f"The folder cannot be read: {error.strerror}."))
            return
        spelt = {sidecar_key(name): name for name in names}
        stems = Counter(
            stem
            for stem, _, kind in (sidecar_key(name).rpartition(".") for name in names)
            if kind in MEDIA_EXTENSIONS
        )
        seen = set()
        for name, photo in sorted(photos.items()):
            is_alone = stems[sidecar_key(name).rpartition(".")[0]] <= 1
            chosen = _sidecars_for(name, spelt, is_alone) if self._has_entries(photo) else []
            present = [spelt[key] for key in map(sidecar_key, xmp_names(name)) if key in spelt]
            # A sidecar that is no longer the one to use still loses what was written to it before.
            for sidecar in dict.fromkeys([*chosen, *present]):
                if sidecar not in seen:
                    seen.add(sidecar)
                    self._write(folder / sidecar, folder / name, photo, sidecar in chosen, report)

    def _rewritten(self, old: bytes, path: Path, photo: Photo, is_chosen: bool) -> Rewritten:
        tags = with_tags(old, self._tags(photo) if is_chosen else [], lambda tag: self._stays(photo, tag))
        values = with_values(tags.packet, entered_values(photo) if is_chosen else {}, self.library_id)
        people = with_people(
            values.packet,
            _people(photo) if is_chosen else (),
            photo.not_there,
            self.library_id,
            lambda: _stored_picture(path, photo),
        )
        return Rewritten(
            people.packet,
            (*tags.added, *people.added, *values.added),
            (*tags.removed, *people.removed, *values.removed),
        )

    def _write(self, sidecar: Path, path: Path, photo: Photo, is_chosen: bool, report: SidecarReport) -> None:
        old = b""
        try:
            old = _read(sidecar)
            if not (is_chosen or _has_export(old)):
                return
            new = self._rewritten(old, path, photo, is_chosen)
            if new.packet == old:
                report.unchanged += 1
                return
            if path not in self.verified_paths(photo.id):
                raise SightwordsError("Its photo has moved or changed. Index again, then export.")
            if sidecar.is_symlink() or (sidecar.exists() and not sidecar.stat().st_mode & 0o222):
                raise SightwordsError("It is read-only, or a link.")
            if not self.dry_run:
                _replace(sidecar, new.packet)
        except (OSError, SightwordsError) as error:
            reason = f"It cannot be written: {error.strerror}." if isinstance(error, OSError) else str(error)
            if is_chosen or _has_export(old):
                report.failed.append(Problem(str(sidecar), reason))
        else:
            report.written += 1
            report.changes.append(SidecarChange(str(sidecar), new.added, new.removed))


def _sidecars_for(name: str, spelt: dict[str, str], is_alone: bool) -> list[str]:
    """The sidecars to write. Adobe's `photo.xmp` would also tag any other photo of the same stem."""
    own, adobes = (spelt.get(sidecar_key(sidecar), sidecar) for sidecar in xmp_names(name))
    is_raw = name.rpartition(".")[2].lower() in RAW_EXTENSIONS
    if is_alone and (is_raw or sidecar_key(adobes) in spelt):
        return [adobes, own] if sidecar_key(own) in spelt else [adobes]
    return [own]


def _people(photo: Photo) -> tuple[Person, ...]:
    """Those of the file come along, since some programs let a sidecar's list replace them."""
    return photo.people if photo.named or photo.not_there else ()


def _stored_picture(path: Path, photo: Photo) -> StoredPicture:
    blocks = own_metadata(path).blocks
    orientation = photo.metadata.orientation or blocks.orientation
    size = (photo.height, photo.width) if orientation in SIDEWAYS else (photo.width, photo.height)
    return StoredPicture(size, orientation, blocks.size is not None)


def _has_export(packet: bytes) -> bool:
    # Without its zero bytes, the UTF-16 of these marks is their UTF-8.
    plain = packet.replace(b"\0", b"")
    # A program may write them with another prefix.
    records = (each.removeprefix("sightwords") for each in (RECORD, exported_details.RECORD))
    return any(mark.encode() in plain for mark in (*records, f">{GUESS_HEADING}|", f">{GUESS_HEADING}/"))


def _read(sidecar: Path) -> bytes:
    if not os.path.lexists(sidecar):
        return b""
    status = sidecar.stat()
    if not stat.S_ISREG(status.st_mode):
        raise SightwordsError("It is not a regular file.")
    if status.st_size > MAX_SIDECAR_BYTES:
        raise SightwordsError(f"It is larger than the limit of {MAX_SIDECAR_BYTES // 2**20} MiB.")
    return sidecar.read_bytes()


def _replace(sidecar: Path, packet: bytes) -> None:
    if packet == NEW_PACKET:  # an export made it, and nothing is left in it
        sidecar.unlink()
    else:
        with replacing(sidecar) as draft:
            draft.write_bytes(packet)
