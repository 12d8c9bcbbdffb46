"""Stacks in a library: searching, choosing, hiding, and keeping up with the files."""

from dataclasses import replace

import pytest

from annotate.errors import SightwordsError
from indexer.jobs.stacking import HIDDEN_TOO, Stacking
from indexer.library import Library
from indexer.pictures.originals import Pictures
from indexer.records import IndexOptions, IndexReport
from indexer.search.tree import QueryError
from indexer.typed_details import typed_edit
from tests.conftest import SIFT
from tests.shooting import (
    ALONE,
    BURST,
    SHARPEST,
    SHOT,
    SHOT_AT,
    edited,
    found,
    frame,
    ids_by_name,
    scene,
    shoot,
)

JPEG, RAW, EDIT = SHOT
LEADERS = [SHARPEST, ALONE[1], ALONE[0], EDIT]


@pytest.fixture
def indexed(indexed_stacks):
    return indexed_stacks


@pytest.fixture
def ids(library):
    return ids_by_name(library)


def test_a_stack_is_one_hit_shown_by_its_best_file_that_matches(library, ids):
    expected = {
        "": LEADERS,
        "type:raw": [RAW],
        "name:IMG_0001": [EDIT],
        "name:DSC_0100": [BURST[0]],
        "tag:match": [SHARPEST, ALONE[0], JPEG],
        "taken:2021": LEADERS[1:],
        "taken:none": [],
        "stack:any": [SHARPEST, EDIT],
        "stack:none": LEADERS[1:3],
        "stack:99999": [],
    }
    assert {query: found(library, query, sort="newest") for query in expected} == expected
    assert [library.search(query).total for query in expected] == list(map(len, expected.values()))
    assert [name for at in range(5) for name in found(library, "", limit=1, offset=at)] == LEADERS
    assert library.searcher.ranked_ids("").tolist() == [ids[name] for name in LEADERS]
    assert library.photos.get(ids[SHARPEST]).stack == tuple(ids[name] for name in BURST if name != SHARPEST)
    assert library.photos.get(ids[ALONE[0]]).stack == ()


def test_a_query_can_open_every_stack_or_one(library, ids):
    assert sorted(found(library, "stack:open")) == sorted(ids)
    assert sorted(found(library, "type:raw OR tag:goal stack:open")) == [*BURST[3:], RAW]
    assert found(library, f"stack:{ids[RAW]}") == SHOT
    assert found(library, f"stack:{ids[SHARPEST]}") == BURST
    with pytest.raises(QueryError, match="stack: needs open"):
        library.search("stack:up")


@pytest.mark.parametrize("query", ["", "tag:match", "-name:DSC_0102", "stack:open", "stack:any"])
def test_every_count_is_what_the_click_finds(library, query):
    facets = [facet for each in library.search(query, facets=True).facets.values() for facet in each]
    assert len(facets) > 5
    for facet in (*facets, *library.searcher.facet("tag", query), *library.searcher.facet("type", query)):
        assert library.search(f"{query} {facet.query}").total == facet.count, facet
    covers = [facet for facet, _ in library.searcher.tag_covers(9)]
    for facet in (*library.searcher.tag_counts(), *covers, *library.searcher.complete("ma")):
        assert library.search(facet.query).total == facet.count, facet


def test_search_by_example_gives_one_hit_a_stack_and_never_its_own(library, ids, tmp_path):
    example = shoot(tmp_path / "example.jpg", frame(scene("kite"), 2).reduce(2))
    for mode, total in (("auto", 4), ("scene", 4), ("object", 1)):
        results = library.examples.similar(example, mode=mode)
        assert (results.total, len(results.hits), results.hits[0].photo.id) == (total, total, ids[SHARPEST])
    assert library.examples.similar(example, query="stack:open").total == len(ids)
    others = {hit.photo.id for hit in library.examples.similar(ids[BURST[0]]).hits}
    assert len(others) == 3
    assert not others & {ids[name] for name in BURST}


def test_a_rating_leads_and_a_choice_beats_it(library, ids):
    library.details.edit([ids[BURST[4]]], typed_edit(rating=3))
    assert found(library, "name:dsc") == [BURST[4]]
    library.stacks.lead(ids[BURST[0]])
    token = library.stacks.lead(ids[BURST[1]])
    assert found(library, "name:dsc") == [BURST[1]]
    assert [file.leads for file in library.stack_files(ids[SHARPEST])] == [False, True, False, False, False]
    library.corrections.undo(token)
    assert found(library, "name:dsc") == [BURST[0]]


