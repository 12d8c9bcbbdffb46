import csv
import json
import os
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from annotate.errors import SightwordsError
from annotate.tables import read_table
from indexer.exchange.spreadsheet import write_csv
from indexer.learning.examples import LessonExamples
from indexer.library import Library
from indexer.metadata import Metadata
from tests.conftest import SIFT
from tests.indexer.running import found
from tests.indexer.search.described import described_library
from tests.painting import save_photo


def at(library, photos, name):
    return library.photos.find(photos / f"{name.partition('-')[0]}s" / f"{name}.jpg").id


def entered(library):
    """What people entered, as it shows, by content."""
    photos = library.photos.many(library.photos.ids() + library.photos.hidden_ids())
    edits = library.corrections.edits()
    said = {
        p.content: ([tag for tag in p.tags if tag.source == "user"], p.rejected, p.hidden) for p in photos
    }
    taught = [model.name for model in library.models.list() if model.origin == "taught"]
    return said, edits.renamed, edits.hidden, taught


@pytest.fixture
def corrected(library, photos):
    corrections = library.corrections
    corrections.set("Straße", [at(library, photos, "ball-1")], True, regions=[0, 1])
    corrections.set("holiday", [at(library, photos, "ball-0")], False)
    corrections.set("puppy", [at(library, photos, "kite-1")], True)
    corrections.set("dog", [at(library, photos, "kite-2")], True)
    library.tag_naming.rename("dog", "hound")
    library.tag_naming.rename("puppy", "dog")
    library.tag_naming.hide("New York")
    corrections.hide_photos([at(library, photos, "fence-1")])
    return library


def test_a_backup_is_a_library(corrected, tmp_path):
    (corrected.path / "credentials.json").write_text("{}")
    folder = Path(corrected.exchange.backup(tmp_path / "backups" / "monday").path)
    assert {path.name for path in folder.iterdir()} == {"catalog.sqlite", "credentials.json"}
    with closing(Library(folder)) as restored:
        assert entered(restored) == entered(corrected)
        assert restored.search("", facets=True) == corrected.search("", facets=True)
        assert restored.check(repair=True).problems == ()
    for taken in (folder, corrected.path, folder / "credentials.json"):
        with pytest.raises(SightwordsError, match="exists already"):
            corrected.exchange.backup(taken)


def test_an_export_carries_all_that_was_entered_even_to_photos_yet_to_come(
    corrected, photos, empty_library, tmp_path
):
    yes, no = ([at(corrected, photos, f"{thing}-{seed}") for seed in (2, 3, 4)] for thing in ("ball", "kite"))
    corrected.teaching.save("red thing", LessonExamples().joined_by(yes, no))
    (corrected.path / "concepts.csv").write_text("name,parent,synonyms\nball,,\n")
    export = corrected.exchange.export(tmp_path / "tags.jsonl").path

    early = empty_library.exchange.import_file(export)
    assert (early.photos, early.concepts, len(early.unmatched)) == (0, 0, 10 + 1)
    moved = shutil.copytree(photos, tmp_path / "elsewhere")
    (moved / "balls").rename(moved / "renamed")
    assert empty_library.index([moved], SIFT).added == 18
    assert entered(empty_library)[:3] == entered(corrected)[:3]

    again = empty_library.exchange.import_file(export)
    assert (again.photos, again.tags, again.renamed, again.hidden, again.concepts) == (10, 0, 0, 0, 1)
    assert (again.unmatched, again.kept) == ([], [])
    assert entered(empty_library) == entered(corrected)
    assert len(found(empty_library, 'tag:"red thing"')) == len(found(corrected, 'tag:"red thing"')) > 3
    assert list(empty_library.concept_list.names) == ["ball"]


@pytest.mark.parametrize("is_merged_there", [False, True])
@pytest.mark.parametrize("later", [True, False])
def test_of_two_verdicts_on_merged_tags_the_later_still_counts(later, is_merged_there, tmp_path):
    for home in ("here", "there"):
        (tmp_path / home).mkdir()
    here, there = (described_library(tmp_path / home, {"a.jpg": Metadata()}) for home in ("here", "there"))
    here.corrections.set("hound", [1], not later)
    here.corrections.set("pup", [1], later)
    for library in (here, there) if is_merged_there else (here,):
        library.tag_naming.rename("pup", "hound")
    exports = [here.exchange.export(tmp_path / name).path for name in ("out.jsonl", "out.csv")]
    for library in (here, there):
        assert [library.exchange.import_file(export).kept for export in exports] == [[], []]
        assert library.corrections.about("hound")[1].confirmed == later
        library.tag_naming.restore("pup")
        assert library.corrections.about("hound")[1].confirmed != later
        library.close()


def lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_content_is_matched_before_path(library, photos, tmp_path):
    one, two, three = library.photos.many([1, 2, 3])
    facts = {"type": "photo", "size": 1, "width": 1, "height": 1}
    report = library.exchange.import_file(
        lines(
            tmp_path / "in.jsonl",
            facts | {"content": one.content, "paths": [two.path], "confirmed": ["moved"]},
            facts | {"content": "0" * 32, "paths": [two.path], "confirmed": ["unsure"], "hidden": True},
            facts | {"paths": [one.path], "confirmed": ["by path"]},
            facts | {"content": "1" * 32, "last_path": three.path, "confirmed": ["replaced"]},
        )
    )
    assert [found(library, name) for name in ("moved", "unsure", "by path", "replaced")] == [
        {1},
        set(),
        {1},
        set(),
    ]
    assert [problem.path for problem in report.unmatched] == [two.path, three.path]
    assert ([problem.path for problem in report.kept], library.photos.hidden_ids()) == ([two.path], [2])
    assert "replaced" in (tmp_path / library.exchange.export(tmp_path / "out.jsonl").path).read_text()


def test_an_entry_follows_its_picture_and_not_its_path(library, photos, empty_library, tmp_path):
    edited, replaced, cropped = (photos / "balls" / f"ball-{number}.jpg" for number in (1, 2, 3))
    ids = [library.photos.find(path).id for path in (edited, replaced, cropped)]
    library.corrections.set("keepsake", ids, True)
    library.corrections.hide_photos(ids)
    export = library.exchange.export(tmp_path / "tags.jsonl").path
    save_photo(edited, seed=1, keywords=["new"])
    save_photo(replaced, seed=20)
    Image.open(cropped).crop((60, 40, 300, 220)).save(cropped)
    empty_library.index([photos / "balls"], SIFT)
    empty_library.exchange.import_file(export)
    after = [empty_library.photos.find(path) for path in (edited, replaced, cropped)]
    assert ["keepsake" in [tag.name for tag in photo.tags] for photo in after] == [True, False, False]
    assert [photo.hidden for photo in after] == [True, False, True]


def test_an_import_never_overrules_the_library(corrected, photos, tmp_path):
    before = entered(corrected)
    photo = {"type": "photo", "paths": [str(photos / "balls" / "ball-0.jpg")], "confirmed": ["Holiday"]}
    rename = {"type": "rename", "name": "puppy", "to": "cub"}
    report = corrected.exchange.import_file(lines(tmp_path / "in.jsonl", photo, rename))
    assert [problem.reason for problem in report.kept] == [
        '"Holiday" stays rejected.',
        'It stays renamed to "dog", not "cub".',
    ]
    assert entered(corrected) == before


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"type": "photo", "paths": ["a.jpg"', "not one whole JSON object"),
        ("[" * 100_000, "not one whole JSON object"),
        ("[]", "a JSON object is needed"),
        ('{"type": "sightwords", "format": 99}', "newer Sightwords"),
        ('{"type": "album"}', "not a type of record"),
        ('{"type": "photo", "confirmed": ["a"]}', 'needs "content" or "paths"'),
        ('{"type": "photo", "paths": ["a"], "tags": ["a"]}', 'no "tags"'),
        ('{"type": "photo", "paths": ["a"], "confirmed": "dog"}', "must be a list"),
        ('{"type": "photo", "paths": ["a"], "masks": [{"name": "a", "rows": ["00"]}]}', "a mask needs"),
        ('{"type": "photo", "content": "xyz"}', "hexadecimal"),
        ('{"type": "photo", "paths": ["a"], "miniature": "abcd"}', "Base64"),
        ('{"type": "rename", "name": "a", "to": "?"}', "a letter or a digit"),
    ],
    ids=range(12),
)
def test_a_bad_line_is_named_and_nothing_is_imported(line, reason, empty_library, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"type": "hidden_tag", "name": "holiday"}\n' + line)
    with pytest.raises(SightwordsError, match=f"line 2: .*{reason}"):
        empty_library.exchange.import_file(tmp_path / "in.jsonl")
    assert empty_library.corrections.edits().hidden == ()


