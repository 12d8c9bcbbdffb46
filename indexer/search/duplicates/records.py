"""What the search for duplicates hands to its callers."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from indexer.records import Photo

CopyKind = Literal["best", "exact", "resized", "re-saved"]


class Verdict(NamedTuple):
    """On photos that are one picture."""

    ids: list[int]
    """The best first."""
    exports: list[int]
    """An editor's export of a camera's file may hold a retouch too slight to notice, so it is not spare."""
    why: str


@dataclass(frozen=True)
class Copy:
    photo: Photo
    path: str
    kind: CopyKind
    """How this file relates to the best one. An exact copy has the very same bytes."""
    spare: bool
    """False for the best, and for an editor's export of it, which somebody made on purpose."""

    @property
    def is_export(self) -> bool:
        return not self.spare and self.kind != "best"


@dataclass(frozen=True)
class DuplicateGroup:
    copies: tuple[Copy, ...]
    """One for each file that is there now, the best first."""
    why: str
    """Why the best is the one to keep."""

    @property
    def best(self) -> str:
        return self.copies[0].path

    @property
    def spare_bytes(self) -> int:
        return sum(copy.photo.size for copy in self.copies if copy.spare)
