"""The rule by which a photo without a position gets the place of those taken just before and after it."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from indexer.catalog.merging import fields_of
from indexer.globe import ROUGH_DECIMALS, degrees_east, km_from
from indexer.metadata import CHAIN, Metadata, seconds_of

LONGEST_GAP = 6 * 3600
"""Seconds to each neighbour from the photo's own camera, which was wherever the photo was taken."""
OTHER_CAMERAS_GAP = 3 * 3600
"""Shorter, since another camera may have been in other hands, with its clock set differently."""
CLOCKS = ("user", "sidecar", "exif", "xmp", "iptc")
"""Other sources may tell when a file was saved, sent or uploaded, which can be far from the exposure."""
SAME_SPOT_KM = 2
"""Two photos this close are in one place, even with a town's boundary between them."""


class TimedPhoto(NamedTuple):
    photo_id: int
    moment: int
    camera: str | None
    creator: str | None
    place: str | None
    """The JSON of a `Metadata` with a position. None for a photo that seeks a place."""


def timed_photo(photo_id: int, said: Metadata) -> TimedPhoto | None:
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
    return TimedPhoto(photo_id, moment, said.camera, said.creator, located)


def places_between(photos: Sequence[TimedPhoto]) -> Iterator[tuple[TimedPhoto, str | None]]:
    """For photos in order of time: each that seeks a place, with the JSON of the one that it gets."""
    later = list(_neighbours(reversed(photos)))
    for photo, before in _neighbours(photos):
        yield photo, _place(photo, before, later.pop()[1])


def _neighbours(photos: Iterable[TimedPhoto]) -> Iterator[tuple[TimedPhoto, list[TimedPhoto]]]:
    """Each photo that seeks a place, with the last located one that each camera took on the way to it."""
    latest: dict[tuple[str | None, str | None], TimedPhoto] = {}
    for photo in photos:
        if photo.place:
            latest[photo.camera, photo.creator] = photo
        else:
            latest = {key: each for key, each in latest.items() if _gap(photo, each) <= LONGEST_GAP}
            yield photo, list(latest.values())


def _gap(photo: TimedPhoto, other: TimedPhoto) -> int:
    return abs(photo.moment - other.moment)


def _place(photo: TimedPhoto, before: list[TimedPhoto], after: list[TimedPhoto]) -> str | None:
    def is_own(other: TimedPhoto) -> bool:
        return bool(photo.camera) and (other.camera, other.creator) == (photo.camera, photo.creator)

    def counts(other: TimedPhoto) -> bool:
        by_someone_else = photo.creator and other.creator and photo.creator != other.creator
        return is_own(other) or (not by_someone_else and _gap(photo, other) <= OTHER_CAMERAS_GAP)

    # Where the photo's own camera does not tell, every camera that was in use around then must agree.
    is_witness = is_own if any(map(is_own, before)) and any(map(is_own, after)) else counts
    before, after = list(filter(is_witness, before)), list(filter(is_witness, after))
    if not (before and after):
        return None
    return _common_place(tuple(sorted(str(each.place) for each in before + after)))


@lru_cache(maxsize=64)  # a run of photos has the same neighbours
def _common_place(encoded: tuple[str, ...]) -> str | None:
    places = first, *others = [Metadata.from_json(each) for each in encoded]
    shared = {
        link: name
        for link in CHAIN
        if (name := getattr(first, link)) and all(getattr(other, link) == name for other in others)
    }
    latitudes, longitudes = np.array([(each.latitude, each.longitude) for each in places]).T
    latitude, longitude = latitudes[0], longitudes[0]
    one_town = first.town and all(link in shared or not getattr(first, link) for link in CHAIN[1:])
    if not one_town and km_from(latitude, longitude, latitudes, longitudes).max() > SAME_SPOT_KM:
        return None
    middle = degrees_east(0, longitude + degrees_east(longitude, longitudes).mean())
    return Metadata(
        latitude=round(float(latitude + (latitudes - latitude).mean()), ROUGH_DECIMALS),
        longitude=round(float(middle), ROUGH_DECIMALS),
        other_places=tuple(
            name for name in first.other_places if all(name in each.other_places for each in others)
        ),
        **shared,
    ).to_json()
