"""Writes tags to XMP sidecars, for other programs. It is the only code that writes in a photo folder."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from annotate.errors import SightwordsError
from indexer.exchange.reports import SidecarReport
from indexer.exchange.xmp_editing import with_keywords
from indexer.files.metadata.xmp import MAX_SIDECAR_BYTES
from indexer.files.naming import PHOTO_EXTENSIONS
from indexer.files.replacing import replacing
from indexer.files.sidecars import xmp_names
from indexer.records import Photo, Problem


def write_sidecars(photos: Iterable[Photo], model_tags: bool) -> SidecarReport:
    """Models' tags are left out unless asked for: once in a sidecar, they pass for a person's."""
    by_folder: dict[Path, dict[str, list[str]]] = defaultdict(dict)
    for photo in photos:
        # Some programs let a sidecar's list replace the file's own, so it must hold those too.
        names = [tag.name for tag in photo.tags if model_tags or tag.source in ("user", "file")]
        if any(tag.source == "user" or (model_tags and tag.source != "file") for tag in photo.tags):
            for path in map(Path, photo.paths):
                by_folder[path.parent][path.name] = names
    report = SidecarReport()
    for folder, keywords in by_folder.items():
        _write_in(folder, keywords, report)
    return report


def _write_in(folder: Path, keywords: dict[str, list[str]], report: SidecarReport) -> None:
    try:
        names = [path.name for path in folder.iterdir()]
    except OSError as error:
        report.failed.append(Problem(str(folder), f"The folder cannot be read: {error.strerror}."))
        return
    present, spelt = set(names), {name.lower(): name for name in names}
    stems = Counter(
        stem for stem, _, kind in (n.lower().rpartition(".") for n in names) if kind in PHOTO_EXTENSIONS
    )
    for name, tags in keywords.items():
        own, adobes = (spelt.get(sidecar.lower()) for sidecar in xmp_names(name))
        # Adobe's spelling would also tag another photo of the same stem.
        alone = stems[name.lower().rpartition(".")[0]] == 1
        sidecar = folder / (own or (adobes if alone else None) or xmp_names(name)[0])
        try:
            if name not in present:
                raise SightwordsError("Its photo is no longer there.")
            changed = _add(sidecar, tags)
        except OSError as error:
            report.failed.append(Problem(str(sidecar), f"It cannot be written: {error.strerror}."))
        except SightwordsError as error:
            report.failed.append(Problem(str(sidecar), str(error)))
        else:
            report.written += changed
            report.unchanged += not changed


def _add(sidecar: Path, keywords: list[str]) -> bool:
    old = b""
    if os.path.lexists(sidecar):
        status = sidecar.lstat()
        if not stat.S_ISREG(status.st_mode) or not status.st_mode & 0o222:
            raise SightwordsError("It is read-only, a link, or not a regular file.")
        if status.st_size > MAX_SIDECAR_BYTES:
            raise SightwordsError(f"It is larger than the limit of {MAX_SIDECAR_BYTES // 2**20} MiB.")
        old = sidecar.read_bytes()
    new = with_keywords(old, keywords)
    if new != old:
        with replacing(sidecar) as draft:
            draft.write_bytes(new)
    return new != old
