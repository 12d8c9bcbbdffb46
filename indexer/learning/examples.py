"""The examples of a taught tag, and how new answers join them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from annotate.errors import SightwordsError

Marks = Mapping[int, Sequence[int]]
"""By photo id, the regions that show the thing."""


@dataclass(frozen=True)
class LessonExamples:
    yes: tuple[int, ...] = ()
    no: tuple[int, ...] = ()
    regions: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    """The marked regions of photos in `yes`."""

    def judged(self, photo_ids: Iterable[int], verdict: bool | None) -> Self:
        """With a later answer on these photos. None drops them."""
        ids = dict.fromkeys(photo_ids)
        yes, no = (tuple(each for each in known if each not in ids) for known in (self.yes, self.no))
        if verdict is not None:
            yes, no = ((*yes, *ids), no) if verdict else (yes, (*no, *ids))
        return replace(self, yes=yes, no=no).marked({})

    def marked(self, marks: Marks) -> Self:
        """With these photos' regions in place of those marked before."""
        merged = {**self.regions, **marks}
        return replace(
            self, regions={each: tuple(sorted(set(merged[each]))) for each in self.yes if merged.get(each)}
        )

    def joined_by(self, yes: Iterable[int], no: Iterable[int] = (), regions: Marks | None = None) -> Self:
        """With a lesson's answers, which overrule earlier ones. A marked photo is a yes."""
        yes, no = [*yes, *(photo for photo, marked in (regions or {}).items() if marked)], list(no)
        if both := set(yes) & set(no):
            raise SightwordsError(f"Photo {min(both)} is given both as an example and as a counter-example.")
        return self.judged(yes, True).judged(no, False).marked(regions or {})
