"""What a search gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from annotate.records import record
from annotate.tag import Box
from indexer.records import Photo


@record
class Hit:
    photo: Photo
    score: float
    why: str
    outline: tuple[tuple[float, float], ...] | None = None
    """For a verified match: its four corners, as fractions of the photo."""
    box: Box | None = None
    """Where the query matched."""
    guess: bool = False
    """It follows the hits, and is not counted among them."""
    moments: tuple[float, ...] = ()
    """The seconds at which a video matched, the best first. `box` and `outline` are of that frame."""
    gist: str | None = None
    """As much of `why` as is worth covering a tile with, where that is not all."""

    @property
    def at(self) -> float | None:
        return self.moments[0] if self.moments else None


@record
class Facet:
    value: str
    count: int
    query: str
    """What to add to a query to narrow it to this value."""


@dataclass(frozen=True)
class Understood:
    """A filter that was read in plain words."""

    text: str
    """The words, as they were typed."""
    query: str
    """What they were taken to mean."""
    label: str
    literal: str
    """The whole query, with these words kept as words."""


@record
class Month:
    """A run of hits in a list by date."""

    month: str | None
    """As in "2019-06", or None for the undated."""
    position: int
    count: int


@dataclass(frozen=True)
class Results:
    total: int
    hits: tuple[Hit, ...]
    nearest: tuple[Hit, ...] = ()
    """Offered when nothing matched. They are not hits."""
    facets: Mapping[str, tuple[Facet, ...]] = field(default_factory=dict)
    """By kind, such as tag, year, person or place."""
    suggestion: str | None = None
    """A respelt query."""
    message: str | None = None
    guesses: int = 0
    """How many follow the hits. They are counted only if they were asked for and the page reaches them."""
    understood: tuple[Understood, ...] = ()
    months: tuple[Month, ...] = ()
    """Only if the hits run by date."""
    snapshot: str = ""
    """Of all the hits, for `search.snapshots.as_they_were`."""


@dataclass(frozen=True)
class Completion:
    query: str
    """The whole query with this completion in place."""
    label: str
    kind: str
    """A facet's kind, or "field"."""
    count: int | None = None
