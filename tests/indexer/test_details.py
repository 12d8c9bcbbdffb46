"""Dates, places, captions, ratings and names that people enter."""

import io
import json
import shutil
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from annotate.errors import NotFoundError, SightwordsError
from indexer.library import Library
from indexer.metadata import Person
from indexer.records import IndexOptions
from indexer.typed_details import typed_edit
from tests.conftest import SIFT
from tests.describing import ROME, found, say
from tests.painting import save_photo

FACE = (0.1, 0.2, 0.2, 0.4)


def edit(library, ids, **given):
    return library.details.edit(ids, typed_edit(**given))


def described(photo):
    said = photo.metadata
    return said.taken_as_known(), said.taken_source, said.place, said.description, photo.rating, photo.people


@pytest.fixture
def entered(library, photos):
    """The path of a photo of which a person entered everything."""
    path = photos / "balls" / "ball-1.jpg"
    photo = library.photos.find(path)
    edit(library, [photo.id], taken="June 1985", place="Garden, Lyon", caption="Zoë's <first> ball", rating=4)
    library.people.set("Zoë", [photo.id], True, FACE)
    library.people.set("Bo", [photo.id], False)
    return path


ENTERED = (
    "1985-06",
    "user",
    ("Garden", "Lyon", "Auvergne-Rhône-Alpes", "France"),
    "Zoë's <first> ball",
    4,
    (Person("Zoë", FACE),),
)


def test_each_detail_overrules_the_file_and_is_undone(library):
    say(library, 1, at=ROME, description="Old", rating=2)
    before = library.photos.get(1)
    token = edit(library, [1, 2], taken="1985", place="Paris", caption="Regatta", rating=5)
    for query in ("taken:1985", "place:france", "caption:regatta", "rating:5", "area:48,2,49,3"):
        assert found(library, query) == [1, 2], query
    assert not found(library, "place:italy OR caption:old OR rating:2")
    assert set(library.photos.get(1).corrected) == {"taken", "place", "caption", "rating"}
    library.corrections.undo(token)
    assert library.photos.get(1) == before

    edit(library, [1], taken="none", place="none", caption="none", rating=0)
    assert described(library.photos.get(1)) == (None, None, (), None, None, ())
    edit(library, [1], reset=["taken", "place", "caption", "rating"])
    assert library.photos.get(1) == before


def test_a_shift_moves_each_photos_own_date_or_none(library):
    say(library, 1, taken="2020-02-29T23:30:00")
    say(library, 2, taken="2019-07-04T00:00:00", taken_precision="day")
    edit(library, [1], taken="+1y 1h")
    with pytest.raises(SightwordsError, match="Photo 2 is dated only to the day"):
        edit(library, [1, 2], taken="+1h")
    with pytest.raises(SightwordsError, match="out of the calendar"):
        edit(library, [1, 2], taken="-3000y")
    edit(library, [1, 2], taken="-1d")
    known = [photo.metadata.taken_as_known() for photo in library.photos.many([1, 2])]
    assert known == ["2021-02-28T00:30:00", "2019-07-03"]
    with pytest.raises(NotFoundError):
        edit(library, [1, 999], rating=1)
    assert not found(library, "rating:1")


def test_names_are_added_removed_renamed_and_undone(library):
    say(library, 1, people=(Person("Anna", FACE), Person("Bo")))
    say(library, 2, people=(Person("Anna Berg"),))
    library.people.set(" anna ", [3, 4], True)
    removal = library.people.set("BO", [1], False)
    assert (found(library, "person:=Anna"), found(library, "person:bo")) == ([1, 3, 4], [])
    assert library.photos.get(1).not_there == ("Bo",)
    library.corrections.undo(removal)

    library.corrections.hide_photos([4])
    renaming = library.rename_person("Anna", "Anna Berg")
    assert [(each.value, each.count) for each in library.portraits.everyone()] == [
        ("Anna Berg", 3),
        ("Bo", 1),
    ]
    assert library.photos.get(1).people == (Person("Anna Berg", FACE), Person("Bo"))
    assert library.photos.get(4).people == (Person("Anna Berg"),)
    library.corrections.undo(renaming)
    assert found(library, "person:=Anna") == [1, 3]
    library.sync_indexes()
    library.rename_person("bo", "Bö")
    assert [each.value for each in library.portraits.everyone()] == ["Anna", "Anna Berg", "Bö"]
    with pytest.raises(NotFoundError, match="Nobody"):
        library.rename_person("Cy", "Di")


def test_a_portrait_is_the_largest_face_of_a_visible_photo(library):
    for photo_id, box in ((1, None), (2, (0, 0, 0.1, 0.1)), (3, FACE), (4, (0, 0, 0.9, 0.9))):
        library.people.set("Anna", [photo_id], True, box)
    library.people.set("Secret", [4], True)
    library.corrections.hide_photos([4])
    shown = library.portraits.of(library.portraits.everyone())
    assert [(person.value, person.count, photo.id) for person, photo in shown] == [("Anna", 3, 3)]


