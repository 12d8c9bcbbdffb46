"""Compares the folders with the catalog, by sizes and times alone."""

import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from indexer.catalog.database import storable
from indexer.catalog.files import Files, Location, ProblemRow, Stamp
from indexer.catalog.folders import Folders
from indexer.files.mounts import mount_points
from indexer.files.naming import is_video_name
from indexer.files.scanning import Scan, scan
from indexer.jobs.drives import follow_drives, is_below_any

AWAY = "Its drive seems not to be mounted."
KEPT = " Its photos stay in the index until you remove the folder from the library."

_DECODERS = [name for name in ("pillow_heif", "rawpy") if find_spec(name)]


@dataclass(frozen=True)
class Found:
    """A file that is new, or not as the catalog has it."""

    location: Location
    path: str
    sidecars: tuple[str, ...]
    stamp: Stamp
    photo_id: int | None
    """The photo that was at this location."""
    same_bytes: bool = False
    """Only its sidecars have changed."""

    @property
    def is_video(self) -> bool:
        return is_video_name(self.path)

    @property
    def attempt(self) -> str:
        """A failed file is tried again when it changes, or when a decoder is installed."""
        return str((*self.stamp[:2], *_DECODERS))


@dataclass
class Survey:
    found: list[Found] = field(default_factory=list)
    """Newest first."""
    gone: dict[Location, int] = field(default_factory=dict)
    """With the photo that was there."""
    unchanged: int = 0
    matched_patterns: set[str] = field(default_factory=set)


class Surveyor:
    def __init__(self, folders: Folders, files: Files, library_path: Path) -> None:
        self._folders, self._files, self._library_path = folders, files, library_path

    def survey(
        self, folder_ids: Collection[int], excluded: Sequence[str], follow_links: bool, everything: bool
    ) -> Survey:
        """Also records what cannot be read or is left out. With `everything`, no file counts as unchanged."""
        result, roots = Survey(), self._folders.roots()
        for folder_id in folder_ids:
            before = mount_points()
            with ThreadPoolExecutor(1) as aside:
                stamps = aside.submit(self._files.stamps, folder_id)
                listing = scan(
                    str(roots[folder_id]),
                    excluded=excluded,
                    skip=[str(self._library_path)],
                    follow_links=follow_links,
                    roots=[str(each) for each in roots.values()],
                    videos=True,
                )
            result.matched_patterns |= listing.matched_patterns
            # A drive that came or went during the scan counts as away.
            mounted = before & mount_points()
            self._compare(folder_id, roots[folder_id], listing, stamps.result(), mounted, everything, result)
        result.found.sort(key=lambda found: (-found.stamp[1], found.location))
        return result

    def _compare(
        self,
        folder_id: int,
        root: Path,
        listing: Scan,
        stamps: Mapping[str, Stamp],
        mounted: set[str],
        everything: bool,
        result: Survey,
    ) -> None:
        """`stamps` are the catalog's."""
        files = listing.files
        differing = files if everything else [path for path, own in files.items() if stamps.get(path) != own]
        unseen = [path for path in differing if path not in stamps]
        photo_ids = self._files.photo_ids(folder_id, (path for path in differing if path in stamps))
        changed = {
            path: (photo_id, files[path][:2] == stamps[path][:2] and not everything)
            for path, photo_id in photo_ids.items()
        }
        all_are_there = len(files) - len(unseen) == len(stamps)
        missing = {} if all_are_there else self._files.photo_ids(folder_id, stamps.keys() - files.keys())
        result.unchanged += len(files) - len(differing)

        unreadable = dict(listing.unreadable)
        left_out = listing.excluded | listing.skipped.keys()
        unexplained = [path for path in missing if not is_below_any(path, left_out)]
        known = self._folders.drives(folder_id)
        present = files.keys() & stamps.keys() if missing else ()
        drives = follow_drives(known, listing.folders, mounted, unexplained, present, len(unseen))
        if drives != known:
            self._folders.replace_drives(folder_id, drives)
        for folder, drive in drives.items():
            if drive.away:
                unreadable[folder] = unreadable.get(folder, AWAY) + KEPT
        waiting = {path for path in unexplained if is_below_any(path, unreadable)}
        result.gone |= {(folder_id, os.fsencode(path)): missing[path] for path in missing.keys() - waiting}

        earlier = self._files.problem_rows(folder_id)
        problems: dict[str, ProblemRow] = {}
        for kind, reasons in (("skipped", listing.skipped), ("failed", unreadable)):
            problems |= {path: ProblemRow(kind, storable(reason)) for path, reason in reasons.items()}
        for path in (*changed, *unseen):
            sidecars = tuple(str(root / sidecar) for sidecar in listing.sidecars.get(path, ()))
            location = folder_id, os.fsencode(path)
            found = Found(
                location, str(root / path), sidecars, listing.files[path], *changed.get(path, (None, False))
            )
            if (problem := earlier.get(path)) and problem.attempt == found.attempt and not everything:
                problems[path] = problem  # it counts the tries, and goes when the file is entered
                if problem.still_holds(found.attempt):
                    continue
            result.found.append(found)
        if problems != earlier:
            self._files.replace_problems(folder_id, problems)
