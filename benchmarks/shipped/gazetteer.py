"""Rewrites the shipped gazetteer from GeoNames' cities500.txt, admin1CodesASCII.txt and admin2Codes.txt."""

import argparse
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tzfpy
from scipy.spatial import KDTree

from indexer.files.places.gazetteer import FILE, RADIUS_STEP_KM, STEPS_PER_DEGREE
from indexer.files.places.names import usual_name

EARTH_RADIUS_KM = 6371
PEOPLE_PER_KM2 = 5000  # of a typical city: turns its population into the radius that it covers
SMALLEST_POPULATION = 500  # GeoNames gives 0 where it does not know
TOWN_POPULATION = 5000  # the least that has districts
CITY_POPULATION = 20_000
METROPOLIS_POPULATION = 1_000_000
DISTRICT_REACH = 3  # in radii of the city, for a place that GeoNames marks as part of some town
LAST_RESORT = 100
GONE = ("PPLH", "PPLQ", "PPLW", "PPLCH")
DISTRICT = "PPLX"
KNOWN_BY_COUNTY = ("GB", "IE")  # elsewhere a county is mostly named after its town, and would answer for it
SUBURBS_ARE_TOWNS = ("BR", "CA", "US")  # whose cities' real districts are all marked as such
DIVISIONS_THAT_COUNT = {"HK": 0, "MC": 0, "MO": 0, "SG": 0, "JP": 2}  # smaller ones are the wards of a city
LOCALLY_NAMED = ("BE", "CH", "DE", "DK", "ES", "FR", "GR", "IT", "SE")  # GeoNames has Köln, but Munich
NEW_YORK_REACHES = {"New York City": 1} | dict.fromkeys(
    ("Manhattan", "Brooklyn", "Queens", "The Bronx", "Staten Island"), 2
)
"""Its boroughs, and many parts of them, are listed as towns."""
CAPITALS = ("PPLC", "PPLA")
REGION_TITLE = re.compile(
    r"^(State|Province|Municipality|City) of "
    r"| (Province|Prefecture|Region|Governorate|Department|State|Capital|\(.*\))$"
)
NO_NAME_ALONE = re.compile(
    r"(north|south|east|west|central|capital|upper|lower|free|coast|far)[a-z -]*", re.I
)


@dataclass(frozen=True)
class Town:
    name: str
    latitude: float
    longitude: float
    kind: str
    codes: tuple[str, ...]
    """Of its country, and of each smaller division that GeoNames gives for it."""
    population: int

    @property
    def radius(self) -> float:
        return math.sqrt(max(self.population, SMALLEST_POPULATION) / (math.pi * PEOPLE_PER_KM2))


def read_towns(path: Path) -> list[Town]:
    towns = []
    for row in (line.split("\t") for line in path.read_text("utf-8").split("\n") if line):
        country, population = row[8], int(row[14])
        codes = (country, *row[10 : 10 + DIVISIONS_THAT_COUNT.get(country, 4)], "")
        name = row[1].removesuffix("-shi")  # Japanese for "city"
        if country in LOCALLY_NAMED and population >= 2 * CITY_POPULATION:
            name = usual_name(name)
        town = Town(name, float(row[4]), float(row[5]), row[7], codes[: codes.index("")], population)
        if town.kind not in GONE:
            towns.append(town)
    return sorted(towns, key=lambda town: town.latitude)


def depth_in(city: Town, town: Town, distance: float) -> float:
    """How far out in the city the town lies, in the city's radii. Infinite if it is no part of it."""
    if town.codes[:2] != city.codes[:2]:
        return math.inf
    depth = distance / city.radius
    divisions_agree = all(one == other for one, other in zip(town.codes, city.codes, strict=False))
    is_metropolis = city.population >= METROPOLIS_POPULATION
    if town.kind == DISTRICT and city.kind != DISTRICT:
        # GeoNames gives a few districts the population of their whole city.
        if divisions_agree and 2 * city.population > town.population:
            return depth if depth <= DISTRICT_REACH + 1 / city.radius else math.inf
        # Sydney and Melbourne have dozens of councils, and their suburbs belong to no other town.
        return LAST_RESORT + depth if is_metropolis and depth <= DISTRICT_REACH else math.inf
    if not divisions_agree or city.population < max(CITY_POPULATION, town.population + 1):
        return math.inf
    return depth if depth <= reach_over(city, town) else math.inf


