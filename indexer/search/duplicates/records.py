"""What the search for duplicates hands to its callers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from annotate.wording import name_key
from indexer.metadata import DETAIL_FIELDS
from indexer.records import Photo

CopyKind = Literal["best", "exact", "resized", "re-saved"]


class SamePicture(NamedTuple):
    """The verdict that some photos are one picture."""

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

    @cached_property
    def spare_bytes(self) -> int:
        return sum(copy.photo.size for copy in self.copies if copy.spare)

    @property
    def spare_paths(self) -> list[str]:
        return [copy.path for copy in self.copies if copy.spare]

    @cached_property
    def to_hide(self) -> list[int]:
        """The photos of which every file is spare. An exact copy of the best is the best, by another path.

        One on which a person entered what the best lacks stays, or it would be missing from that search.
        """
        kept, known = {copy.photo.id for copy in self.copies if not copy.spare}, _said(self.copies[0].photo)
        spare = (copy.photo for copy in self.copies if copy.photo.id not in kept)
        return list(dict.fromkeys(photo.id for photo in spare if _said(photo, entered_only=True) <= known))


def _said(photo: Photo, entered_only: bool = False) -> set[tuple[str, object]]:
    names = photo.named if entered_only else [person.name for person in photo.people]
    details = photo.corrected if entered_only else DETAIL_FIELDS
    return {
        *(("tag", name_key(tag.name)) for tag in photo.tags if tag.source == "user" or not entered_only),
        *(("person", name_key(name)) for name in names),
        *(
            (field, getattr(photo.metadata, field))
            for each in details
            for field in DETAIL_FIELDS[each]
            if field != "taken_source"
        ),
    }