def test_a_split_can_be_undone_or_taken_back(library, ids):
    library.stacks.split(ids[BURST[0]], only_it=True)
    assert sorted(found(library, "name:dsc")) == [BURST[0], SHARPEST]
    token = library.stacks.split(ids[SHARPEST])
    assert sorted(found(library, "name:dsc")) == BURST
    with pytest.raises(SightwordsError, match="not in a stack"):
        library.stacks.split(ids[SHARPEST])
    library.corrections.undo(token)
    assert sorted(found(library, "name:dsc")) == [BURST[0], SHARPEST]
    library.stacks.restore(ids[BURST[0]])
    assert found(library, "") == LEADERS


def test_choices_outlive_a_rebuild_and_travel_in_a_backup_and_an_export(library, ids, photos, tmp_path):
    library.stacks.split(ids[RAW], only_it=True)
    library.stacks.lead(ids[BURST[0]])
    chosen = sorted(found(library, ""))
    assert chosen == sorted([BURST[0], *ALONE, EDIT, RAW])
    (photos / "moved").mkdir()
    for name in SHOT:
        (photos / name).rename(photos / "moved" / name)
    library.index([], IndexOptions(rebuild=True, jobs=1))
    assert sorted(found(library, "")) == chosen

    library.exchange.backup(tmp_path / "backup")
    assert sorted(found(Library(tmp_path / "backup"), "")) == chosen

    library.exchange.export(tmp_path / "all.jsonl")
    for name in (RAW, BURST[0]):
        library.stacks.restore(ids[name])
    assert found(library, "") == LEADERS
    assert library.exchange.import_file(tmp_path / "all.jsonl").details == 2
    assert sorted(found(library, "")) == chosen


def test_a_query_acts_on_the_files_that_match_and_their_versions(library, ids):
    expected = {
        "tag:goal": BURST[3:],
        "name:dsc": BURST,
        "tag:match taken:2021": [*SHOT, ALONE[0]],
        "type:raw": [RAW],
        "name:IMG_0001 -type:raw": [JPEG, EDIT],
        "type:raw stack:open": [RAW],
        "*": ids,
    }
    for query, names in expected.items():
        assert sorted(library.searcher.all_hits(query)) == sorted(ids[name] for name in names), query
    assert library.searcher.all_tiles("name:dsc") == [ids[SHARPEST]]


def test_a_query_takes_along_no_version_that_contradicts_it(library, ids):
    library.details.edit([ids[EDIT]], typed_edit(rating=5))
    expected = {"rating:5": SHOT, "name:IMG_0001 rating:0": [JPEG, RAW], "name:IMG_0001 -edited": [JPEG, RAW]}
    for query, names in expected.items():
        assert sorted(library.searcher.all_hits(query)) == sorted(ids[name] for name in names), query


def test_what_is_not_wanted_does_not_come_back_as_another_version(library, ids):
    library.people.set("Anna Berg", [ids[JPEG]], True)
    library.corrections.set("private", [ids[EDIT]], True)
    others = [name for name in LEADERS if name != EDIT]
    for query in "without Anna", "-person:anna", "-tag:private", "-private", "NOT (tag:private person:anna)":
        assert found(library, query, sort="newest") == others, query
        assert not {ids[name] for name in SHOT} & set(library.searcher.all_hits(query))
    assert found(library, "type:raw -tag:private") == []
    library.corrections.set("0003", [ids[JPEG]], True)  # another photo has this word in its name
    assert found(library, "-0003", sort="newest") == [SHARPEST, ALONE[0]]
    for query in "-type:raw", "-dng", "-name:dng", "-tag:goal", "NOT -tag:private OR stack:none OR name:dsc":
        assert found(library, query, sort="newest") == LEADERS, query


def test_a_hidden_file_is_in_no_stack(library, ids):
    library.corrections.hide_photos([ids[SHARPEST], ids[RAW], ids[EDIT]])
    (leader,) = library.search("name:dsc").hits
    assert {leader.photo.id, *leader.photo.stack} == {ids[name] for name in BURST if name != SHARPEST}
    assert (library.photos.get(ids[JPEG]).stack, library.stack_files(ids[JPEG])) == ((), [])
    assert JPEG in found(library, "stack:none")
    assert found(library, f"stack:{ids[SHARPEST]}") == []


