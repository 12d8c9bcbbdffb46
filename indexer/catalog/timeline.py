"""The rule by which a photo without a position gets the place of those taken just before and after it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from indexer.catalog.merging import fields_of
from indexer.catalog.photos import seconds_of
from indexer.metadata import CHAIN, Metadata

LONGEST_GAP = 6 * 3600
"""Seconds to each neighbour from the photo's own camera, which was wherever the photo was taken."""
OTHER_CAMERAS_GAP = 3 * 3600
"""Shorter, since another camera may have been in other hands, with its clock set differently."""
CLOCKS = ("user", "sidecar", "exif", "xmp", "iptc")
"""Other sources may tell when a file was saved, sent or uploaded, which can be far from the shot."""
SAME_SPOT_KM = 2
"""Two photos this close are in one place, even with a town's boundary between them."""
KM_PER_DEGREE = 111.2
POSITION_DECIMALS = 2  # about a kilometre: an inferred position must not look like a measured one


class Shot(NamedTuple):
    photo_id: int
    moment: int
    camera: str | None
    creator: str | None
    place: str | None
    """The JSON of a `Metadata` with a position. None for a photo that seeks a place."""


def shot_of(photo_id: int, said: Metadata) -> Shot | None:
    """None for a photo that neither gives nor takes a place."""
    # A video's clock runs in UTC, which only its own position turns into the local time for certain.
    has_clock = said.taken_source in CLOCKS or (said.taken_source == "video" and said.latitude is not None)
    if not (said.taken and has_clock and said.taken_precision == "second") or said.screenshot:
        return None
    place = fields_of(said, "place")
    if said.latitude is None and any(place.values()):
        return None
    moment = seconds_of(datetime.fromisoformat(said.taken))
    located = None if said.latitude is None else Metadata(**place).to_json()
    return Shot(photo_id, moment, said.camera, said.creator, located)


def places_between(shots: Sequence[Shot]) -> Iterator[tuple[Shot, str | None]]:
    """For shots in order of time: each that seeks a place, with the JSON of the one that it gets."""
    later = list(_neighbours(reversed(shots)))
    for shot, before in _neighbours(shots):
        yield shot, _place(shot, before, later.pop()[1])


def _neighbours(shots: Iterable[Shot]) -> Iterator[tuple[Shot, list[Shot]]]:
    """Each shot that seeks a place, with the last located one that each camera took on the way to it."""
    latest: dict[tuple[str | None, str | None], Shot] = {}
    for shot in shots:
        if shot.place:
            latest[shot.camera, shot.creator] = shot
        else:
            latest = {key: each for key, each in latest.items() if _gap(shot, each) <= LONGEST_GAP}
            yield shot, list(latest.values())


def _gap(shot: Shot, other: Shot) -> int:
    return abs(shot.moment - other.moment)


def _place(shot: Shot, before: list[Shot], after: list[Shot]) -> str | None:
    def is_own(other: Shot) -> bool:
        return bool(shot.camera) and (other.camera, other.creator) == (shot.camera, shot.creator)

    def counts(other: Shot) -> bool:
        by_someone_else = shot.creator and other.creator and shot.creator != other.creator
        return is_own(other) or (not by_someone_else and _gap(shot, other) <= OTHER_CAMERAS_GAP)

    # Where the photo's own camera does not tell, every camera that was in use around then must agree.
    is_witness = is_own if any(map(is_own, before)) and any(map(is_own, after)) else counts
    before, after = list(filter(is_witness, before)), list(filter(is_witness, after))
    if not (before and after):
        return None
    return _common_place(tuple(sorted(str(each.place) for each in before + after)))


@lru_cache(maxsize=64)  # a run of photos has the same neighbours
def _common_place(encoded: tuple[str, ...]) -> str | None:
    first, *others = map(Metadata.from_json, encoded)
    offsets = [_offset(first, other) for other in others]
    shared = {
        link: name
        for link in CHAIN
        if (name := getattr(first, link)) and all(getattr(other, link) == name for other in others)
    }
    latitude, longitude = first.latitude or 0.0, first.longitude or 0.0
    widest = max(math.hypot(north, east * math.cos(math.radians(latitude))) for north, east in offsets)
    one_town = first.town and all(link in shared or not getattr(first, link) for link in CHAIN[1:])
    if not one_town and widest * KM_PER_DEGREE > SAME_SPOT_KM:
        return None
    north, east = (sum(each) / len(encoded) for each in zip(*offsets, strict=True))
    return Metadata(
        latitude=round(latitude + north, POSITION_DECIMALS),
        longitude=round(_wrapped(longitude + east), POSITION_DECIMALS),
        other_places=tuple(
            name for name in first.other_places if all(name in o.other_places for o in others)
        ),
        **shared,
    ).to_json()


def _offset(start: Metadata, end: Metadata) -> tuple[float, float]:
    """In degrees, north and east."""
    return (end.latitude or 0) - (start.latitude or 0), _wrapped(
        (end.longitude or 0) - (start.longitude or 0)
    )


def _wrapped(longitude: float) -> float:
    return (longitude + 180) % 360 - 180
