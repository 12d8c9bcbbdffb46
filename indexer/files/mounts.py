"""Where drives and shares are mounted."""

import os
from collections.abc import Collection
from pathlib import Path


def mount_points() -> set[str]:
    """From the system's own table. Comparing device numbers would miss bind mounts."""
    import psutil  # a search never asks

    # An automounter's entry stays while its drive is away.
    return {each.mountpoint for each in psutil.disk_partitions(all=True) if each.fstype != "autofs"}


def mount_point_of(real_path: str, mounted: Collection[str]) -> str:
    path = Path(real_path)
    return next((str(each) for each in (path, *path.parents) if str(each) in mounted), path.anchor or os.sep)