def test_an_edit_has_its_originals_date_and_moves_with_it(library, ids):
    edit = library.photos.get(ids[EDIT])
    assert (edit.taken, edit.inferred) == (SHOT_AT.isoformat(), ("taken",))
    library.details.edit(library.searcher.all_hits("name:dng"), typed_edit(taken="-1y"))
    library.index([], SIFT)
    assert found(library, "taken:2020") == [EDIT]


def test_a_new_version_follows_its_shot_out_of_a_burst_or_out_of_sight(library, ids, photos):
    library.stacks.split(ids[SHARPEST])
    library.corrections.hide_photos([ids[ALONE[0]]])
    shoot(photos / "DSC_0102-Edit.jpg", frame(scene("kite"), 2).convert("L"), camera=None)
    shoot(photos / "IMG_E0002.jpg", edited(scene("fence")), 1)
    report = library.index([], SIFT)
    assert found(library, "name:0102") == ["DSC_0102-Edit.jpg"]
    assert library.search("name:dsc").total == len(BURST)
    assert found(library, "name:IMG_E0002") == []
    assert [(each.path[-13:], each.reason) for each in report.notes] == [("IMG_E0002.jpg", HIDDEN_TOO)]


def test_a_hidden_shots_new_edit_is_hidden_though_its_job_was_cut_off(library, ids, photos, monkeypatch):
    library.corrections.hide_photos([ids[ALONE[1]]])
    edit = shoot(photos / "IMG_0003-edited.jpg", edited(scene("ball", 3)), camera=None)

    def cut_off(*_):
        raise SightwordsError("The job was cut off.")

    with monkeypatch.context() as patch, pytest.raises(SightwordsError, match="cut off"):
        patch.setattr(Stacking, "_save", cut_off)
        library.index([], SIFT)
    assert not library.photos.find(edit).hidden
    library.index([], SIFT)
    assert library.photos.find(edit).hidden


def test_a_scan_looks_only_at_the_neighbours_of_what_changed(library, ids, photos, monkeypatch):
    library.index([], SIFT)
    looked_at, thumbnail = set(), Pictures.thumbnail
    monkeypatch.setattr(
        Pictures, "thumbnail", lambda self, each: looked_at.add(each) or thumbnail(self, each)
    )
    library.corrections.set("kite", [ids[SHARPEST]], True)
    library.index([], SIFT)
    assert looked_at == set()
    (photos / SHARPEST).unlink()
    library.index([], SIFT)
    assert looked_at == {ids[name] for name in BURST if name != SHARPEST}
    assert [len(hit.photo.stack) for hit in library.search("name:dsc").hits] == [3]
    for name in (JPEG, RAW):
        (photos / name).unlink()
    library.index([], SIFT)
    assert found(library, "taken:none stack:none") == [EDIT]


def test_a_stack_outlasts_a_run_that_cannot_see_its_pictures(library, photos, monkeypatch):
    def away(self, photo_id):
        raise SightwordsError("The drive is away.")

    shoot(photos / "DSC_0105.jpg", frame(scene("kite"), 5, blur=2), 300 * 86400 + 2)
    with monkeypatch.context() as patch:
        patch.setattr(Pictures, "thumbnail", away)
        library.index([], SIFT)
    assert sorted(found(library, "name:dsc")) == [SHARPEST, "DSC_0105.jpg"]
    library.index([], SIFT)
    assert found(library, "name:dsc") == [SHARPEST]


@pytest.mark.parametrize("choice", ['"file"', '{"apart": "yes"}', '{"leads": 1.5}', '{"leader": true}'])
def test_an_import_refuses_a_choice_that_it_cannot_read(empty_library, tmp_path, choice):
    (tmp_path / "in.jsonl").write_text(f'{{"type": "photo", "paths": ["a.jpg"], "stack": {choice}}}\n')
    with pytest.raises(SightwordsError, match=r'line 1.*"(stack|leads)"'):
        empty_library.exchange.import_file(tmp_path / "in.jsonl")


def test_a_long_series_waits_for_the_end_of_the_pass(library, monkeypatch):
    monkeypatch.setattr("indexer.jobs.stacking.SMALL_CIRCLE", 3)
    (file,) = library.files.of(ids_by_name(library)[SHARPEST])
    library.files.link(file.location, file.photo_id, file.stamp, replace(file.metadata, camera="Other Two"))
    stacking = Stacking(library.catalog, library.pictures.thumbnail, IndexReport())
    stacking.catch_up(quickly=True)
    assert library.search("name:dsc").total == 1
    stacking.catch_up()
    assert library.search("name:dsc").total == 2
