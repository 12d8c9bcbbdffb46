"""A photo without a position, between two that have one."""

import json
import random
from dataclasses import replace

import pytest

from indexer.catalog.inferred_places import FOLLOWED, infer_places
from indexer.catalog.merging import fields_of
from indexer.catalog.timeline import places_between, timed_photo
from indexer.files.places.chain import with_places
from indexer.files.places.gazetteer import place_of
from indexer.metadata import Metadata
from indexer.typed_details import typed_edit
from tests.describing import COLOSSEUM, NAPLES, ROME, found, say


def shot(clock, at=None, **said):
    said = {"camera": "Phone", "taken_source": "exif", "taken_precision": "second"} | said
    metadata = Metadata(taken=f"2021-05-01T{clock}:00", **said)
    return with_places(replace(metadata, latitude=at[0], longitude=at[1]), place_of(*at)) if at else metadata


BEFORE, AFTER = shot("10:00", ROME), shot("14:00", COLOSSEUM)


@pytest.mark.parametrize(
    ("shots", "town"),
    [
        ([BEFORE, shot("12:00"), AFTER], "Rome"),
        ([BEFORE, shot("12:00", camera="Reflex"), AFTER], "Rome"),
        ([BEFORE, shot("15:00"), shot("20:00", ROME)], "Rome"),
        ([BEFORE, shot("11:00", NAPLES, camera="Other"), shot("12:00"), AFTER], "Rome"),
        ([BEFORE, shot("12:00"), shot("14:00", NAPLES)], None),
        ([BEFORE, shot("12:00")], None),
        ([BEFORE, shot("17:00"), shot("18:00", ROME)], None),
        ([BEFORE, shot("13:30", camera="Reflex"), AFTER], None),
        ([BEFORE, shot("11:00", NAPLES, camera="Other"), shot("12:00", camera="Reflex"), AFTER], None),
        ([BEFORE, shot("12:00", taken_source="file-name"), AFTER], None),
        ([BEFORE, shot("12:00", taken_precision="day"), AFTER], None),
        ([BEFORE, shot("12:00", screenshot=True), AFTER], None),
        ([BEFORE, shot("12:00", town="Tivoli"), AFTER], None),
    ],
    ids=range(13),
)
def test_the_rule(shots, town):
    timeline = [each for number, said in enumerate(shots) if (each := timed_photo(number, said))]
    towns = [json.loads(place)["town"] for _, place in places_between(timeline) if place]
    assert towns == ([town] if town else [])


@pytest.fixture
def trip(library):
    """Photo 2 lies between photos 1 and 3 in Rome."""
    for photo_id, at in ((1, ROME), (2, None), (3, COLOSSEUM)):
        say(library, photo_id, at, taken=f"2021-05-01T1{photo_id}:00:00", camera="Phone")
    library.sync_indexes()
    return library


def test_it_is_found_there_and_marked(trip):
    photo = trip.photos.get(2)
    assert (photo.inferred, photo.metadata.place) == (("place",), ("Rome", "Lazio", "Italy"))
    assert (photo.metadata.latitude, photo.metadata.longitude) == (41.89, 12.48)
    assert found(trip, "place:rome") == [1, 2, 3]


def test_a_hidden_photo_gives_no_place(trip, tmp_path):
    token = trip.corrections.hide_photos([1])
    assert (found(trip, "place:rome"), trip.photos.get(2).metadata.latitude) == ([3], None)
    trip.exchange.export(tmp_path / "hidden.jsonl")
    trip.corrections.undo(token)
    assert found(trip, "place:rome") == [1, 2, 3]
    trip.exchange.import_file(tmp_path / "hidden.jsonl")
    assert found(trip, "place:rome") == [3]


def test_it_follows_corrections_at_once(trip):
    def placed_after(photo_id, **given):
        token = trip.details.edit([photo_id], typed_edit(**given))
        photo = trip.photos.get(2)
        trip.corrections.undo(token)
        assert trip.photos.get(2).inferred
        return photo.metadata.town, photo.inferred

    assert placed_after(2, place="none") == (None, ())
    assert placed_after(2, place="Paris") == ("Paris", ())
    assert placed_after(2, taken="+1d") == (None, ())
    assert placed_after(3, place="Naples") == (None, ())


def test_following_changes_ends_as_starting_afresh_does(library):
    chance, ids, ever = random.Random(0), library.photos.ids(), 0

    def inferences():
        infer_places(library.catalog)
        return library.catalog.read("SELECT * FROM inferences")

    for _ in range(16):
        for photo_id in chance.sample(ids, 5):
            taken = f"2021-05-01T{chance.randrange(24):02}:{chance.choice(['00', '30'])}:00"
            say(library, photo_id, **fields_of(Metadata(), "place"))
            at = chance.choice([None, None, ROME, ROME, COLOSSEUM, ROME, NAPLES])
            say(library, photo_id, at, taken=taken, camera=chance.choice(["Phone", "Phone", "Reflex"]))
            library.corrections.hide_photos([chance.choice(ids)], chance.random() < 0.2)
        followed = inferences()
        with library.catalog.write() as db:
            db.execute("DELETE FROM timeline")
            db.execute("DELETE FROM inferences")
            library.catalog.set_setting(FOLLOWED, 0)
        assert inferences() == followed
        ever += len(followed)
    assert ever > 10
