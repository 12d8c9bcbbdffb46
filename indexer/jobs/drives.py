"""Tells a drive that is away from a folder that its owner emptied. Both look the same in a listing."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from indexer.catalog.folders import Drive
from indexer.files.mounts import mount_point_of

STRAY_SHARE = 0.1
"""A folder that has taken a root's place, with no more files than this share of the root's, is a mount
point.
"""


def is_below(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def is_below_any(path: str, folders: Collection[str]) -> bool:
    return bool(folders) and (
        "" in folders or any(str(each) in folders for each in (path, *PurePosixPath(path).parents))
    )


def follow_drives(
    known: Mapping[str, Drive],
    listed: Mapping[str, str],
    mounted: Collection[str],
    missing: Collection[str],
    present: Collection[str],
    new_files: int,
) -> dict[str, Drive]:
    """What is known of a root's drives after a scan.

    `listed` has the real path of each folder that was seen. `missing` and `present` are the known files.
    """
    drives = {}
    for folder, real_path in listed.items():
        # A followed link may lead onto a drive without leading to its mount point.
        linked = bool(folder) and real_path != os.path.join(  # noqa: PTH118
            listed.get(folder.rpartition("/")[0], ""), folder.rpartition("/")[2]
        )
        if not folder or linked or real_path in mounted:
            with suppress(OSError):
                drives[folder] = Drive(mount_point_of(real_path, mounted), str(os.stat(real_path).st_ino))  # noqa: PTH116
    for folder in {"", *known} if missing else ():
        lost = sum(is_below(path, folder) for path in missing)
        left = sum(is_below(path, folder) for path in present)
        drive, now = known.get(folder), drives.get(folder)
        unmounted = drive is not None and drive.is_unmounted(mounted)
        # Inside a container, or in a library that has yet to see its drives, only the folder itself can tell.
        replaced = not folder and (drive is None or now is None or now.inode != drive.inode)
        if drive and drive.away:
            away = unmounted or (replaced and new_files + left <= max(1, STRAY_SHARE * lost))
        elif unmounted:
            away = lost > left  # else the photos have been copied to where the drive was
        else:
            away = replaced and not left and new_files <= max(1, STRAY_SHARE * lost)
        if lost and away:
            drives[folder] = (drive or Drive("", ""))._replace(away=True)
    return drives