def reach_over(city: Town, town: Town) -> float:
    """In radii, for a smaller place that is not known to be a district of it."""
    if city.kind == DISTRICT:
        return 1 if town.kind == DISTRICT else -1
    if town.kind in CAPITALS and city.kind not in CAPITALS:
        return -1
    if len(city.codes) >= 4 and town.codes == city.codes:  # one municipality
        return 1.5
    if town.codes[0] in SUBURBS_ARE_TOWNS:
        return NEW_YORK_REACHES.get(city.name, -1) if city.codes[:2] == ("US", "NY") else -1
    return 1.25 if city.population >= METROPOLIS_POPULATION else 1


def parents_of(towns: list[Town]) -> np.ndarray:
    """The row of the larger place in which each town lies deepest, or its own."""
    north, east = np.radians([(town.latitude, town.longitude) for town in towns]).T
    points = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], 1)
    points *= EARTH_RADIUS_KM
    tree, parents, depths = KDTree(points), np.arange(len(towns)), np.full(len(towns), np.inf)
    for row, city in enumerate(towns):
        if city.population >= TOWN_POPULATION:
            near = tree.query_ball_point(points[row], DISTRICT_REACH * city.radius + 1)
            narrowness = len(city.codes) if city.name in NEW_YORK_REACHES else 0  # a borough comes first
            for other, distance in zip(near, np.linalg.norm(points[near] - points[row], axis=1), strict=True):
                if (depth := depth_in(city, towns[other], distance) - 2 * narrowness) < depths[other]:
                    parents[other], depths[other] = row, depth
    return parents


def zones_of(towns: list[Town]) -> list[str]:
    """A town whose centre falls a little beyond its coast or border gets its region's usual zone."""
    zones = [tzfpy.get_tz(town.longitude, town.latitude) for town in towns]
    in_zone = Counter(zones)
    of_country = Counter((zone, town.codes[0]) for zone, town in zip(zones, towns, strict=True))
    of_region = Counter((town.codes[:2], zone) for zone, town in zip(zones, towns, strict=True))
    usual = {region: zone for (region, zone), _ in reversed(of_region.most_common())}
    return [
        zone
        if of_country[zone, town.codes[0]] > 0.05 * in_zone[zone] and "Etc/" not in zone
        else usual[town.codes[:2]]
        for zone, town in zip(zones, towns, strict=True)
    ]


def area_of(town: Town, divisions: dict[str, str]) -> str:
    region = divisions.get(".".join(town.codes[:2]), "")
    short = REGION_TITLE.sub("", region)
    if not NO_NAME_ALONE.fullmatch(short):
        region = usual_name(short) if town.codes[0] in LOCALLY_NAMED else short
    has_county = town.codes[0] in KNOWN_BY_COUNTY and len(town.codes) > 2
    county = divisions.get(".".join(town.codes[:3]), "") if has_county else ""
    return "\t".join((town.codes[0], region, county))


def lines(texts) -> np.ndarray:
    return np.frombuffer("".join(f"{text}\n" for text in texts).encode(), np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the three files lie")
    folder = parser.parse_args().folder
    towns = read_towns(folder / "cities500.txt")
    divisions = dict(
        line.split("\t")[:2]
        for name in ("admin1CodesASCII.txt", "admin2Codes.txt")
        for line in (folder / name).read_text("utf-8").splitlines()
    )
    area_names, areas = np.unique([area_of(town, divisions) for town in towns], return_inverse=True)
    zone_names, zones = np.unique(zones_of(towns), return_inverse=True)
    latitudes, longitudes = np.rint(np.array([(t.latitude, t.longitude) for t in towns]).T * STEPS_PER_DEGREE)
    np.savez_compressed(
        FILE,
        # Steps from the row before, or from a row itself, are small numbers that compress well.
        latitude_steps=np.diff(latitudes, prepend=0).astype(np.int32),
        parent_steps=(parents_of(towns) - np.arange(len(towns))).astype(np.int32),
        longitudes=longitudes.astype(np.int32),
        radii=np.rint([town.radius / RADIUS_STEP_KM for town in towns]).clip(1, 255).astype(np.uint8),
        areas=areas.astype(np.uint16),
        zones=zones.astype(np.uint16),
        names=lines(town.name for town in towns),
        area_names=lines(area_names),
        zone_names=lines(zone_names),
    )


if __name__ == "__main__":
    main()