def test_a_small_face_is_cut_from_the_original(empty_library, tmp_path):
    pixels = np.zeros((1500, 2000, 3), np.uint8)
    pixels[300:400, 1500:1600] = 255
    pixels[300:400, 1500:1600:4] = 0  # finer than a thumbnail can show
    (tmp_path / "photos").mkdir()
    Image.fromarray(pixels).save(tmp_path / "photos" / "a.jpg", quality=95)
    empty_library.index([tmp_path / "photos"], SIFT)
    photo = empty_library.photos.get(1)

    def face(box):
        return np.asarray(Image.open(io.BytesIO(empty_library.faces.jpeg(photo, box))).convert("L"))

    sharp = face((0.75, 0.2, 0.05, 1 / 15))
    assert sharp[:40].max() < 40 < 150 < sharp[80:176, 80:176].mean()
    assert sharp[80:176, 80:176].std() > 50
    (tmp_path / "photos" / "a.jpg").unlink()
    assert face((0.75, 0.2, 0.05, 0.06))[80:176, 80:176].mean() > 150
    assert face(None).shape == face((0.999, 0.999, 0.001, 0.001)).shape == sharp.shape


def test_they_outlive_a_move_an_edit_and_a_rebuild(library, photos, entered):
    moved = entered.rename(photos / "moved.jpg")
    library.index()
    save_photo(moved, "ball", 1, taken="2016:06:10 12:00:00", keywords=("edited",))
    library.index(options=IndexOptions(rebuild=True, jobs=1))
    assert described(library.photos.find(moved)) == ENTERED
    assert found(library, "person:zoe rating:4 place:lyon taken:1985 tag:edited")


def test_they_travel_in_a_backup_and_an_export(library, photos, entered, empty_library, tmp_path):
    edit(library, [2], taken="none", place="none", caption="none", rating=0)
    with closing(Library(library.exchange.backup(tmp_path / "backup").path)) as restored:
        assert described(restored.photos.find(entered)) == ENTERED
    library.exchange.export(export := tmp_path / "out.jsonl")
    assert empty_library.exchange.import_file(export).details == 10  # before the photos have come
    (folder := tmp_path / "elsewhere").mkdir()
    shutil.copy(entered, folder)
    empty_library.index([folder], SIFT)
    assert described(empty_library.photos.find(folder / entered.name)) == ENTERED
    empty_library.exchange.export(again := tmp_path / "again.jsonl")

    def entries(path):
        records = [json.loads(line) for line in path.read_text("utf-8").splitlines()[1:]]
        return {one["content"]: one | {"paths": [], "last_path": ""} for one in records}

    assert entries(again) == entries(export)

    photo = library.photos.find(entered)
    edit(library, [photo.id], rating=1)
    library.people.set("Bo", [photo.id], True)
    report = library.exchange.import_file(export)
    assert (report.details, report.unchanged, len(report.kept)) == (0, 8, 2)
    assert library.photos.get(photo.id).rating == 1


@pytest.mark.parametrize(
    "wrong",
    [
        {"taken": "soon"},
        {"taken": 1985},
        {"rating": 6},
        {"rating": True},
        {"rating": float("nan")},
        {"caption": ["a"]},
        {"place": {"latitude": 1}},
        {"place": {"latitude": 91, "longitude": 0}},
        {"place": {"city": "Rome"}},
        {"place": {"town": 5}},
        {"people": [{"name": "A", "box": [0.5, 0, 0.6, 1]}]},
        {"people": [{"name": "-"}]},
        {"people": [5]},
        {"not_there": "Bo"},
    ],
    ids=str,
)
def test_an_import_refuses_a_malformed_detail(empty_library, tmp_path, wrong):
    (path := tmp_path / "in.jsonl").write_text(json.dumps({"type": "photo", "paths": ["a.jpg"], **wrong}))
    with pytest.raises(SightwordsError, match=r"line 1: .*Nothing was imported"):
        empty_library.exchange.import_file(path)


def test_undated_photos_come_last_and_ratings_sort(library):
    undated = found(library, "taken:none")
    for sort in ("newest", "oldest"):
        assert sorted(found(library, "", sort)[-len(undated) :]) == undated
        assert [hit.photo.id for hit in library.search("", sort=sort, limit=5).hits] == found(
            library, "", sort
        )[:5]
    last = library.search("", facets=True).facets["year"][-1]
    assert (last.value, last.count, last.query) == ("Undated", len(undated), "taken:none")

    for photo_id, taken in enumerate(("1985-01", "1985", "1985-01-01", "1985", "1984-12-31 23:59:59"), 1):
        edit(library, [photo_id], taken=taken)
    assert found(library, "", "oldest")[:5] == [5, 2, 4, 1, 3]
    edit(library, [1, 5], rating=3)
    edit(library, [4], rating=5)
    assert found(library, "", "rating")[:3] == [4, 1, 5]
    assert [hit.photo.id for hit in library.search("", sort="rating", limit=2).hits] == [4, 1]


def test_check_finds_and_drops_damaged_details(library, entered):
    with library.catalog.write() as db:
        db.execute("UPDATE overrides SET value = x'7b0000' WHERE field = 'rating'")
        db.execute("UPDATE people SET box = x'5b00' WHERE box IS NOT NULL")
    assert len(library.check(repair=True).repaired) >= 2
    assert described(library.photos.find(entered)) == (*ENTERED[:4], None, (Person("Zoë"),))
