"""What search by example hands to its callers."""

from dataclasses import dataclass
from typing import Literal, get_args

Mode = Literal["auto", "object", "scene"]
MODES: tuple[Mode, ...] = get_args(Mode)
Point = tuple[float, float]
"""x and y, as fractions of a whole upright picture."""


@dataclass(frozen=True)
class Correspondences:
    pairs: tuple[tuple[Point, Point], ...]
    """A point of the example, and the same point in the photo. Empty unless the match is verified."""
    outline: tuple[Point, ...] | None
    verified: bool
    mirrored: bool
    at: float | None = None
    """The second of a video's frame that was compared."""