def test_a_path_is_found_whichever_kind_of_space_it_has(library, photos, tmp_path):
    path = (photos / "balls" / "ball-1.jpg").rename(photos / "At 9.41\N{NARROW NO-BREAK SPACE}AM.jpg")
    library.index()
    (tmp_path / "tags.csv").write_text("path,tags\nAt\N{NO-BREAK SPACE}9.41 AM.jpg,early\n", "utf-8")
    library.exchange.import_file(tmp_path / "tags.csv")
    assert "early" in [tag.name for tag in library.photos.find(path).tags]


def test_a_catalogues_tags_csv(library, photos, tmp_path):
    shutil.copy(photos / "kites" / "kite-2.jpg", photos / "balls" / "kite-1.jpg")
    library.index()
    shutil.copy(photos / "kites" / "kite-3.jpg", tmp_path / "outside.jpg")
    save_photo(tmp_path / "ball-4.jpg", seed=40)
    rows = ["photos/balls/ball-1.jpg,one; Two words ;", "Fences\\FENCE-1.jpg,one", "ball-2.jpg,one"]
    rows += [f"{photos}/balls/ball-3.jpg,one", "outside.jpg,one", "photos/balls/ball-5.jpg,-"]
    rows += ["kite-1.jpg,ambiguous", "nowhere.jpg,lost", "ball-4.jpg,namesake"]
    (tmp_path / "tags.csv").write_text("\n".join(["path,tags", *rows]))
    report = library.exchange.import_file(tmp_path)
    names = ("ball-1", "fence-1", "ball-2", "ball-3", "kite-3")
    assert found(library, "tag:one") == {at(library, photos, name) for name in names}
    assert (report.photos, report.tags, library.corrections.names()) == (5, 6, ["Two words", "one"])
    assert [problem.path for problem in report.unmatched] == ["kite-1.jpg", "nowhere.jpg", "ball-4.jpg"]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_both_formats_come_back_with_odd_names_and_formulas(name, library, photos, tmp_path):
    odd = os.fsdecode(b"=caf\xe9\n.jpg") if sys.platform == "linux" else "=café.jpg"
    (photos / "balls" / "ball-1.jpg").rename(photos / odd)
    library.index()
    photo_id, tags = library.photos.find(photos / odd).id, ['=HYPERLINK("x")', "+1", "-5 °C", "@home"]
    tokens = [library.corrections.set(tag, [photo_id], True) for tag in tags]
    library.exchange.export(tmp_path / name)
    for token in tokens:
        library.corrections.undo(token)
    assert library.exchange.import_file(tmp_path / name).unmatched == []
    assert [tag.name for tag in library.photos.get(photo_id).tags] == tags


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "a;=1", 'a;"=1', "a\n=1", "'=1"])
def test_text_never_becomes_a_formula(text, tmp_path):
    write_csv(tmp_path / "out.csv", ["text", "number"], [[text, -33.5]])
    for delimiter in ",;":
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row if cell != "-33.5"]
        assert not [cell for cell in cells if cell.strip().startswith(("=", "+", "-", "@"))]
    (row,) = read_table(tmp_path / "out.csv", ["text"])
    assert (row["text"].strip(), row["number"]) == (text.strip(), "-33.5")


def test_an_export_replaces_only_an_export(library, photos, tmp_path):
    for path in (
        photos / "balls" / "ball-1.jpg",
        library.catalog.path,
        library.path / "concepts.csv",
        photos,
    ):
        with pytest.raises(SightwordsError, match="not replaced"):
            library.exchange.export(path)
    with pytest.raises(SightwordsError, match="cannot be written"):
        library.exchange.export(tmp_path / "missing" / "out.csv")
    assert [library.exchange.export(tmp_path / "out.csv").photos for _ in range(2)] == [18, 18]


def test_an_export_replaces_only_an_earlier_one(library, tmp_path):
    for name, theirs in ("tags.csv", "path,tags\na.jpg,boat\n"), ("a.jpg.json", '{"title": "a.jpg"}'):
        (path := tmp_path / name).touch()
        assert library.exchange.export(path) == library.exchange.export(path)
        path.write_text(theirs)
        with pytest.raises(SightwordsError, match="is not replaced"):
            library.exchange.export(path)
        assert path.read_text() == theirs
