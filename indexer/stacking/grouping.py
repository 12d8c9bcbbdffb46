"""From stills that may belong together to their stacks, each with its best file first."""

from collections.abc import Iterator, Sequence
from typing import get_args

from indexer.catalog.stacks import Member
from indexer.metadata import Metadata
from indexer.records import StackRole
from indexer.stacking.bursts import bursts_among
from indexer.stacking.shots import Shot, role_of, shots_among
from indexer.stacking.sights import Sights
from indexer.stacking.stills import KnownStill

WEAK_DATES = (None, "file-name", "created", "gps", "folder-name", "modified")
"""An edit with such a date has lost the camera's, and may have the day on which it was saved instead."""


def members_among(stills: Sequence[KnownStill], sights: Sights) -> Iterator[Member]:
    """A still that is in no stack is left out."""
    for burst in bursts_among(shots_among(stills, sights), sights):
        if len(burst) > 1 or len(burst[0]) > 1:
            yield from _members(burst, sights)


def _members(burst: Sequence[Shot], sights: Sights) -> Iterator[Member]:
    roles = {still.id: role_of(still, shot, sights) for shot in burst for still in shot}
    # An edit may have been sharpened or cropped, so a shot is as sharp as its original.
    merits = {
        still.id: (
            get_args(StackRole).index(roles[still.id]),
            sights.sharpness(shot[0]) if len(burst) > 1 else 0,
            still.modified,
            still.content,
        )
        for shot in burst
        for still in shot
    }
    precedence = {photo_id: place for place, photo_id in enumerate(sorted(merits, key=merits.__getitem__))}
    files = [(still, shot) for shot in burst for still in shot]
    for position, (still, shot) in enumerate(files):
        yield Member(
            still.id,
            min(roles),
            min(each.id for each in shot),
            position,
            roles[still.id],
            precedence[still.id],
            _inherited_date(still, shot),
        )


def _inherited_date(still: KnownStill, shot: Shot) -> str | None:
    """Or the stack would leave its place among the dates whenever this file leads it."""
    dated = next((each.said for each in shot if each.said.taken_source not in WEAK_DATES), None)
    if dated is None or still.said.taken_source not in WEAK_DATES or dated.taken == still.said.taken:
        return None
    return Metadata(
        taken=dated.taken, taken_source=dated.taken_source, taken_precision=dated.taken_precision
    ).to_json()
