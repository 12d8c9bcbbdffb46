"""From a name that somebody typed to a place of the gazetteer."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np

from annotate.arrays import Array
from annotate.wording import fold, name_key
from indexer.files.places.chain import with_places
from indexer.files.places.gazetteer import Locality, gazetteer
from indexer.files.places.names import country_name, other_names, state_name, usual_name
from indexer.globe import ROUGH_DECIMALS
from indexer.metadata import Metadata

TOWN_RADIUS_KM = 0.55
"""About 5,000 people. A smaller place needs its region or country said: there is a village called Home."""
CITY_SHARE = 0.02
"""Of the people of a region with its name. A smaller town is not what the name brings to mind."""
SUGGESTIONS = 8


def named_place(text: str) -> Metadata:
    """`Rome`, `Paris, Texas` or `Our garden, Lyon`. What the gazetteer does not have is kept as written."""
    parts = [part for part in map(str.strip, text.split(",")) if name_key(part)]
    for start, name in enumerate(parts):
        if found := _known(name, parts[start + 1 :]):
            spot = ", ".join(parts[:start])
            others = (found.district,) if spot and found.district else ()
            return replace(found, district=spot or found.district, other_places=others + found.other_places)
    return Metadata(district=", ".join(parts) or None)


def place_suggestions(text: str) -> list[str]:
    """Addresses that `named_place` understands, for a name that is still being typed. The largest first."""
    name, *wider = text.split(",")
    if not _key(name):
        return []
    rows = np.union1d(_rows(usual_name(name)), _rows(name, whole=bool(wider)))
    addresses = (_address(gazetteer().locality(row)) for row in _largest_first(rows))
    wanted = [f" {name_key(part)}" for part in wider]
    fitting = (each for each in addresses if all(part in f" {name_key(each)}" for part in wanted))
    return list(dict.fromkeys(islice(fitting, SUGGESTIONS)))


def _known(name: str, wider: Sequence[str]) -> Metadata | None:
    """Of the places that fit, the one where most people live. A city comes before the region around it."""
    if not wider and (country := country_name(name)):
        return Metadata(country=country)
    places = gazetteer()
    names = [name, *other_names(name)]
    if wider and state_name(wider[0]) == usual_name(name):  # New York, NY
        names.append(f"{name} City")
    rows = np.unique(np.concatenate([_rows(each) for each in names]))
    row = next((row for row in _largest_first(rows) if _lies_in(places.locality(row), wider)), None)
    region, size = next((each for each in _regions(name) if _lies_in(each[0], wider)), (None, 0.0))
    if row is not None and (wider or places.radii[row] >= TOWN_RADIUS_KM):
        town = places.locality(row)
        if region is None or places.radii[row] ** 2 >= size * (CITY_SHARE if _holds(region, town) else 1):
            latitude, longitude = (
                round(float(axis[row]), ROUGH_DECIMALS) for axis in (places.latitudes, places.longitudes)
            )
            return with_places(Metadata(latitude=latitude, longitude=longitude), town)
    return with_places(Metadata(), region) if region else None


def _holds(region: Locality, town: Locality) -> bool:
    return (region.region, region.country) == (town.region, town.country)


def _lies_in(place: Locality, wider: Sequence[str]) -> bool:
    links = filter(None, (place.town, place.region, place.country, *place.also_in))
    names = {name_key(name) for link in links for name in (link, *other_names(link))}
    return all(
        any(name_key(each) in names for each in (name, country_name(name), state_name(name)) if each)
        for name in wider
    )


def _regions(name: str) -> list[tuple[Locality, float]]:
    """Each region or county of the name, the largest first, with the sum of its towns' squared radii."""
    places, keys = gazetteer(), {name_key(each) for each in (name, *other_names(name))}
    sizes: dict[Locality, float] = defaultdict(float)
    for area, size in zip(places.area_names, np.bincount(places.areas, places.radii**2), strict=True):
        code, region, county = area.split("\t")
        if name_key(region) in keys or name_key(county) in keys:
            also_in = () if name_key(region) in keys else (county,)
            sizes[Locality(region=region or None, country=country_name(code), also_in=also_in)] += size
    return sorted(sizes.items(), key=lambda each: -each[1])


def _address(place: Locality) -> str:
    return ", ".join(with_places(Metadata(), place).place)


def _largest_first(rows: Array) -> list[int]:
    return list(rows[np.argsort(-gazetteer().radii[rows], kind="stable")].tolist())


def _rows(name: str, whole: bool = True) -> Array:
    keys, line_starts = _keys()
    pattern = "\n" + re.escape(_key(name).strip()) + ("(?= ?\n)" if whole else "")
    return np.searchsorted(line_starts, [match.start() for match in re.finditer(pattern, keys)])


def _key(text: str) -> str:
    return re.sub(r"[^\w\n]+", " ", fold(text))


@cache
def _keys() -> tuple[str, Array]:
    """Every name, folded, after a line break of its own: one text takes a tenth of a dictionary's memory."""
    keys = "\n" + _key(gazetteer().names.decode()).replace("\n ", "\n")
    return keys, np.flatnonzero(np.frombuffer(keys.encode("utf-32-le"), np.uint32) == ord("\n"))
