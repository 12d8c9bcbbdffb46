"""The district, town, region and country of a position, offline.

`gazetteer.npz` holds the places of 500 people or more from GeoNames (geonames.org, CC BY 4.0), each with the
city that it is part of. `benchmarks/shipped/gazetteer.py` makes it.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from annotate.arrays import Array, highest
from indexer.files.places.names import country_name
from indexer.files.places.outlines import region_around
from indexer.globe import KM_PER_DEGREE, km_from

FILE = Path(__file__).with_name("gazetteer.npz")
STEPS_PER_DEGREE = 2000  # about 50 m
RADIUS_STEP_KM = 0.15
SIZE_WEIGHT = 0.5
"""Distances are divided by the radius to this power, as a city's outskirts lie far from its centre."""
DISTRICT_WITHIN_KM = 1.5
TOWN_WITHIN_KM = 50
COUNTRY_WITHIN_KM = 300  # further than this from any town is open sea, ice or desert
BORDER_WITHIN_KM = 15
SURELY_IN_TOWN_KM = 3
"""This near a town, its region counts for more than the outlines, which may be out of date."""
CITY_OF = {("West End", "British Columbia"): "Vancouver"} | {
    (town, "Nevada"): "Las Vegas" for town in ("Paradise", "Winchester", "Enterprise", "Spring Valley")
}
"""GeoNames lists these as towns, but nobody who photographs the Strip says that it is in Paradise."""


@dataclass(frozen=True)
class Locality:
    district: str | None = None
    town: str | None = None
    region: str | None = None
    country: str | None = None
    also_in: tuple[str, ...] = ()
    """A borough or county, which the chain has no link for."""
    time_zone: str | None = None


@dataclass(frozen=True)
class Gazetteer:
    """A row for each place, sorted by latitude."""

    latitudes: Array
    longitudes: Array
    radii: Array
    """In km: how far its people would reach in a typical city."""
    parents: Array
    """The row of the borough or city that it is part of, or its own."""
    areas: Array
    """A row of `area_names`."""
    zones: Array
    names: bytes
    name_ends: Array
    area_names: list[str]
    """A country's code, a region and a county, with tabs between them."""
    zone_names: list[str]

    @cached_property
    def region_keys(self) -> Array:
        """For each of `area_names`, its country's code and its region."""
        return np.array([name.rpartition("\t")[0] for name in self.area_names], object)

    def name(self, row: int) -> str:
        return self.names[self.name_ends[row - 1] + 1 if row else 0 : self.name_ends[row]].decode()

    def lineage(self, row: int) -> list[int]:
        """A place, and then each larger one that it is part of."""
        parent = int(self.parents[row])
        return [parent] if parent == row else [int(row), *self.lineage(parent)]

    def locality(self, row: int) -> Locality:
        *parts, town = map(self.name, self.lineage(row))
        code, region, county = self.area_names[self.areas[row]].split("\t")
        if city := CITY_OF.get((town, region)):
            parts, town = [*parts, town], city
        district, *boroughs = parts or [""]
        also_in = tuple(filter(None, (*boroughs, county)))
        zone = self.zone_names[self.zones[row]]
        return Locality(district or None, town, region or None, country_name(code), also_in, zone)


def place_of(latitude: float, longitude: float) -> Locality:
    places = gazetteer()
    outlined = region_around(latitude, longitude)
    rows, distances = _surroundings(places, latitude, longitude, outlined)
    if not rows.size:
        code, _, region = outlined.partition("\t")
        zone = _zone_at(latitude, longitude) if code else None
        return Locality(region=region or None, country=country_name(code), time_zone=zone)
    best = (distances / places.radii[rows] ** SIZE_WEIGHT).argmin()
    if distances[best] > places.radii[rows[best]] + BORDER_WITHIN_KM:
        best = distances.argmin()  # in open country no city has a claim
    nearest = places.locality(rows[best])
    if distances[best] > TOWN_WITHIN_KM:
        return replace(nearest, district=None, town=None, also_in=())

    town = places.lineage(rows[best])[-1]
    close = np.flatnonzero(distances <= DISTRICT_WITHIN_KM)
    for row in rows[close[distances[close].argsort()]]:
        if row != town and places.lineage(row)[-1] == town:
            return places.locality(row)
    # Far from the centre of any district, the borough is still known.
    return places.locality(places.parents[rows[best]])


def largest_places(
    south: float, west: float, north: float, east: float, count: int
) -> list[tuple[str, float, float]]:
    """Their names and positions, the largest first. Districts follow the towns."""
    places = gazetteer()
    start, stop = np.searchsorted(places.latitudes, np.array([south, north], np.float32))
    width = east - west if west <= east else east - west + 360
    rows = start + np.flatnonzero((places.longitudes[start:stop] - west) % 360 <= width)
    rows = rows[highest(places.radii[rows] * np.where(places.parents[rows] == rows, 1, 0.01), count)]
    return [(places.name(row), float(places.latitudes[row]), float(places.longitudes[row])) for row in rows]


def _surroundings(places: Gazetteer, latitude: float, longitude: float, region: str) -> tuple[Array, Array]:
    """The rows of the places around a position and on its side of any border, with their distances in km."""
    for reach in (TOWN_WITHIN_KM, COUNTRY_WITHIN_KM):
        ends = np.array([-reach, reach], np.float32) / KM_PER_DEGREE + np.float32(latitude)
        start, stop = np.searchsorted(places.latitudes, ends)
        distances = km_from(latitude, longitude, places.latitudes[start:stop], places.longitudes[start:stop])
        rows = np.flatnonzero(distances <= reach)
        rows, distances = rows + start, distances[rows]
        if region and rows.size and distances.min() > SURELY_IN_TOWN_KM:
            inside = places.region_keys[places.areas[rows]] == region
            rows, distances = rows[inside], distances[inside]
        if not rows.size:
            continue
        zones = places.zones[rows]
        rivals = zones[distances <= 2 * distances.min() + BORDER_WITHIN_KM]
        if distances.min() < BORDER_WITHIN_KM and (rivals == rivals[0]).all():
            return rows, distances
        zone = _zone_at(latitude, longitude)
        if zone not in places.zone_names:  # at sea
            return rows, distances
        if (inside := zones == places.zone_names.index(zone)).any():
            return rows[inside], distances[inside]
    return rows, distances


def _zone_at(latitude: float, longitude: float) -> str:
    """Time zones follow the borders of countries, and their outlines are at hand where countries' are not."""
    import tzfpy  # it holds 35 MB, which only a photo near a border needs

    return tzfpy.get_tz(longitude, latitude)


@cache
def gazetteer() -> Gazetteer:
    with np.load(FILE) as stored:
        names = stored["names"]
        latitude_steps = stored["latitude_steps"].cumsum()
        return Gazetteer(
            latitudes=(latitude_steps / STEPS_PER_DEGREE).astype(np.float32),
            longitudes=(stored["longitudes"] / STEPS_PER_DEGREE).astype(np.float32),
            radii=stored["radii"] * np.float32(RADIUS_STEP_KM),
            parents=stored["parent_steps"] + np.arange(len(latitude_steps), dtype=np.int32),
            areas=stored["areas"],
            zones=stored["zones"],
            names=names.tobytes(),
            name_ends=np.flatnonzero(names == ord("\n")).astype(np.int32),
            area_names=stored["area_names"].tobytes().decode().split("\n")[:-1],
            zone_names=stored["zone_names"].tobytes().decode().splitlines(),
        )
