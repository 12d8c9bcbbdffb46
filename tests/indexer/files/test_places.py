import subprocess
import sys

import pytest

from indexer.files.metadata.gathering import read_metadata
from indexer.files.places.gazetteer import place_of
from indexer.files.places.names import other_names
from tests.photo_files import quarters, saved, with_iptc, xmp_list, xmp_packet


@pytest.mark.parametrize(
    ("position", "place"),
    [
        ((41.8986, 12.4769), ("Rome", "Lazio", "Italy")),
        ((41.9022, 12.4539), ("Vatican City", None, "Vatican City")),
        ((40.7829, -73.9654), ("New York City", "New York", "United States")),
        ((34.0094, -118.4973), ("Santa Monica", "California", "United States")),
        ((48.8584, 2.2945), ("Paris", "Île-de-France", "France")),
        ((48.8049, 2.1204), ("Versailles", "Île-de-France", "France")),
        ((51.5007, -0.1246), ("London", "England", "United Kingdom")),
        ((50.9413, 6.9583), ("Cologne", "North Rhine-Westphalia", "Germany")),
        ((47.59, 7.61), ("Weil am Rhein", "Baden-Württemberg", "Germany")),
        ((10.7725, 106.698), ("Ho Chi Minh City", "Ho Chi Minh City", "Vietnam")),
        ((37.5796, 126.977), ("Seoul", "Seoul", "South Korea")),
        ((-37.8645, 144.969), ("Melbourne", "Victoria", "Australia")),
        ((36.1126, -115.1767), ("Las Vegas", "Nevada", "United States")),
        ((36.2297, -116.7678), (None, "California", "United States")),
        ((44.4605, -110.8281), (None, "Wyoming", "United States")),
        ((90.0, 180.0), (None, None, None)),
        ((-24.0, 132.0), (None, "Northern Territory", "Australia")),
        ((30.0, -40.0), (None, None, None)),
        ((-90.0, 0.0), (None, None, None)),
    ],
)
def test_the_place_of_a_position(position, place):
    found = place_of(*position)
    assert (found.town, found.region, found.country) == place


def test_districts_boroughs_and_counties():
    assert place_of(33.985, -118.4695).district == "Venice"
    assert place_of(40.758, -73.9855).also_in == ("Manhattan",)
    assert place_of(50.21, -5.48).also_in == ("Cornwall",)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("United Kingdom", "UK"),
        ("United States", "USA"),
        ("Russia", "Russian Federation"),
        ("Korea, Republic of", "South Korea"),
        ("Rome", "Roma"),
        ("münchen", "Munich"),
        ("New York City", "NYC"),
    ],
)
def test_other_names(name, other):
    assert other in other_names(name)


def test_a_state_does_not_get_its_citys_names():
    assert (other_names("New York"), other_names("Washington")) == (("New York State",), ())


def test_other_names_do_not_load_the_gazetteer():
    script = "import sys, indexer.files.places.names as n; n.other_names('Rome'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "tzfpy", "indexer.files.places.gazetteer"} & set(loaded)


def chain(metadata):
    return metadata.district, metadata.town, metadata.region, metadata.country, metadata.other_places


def test_written_places_join_those_of_the_position():
    attributes = 'exif:GPSLatitude="41,53.9N" exif:GPSLongitude="12,28.6E" Iptc4xmpCore:Location="Pantheon" '
    attributes += 'photoshop:City="Roma" photoshop:State="Central Italy" photoshop:Country="Italien"'
    found = read_metadata(saved(quarters(), xmp=xmp_packet(attributes=attributes)))
    assert chain(found) == ("Pantheon", "Rome", "Lazio", "Italy", ("Central Italy",))


def test_written_places_alone():
    photo = with_iptc(saved(quarters()), (92, b"Pier 39"), (90, b"San Francisco"), (95, b"CA"), (101, b"USA"))
    assert chain(read_metadata(photo)) == ("Pier 39", "San Francisco", "CA", "United States", ())
    shown = ('<rdf:Description Iptc4xmpExt:City="Dover"/>', '<rdf:Description Iptc4xmpExt:City="Calais"/>')
    photo = saved(quarters(), xmp=xmp_packet(xmp_list("Iptc4xmpExt:LocationShown", *shown)))
    assert chain(read_metadata(photo)) == (None, "Dover", None, None, ("Calais",))
