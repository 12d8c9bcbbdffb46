"""Real drives for tests. Mounting needs root on Linux, and a test that cannot have it is skipped."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest


@contextmanager
def mounted(mount_point, source=None, size="50m", read_only=False):
    """A folder as a drive, or without `source` an empty drive of this size."""
    mount_point.mkdir(parents=True, exist_ok=True)
    kind = ["--bind", source] if source else ["-t", "tmpfs", "-o", f"size={size}", "none"]
    command = ["mount", *kind, *(["-o", "ro"] if read_only else []), mount_point]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True, check=False).returncode:
        pytest.skip("mounting is not allowed here")
    try:
        yield mount_point
    finally:
        subprocess.run(["umount", "--lazy", mount_point], check=True)
