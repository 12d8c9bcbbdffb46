"""The table of fields, and the facets that it declares."""

from dataclasses import replace
from pathlib import Path

from indexer.files.places.chain import with_places
from indexer.files.places.gazetteer import place_of
from indexer.search.fields import TYPED_FIELDS


def test_every_facet_leads_to_as_many_photos_as_it_counts(library):
    values = [("York", "Canon EOS 5D"), ("New York", "Canon EOS 5D Mark II"), ("york", 'The "5D"')]
    for photo_id, (town, camera) in enumerate(values, 1):
        (file,) = library.files.of(photo_id)
        library.files.link(
            file.location, photo_id, file.stamp, replace(file.metadata, town=town, camera=camera)
        )
    for photo_id, path in ((4, b"trip/a.jpg"), (5, b"trip 2/b.jpg"), (6, b"photos/trip/c.jpg")):
        (file,) = library.files.of(photo_id)
        library.files.link((file.location[0], path), photo_id, file.stamp, file.metadata)
    library.corrections.set("dog", [1], True)
    library.corrections.set("animal", [2], True)
    facets = [facet for each in library.search("", facets=True).facets.values() for facet in each]
    counts = {facet.value: facet.count for facet in facets}
    assert [counts[value] for value in ("York", "Canon EOS 5D", "photos/trip", "animal")] == [2, 1, 1, 2]
    for facet in (*facets, *library.searcher.tag_counts()):
        assert library.search(facet.query).total == facet.count, facet
    assert library.search("place:york").total == 3


def test_a_place_is_found_by_each_link_and_name(library):
    spots = {1: (41.8986, 12.4769), 2: (40.7829, -73.9654), 3: (34.0522, -118.2437), 4: (51.5007, -0.1246)}
    for photo_id, spot in (spots | {5: (55.7539, 37.6208), 6: (37.5796, 126.977)}).items():
        (file,) = library.files.of(photo_id)
        library.files.link(file.location, photo_id, file.stamp, with_places(file.metadata, place_of(*spot)))
    expected = {
        'place:"Rome, Italy"': [1], 'place:"Rome, Lazio"': [1], "place:roma": [1], "place:vatican": [],
        'place:"New York"': [2], "place:nyc": [2], "California": [3], "place:LA": [3], "USA": [2, 3],
        "place:us": [2, 3], "place:U.S.A.": [2, 3], "place:UK": [4], "England": [4], "Russia": [5],
        "South Korea": [6], "place:東京": [], "place:서울": [6], '"us"': [], '"a"': [],
    }  # fmt: skip
    assert {query: sorted(library.searcher.ranked_ids(query).tolist()) for query in expected} == expected


def test_every_tag_has_a_cover_though_they_share_one_photo(library):
    for name in ("alda", "brim", "cusp"):
        library.corrections.set(name, [1], True)
    tags = library.searcher.tag_counts()
    assert [facet for facet, _ in library.searcher.tag_covers(96, tags)] == tags


def test_the_manual_shows_every_field_and_every_example_is_a_query(library):
    manual = (Path(__file__).parents[3] / "docs" / "searching.md").read_text(encoding="utf-8")
    for name, field in TYPED_FIELDS.items():
        assert f"`{name}:" in manual
        assert field.example.startswith(f"{name}:")
        library.search(field.example)
