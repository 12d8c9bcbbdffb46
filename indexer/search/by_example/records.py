"""What search by example hands to its callers."""

from dataclasses import dataclass
from typing import Literal, get_args

from indexer.records import Photo

Mode = Literal["auto", "object", "scene"]
MODES: tuple[Mode, ...] = get_args(Mode)
CopyKind = Literal["best", "exact", "resized", "re-saved"]
Point = tuple[float, float]
"""x and y, as fractions of a whole upright picture."""


@dataclass(frozen=True)
class Correspondences:
    pairs: tuple[tuple[Point, Point], ...]
    """A point of the example, and the same point in the photo. Empty unless the match is verified."""
    outline: tuple[Point, ...] | None
    verified: bool
    mirrored: bool


@dataclass(frozen=True)
class Copy:
    photo: Photo
    path: str
    kind: CopyKind
    """How this file relates to the best one. An exact copy has the very same bytes."""


@dataclass(frozen=True)
class DuplicateGroup:
    best: str
    """The path of the copy to keep: the most pixels, then a camera's metadata, then the most bytes."""
    copies: tuple[Copy, ...]
    """One for each file, the best first."""
    spare_bytes: int
    """What all but the best take up."""
