"""What a training run gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotate.learning.model_file import Model


@dataclass(frozen=True)
class Trained:
    model: Model
    summary: Mapping[str, Any]
    """Facts about the run, as JSON values."""
    failed: Mapping[Path, str]
    """The files that were left out, and why."""


def failures(failed: Mapping[Path, str]) -> list[dict[str, str]]:
    return [{"path": str(path), "reason": reason} for path, reason in failed.items()]
