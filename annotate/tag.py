"""Tags, and what every model that gives them has in common."""

from collections.abc import Sequence
from typing import Literal, Protocol

from annotate.codebook import Codebook
from annotate.description import Description
from annotate.records import record

Source = Literal["user", "file", "annotator", "region", "text"]
Box = tuple[float, float, float, float]
"""x, y, width and height, as fractions of the upright photo."""

SHOWN_SCORE = 0.5
"""A tag that scores less is a hint: plain words find it, after the sure hits, and nobody is shown it."""
HINT_SCORE = 0.25
"""A class of an annotator or of detectors that scores less gives no tag at all."""


@record
class Tag:
    name: str
    """A class with several keywords gives one tag for each."""
    score: float
    source: Source
    box: Box | None = None
    regions: tuple[int, ...] = ()
    """The mask: numbers of regions in the `region_map` of the description that was tagged."""
    moments: tuple[float, ...] = ()
    """In a video, the seconds that show it, the best first. `box` is of that frame."""


class Tagger(Protocol):
    @property
    def codebook(self) -> Codebook:
        """The words that it reads."""

    @property
    def names(self) -> Sequence[str]:
        """Its classes or concepts."""

    def tag(self, descriptions: Sequence[Description]) -> list[list[Tag]]:
        """The tags of each photo, whatever the other photos in the batch are."""
