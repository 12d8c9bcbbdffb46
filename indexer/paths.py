"""Paths as people type them."""

import os
from pathlib import Path


def typed_path(path: str | Path) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a name such as `~draft.jpg`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
