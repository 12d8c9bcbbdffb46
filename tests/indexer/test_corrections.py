import pytest

from annotate.errors import NotFoundError, SightwordsError
from indexer.catalog.undo import UNDO_STEPS
from indexer.library import Library
from tests.conftest import SIFT


def ids(library, query):
    return sorted(hit.photo.id for hit in library.search(query).hits)


def test_a_rejection_shows_at_once_in_another_process_and_can_be_undone(library):
    other = Library(library.path)
    first, *rest = ids(other, "holiday")
    with library.jobs.exclusive():
        token = library.corrections.set("Holiday", [first], False)
        assert ids(other, "holiday") == rest
    assert library.photos.get(first).rejected == ("Holiday",)
    library.corrections.undo(token)
    assert ids(other, "holiday") == [first, *rest]
    with pytest.raises(NotFoundError, match="undone already"):
        library.corrections.undo(token)


def test_rejecting_a_parent_overrules_its_children(library):
    library.corrections.set("dog", [1, 2], True)
    library.corrections.set("animal", [1], False)
    assert ids(library, "animal") == [2]
    assert ids(library, "dog") == [1, 2]


def test_marked_regions_give_a_box_and_survive_a_second_confirmation(library):
    library.corrections.set("thing", [1], True, regions=[0])
    token = library.corrections.set("thing", [1], None)
    assert library.corrections.about("thing") == {}
    library.corrections.undo(token)
    library.corrections.set("Thing", [1], True)
    tag = library.photos.get(1).tags[0]
    assert (tag.name, tag.source, tag.regions) == ("Thing", "user", (0,))
    assert 0 < tag.box[2] * tag.box[3] < 1
    with pytest.raises(SightwordsError, match="no region 99"):
        library.corrections.set("thing", [1], True, regions=[99])


def test_renames_chain_merge_and_undo(library):
    holiday = ids(library, "holiday")
    extra = min(set(range(1, 19)) - set(holiday))
    library.corrections.set("trip", [extra], True)
    library.tag_naming.rename("holiday", "Urlaub")
    assert (ids(library, "holiday"), ids(library, "urlaub")) == ([], holiday)
    token = library.tag_naming.rename("urlaub", "trip").token
    assert ids(library, "tag:trip") == sorted([extra, *holiday])
    library.corrections.undo(token)
    assert (ids(library, "tag:trip"), ids(library, "urlaub")) == ([extra], holiday)
    library.corrections.set("Urlaub", holiday[:1], False)
    library.tag_naming.rename("Urlaub", "holiday")
    assert ids(library, "holiday") == holiday[1:]
    assert list(library.corrections.about("holiday")) == holiday[:1]


def test_hidden_tags_and_photos_leave_results_and_come_back(library):
    holiday = ids(library, "holiday")
    library.tag_naming.hide("holiday")
    assert ids(library, "holiday") == []
    assert "holiday" not in [tag.name for tag in library.photos.get(holiday[0]).tags]
    library.tag_naming.hide("holiday", False)
    token = library.corrections.hide_photos(holiday[:1])
    assert ids(library, "holiday") == holiday[1:]
    assert library.photos.hidden_ids() == holiday[:1]
    library.corrections.undo(token)
    assert ids(library, "holiday") == holiday


@pytest.mark.parametrize("name", ["", " ?! ", "x" * 201, "a\x1b[2J", "caf\udce9"])
def test_a_bad_name_is_refused(library, name):
    with pytest.raises(SightwordsError, match="name"):
        library.corrections.set(name, [1], True)


def test_one_unknown_photo_changes_nothing(library):
    with pytest.raises(NotFoundError, match="999"):
        library.corrections.set("dog", [1, 999], True)
    assert ids(library, "dog") == []


def names(library, photo_id):
    return [tag.name for tag in library.photos.get(photo_id).tags if tag.source == "user"]


def test_a_name_that_a_rename_set_free_belongs_to_whoever_takes_it(library):
    library.corrections.set("poster", [1], True)
    library.corrections.set("toy", [2], True)
    first = library.tag_naming.rename("poster", "DVD cover")
    assert not library.tag_naming.rename("toy", "poster").merged
    library.corrections.set("poster", [3], True)
    assert [names(library, each) for each in (1, 2, 3)] == [["DVD cover"], ["poster"], ["poster"]]
    assert (ids(library, "tag:poster"), ids(library, 'tag:"dvd cover"')) == ([2, 3], [1])
    with pytest.raises(SightwordsError, match="later change"):
        library.corrections.undo(first.token)
    with pytest.raises(SightwordsError, match="Another tag"):
        library.tag_naming.restore("poster")


def test_an_old_name_can_be_given_by_hand_again(library, empty_library, photos, tmp_path):
    library.corrections.set("Rex", [1], True)
    library.tag_naming.rename("Rex", "King")
    library.corrections.set("Rex", [2], True)
    empty_library.index([photos], SIFT)
    empty_library.exchange.import_file(library.exchange.export(tmp_path / "tags.jsonl").path)
    for each in (library, empty_library):
        assert (names(each, 1), names(each, 2), ids(each, "rex")) == (["King"], ["Rex"], [2])


def test_a_merge_is_announced_and_can_be_taken_back_at_any_time(library):
    for name, photo_ids in (("pup", [1, 4]), ("hound", [2]), ("Rex", [3])):
        library.corrections.set(name, photo_ids, True)
    assert library.tag_naming.rename("pup", "hound").merged
    library.corrections.set("hound", [1], True)
    library.corrections.set("hound", [4], False)
    library.tag_naming.rename("hound", "Rex")
    for _ in range(UNDO_STEPS):
        library.corrections.hide_photos([9], False)
    library.tag_naming.restore("hound")
    assert (ids(library, "tag:hound"), ids(library, "tag:rex")) == ([1, 2], [3])
    library.tag_naming.restore("pup")
    assert (ids(library, "tag:pup"), ids(library, "tag:hound")) == ([1], [2])


def test_restoring_a_name_that_two_tags_had_in_turn_does_not_merge_them(library):
    library.corrections.set("flyer", [1], True)
    library.corrections.set("gadget", [2], True)
    for name, new_name in (("flyer", "leaflet"), ("gadget", "flyer"), ("flyer", "leaflet")):
        library.tag_naming.rename(name, new_name)
    library.tag_naming.restore("flyer")
    assert (ids(library, "tag:leaflet"), ids(library, "tag:flyer")) == ([1], [2])
    assert library.corrections.edits().renamed == {"flyer (earlier)": "leaflet", "gadget": "flyer"}


def test_undoing_an_old_change_leaves_a_newer_one(library):
    old = library.corrections.set("zorp", [1, 2], True)
    new = library.corrections.set("zorp", [2], False)
    assert library.corrections.undo(old) == 1
    assert {photo: each.confirmed for photo, each in library.corrections.about("zorp").items()} == {2: False}
    library.corrections.undo(new)
    assert library.corrections.about("zorp") == {}

    shown = library.corrections.hide_photos([1], False)
    library.corrections.hide_photos([1])
    with pytest.raises(SightwordsError, match="later change"):
        library.corrections.undo(shown)
    assert library.photos.hidden_ids() == [1]


def test_peoples_names_are_no_plurals(library):
    library.corrections.set("Andrea", [1, 3], True)
    library.corrections.set("Andreas", [2, 3], True)
    library.corrections.set("Andreas Beck", [4], True)
    assert (ids(library, "tag:Andrea"), ids(library, "Andrea"), ids(library, "tag:Andreas")) == (
        [1, 3],
        [1, 3],
        [2, 3],
    )
    library.corrections.set("Andrea", [3], False)
    assert (names(library, 3), ids(library, "Andreas")) == (["Andreas"], [2, 3, 4])


def test_a_plural_finds_a_listed_concept_and_a_word_that_is_no_tag(library):
    library.corrections.set("dog", [1], True)
    library.corrections.set("regatta", [2], True)
    assert (ids(library, "tag:dogs"), ids(library, "regattas"), ids(library, "tag:regattas")) == (
        [1],
        [2],
        [],
    )


def test_a_heading_answers_to_its_new_name_alone_and_not_at_all_when_hidden(library):
    library.corrections.set("dog", [1], True)
    library.tag_naming.rename("animal", "Tier")
    assert (ids(library, "tag:animal"), ids(library, "tag:tier")) == ([], [1])
    library.tag_naming.hide("Tier")
    assert (ids(library, "tag:tier"), ids(library, "tag:dog")) == ([], [1])


def test_a_hidden_tag_cannot_be_given_or_merged_into(library):
    library.tag_naming.hide("holiday")
    for change in (
        lambda: library.corrections.set("Holiday", [1], True),
        lambda: library.tag_naming.rename("New York", "holiday"),
    ):
        with pytest.raises(SightwordsError, match="is hidden"):
            change()


def test_a_rename_does_not_bring_a_hidden_tag_into_view(library):
    library.tag_naming.hide("holiday")
    with pytest.raises(SightwordsError, match="is hidden"):
        library.tag_naming.rename("holiday", "trip")


def test_a_tag_is_found_though_another_spelling_of_it_was_rejected(library):
    for rejected, confirmed in [("airplane", "aeroplane"), ("dogs", "dog")]:
        library.corrections.set(rejected, [1], False)
        library.corrections.set(confirmed, [1], True)
        assert ids(library, confirmed) == ids(library, f"tag:{confirmed}") == [1]
    assert ids(library, "airplane") == []


def test_rejecting_a_plural_leaves_what_a_person_gave_in_the_singular(library):
    library.corrections.set("dog", [1], True)
    library.corrections.set("dogs", [1], False)
    assert (names(library, 1), ids(library, "dog")) == (["dog"], [1])


def test_a_rejected_tag_does_not_veto_longer_words_of_a_prefix(library):
    library.corrections.set("sunset", [1], True)
    library.corrections.set("sun", [1], False)
    assert ids(library, "sun*") == ids(library, "tag:sun*") == [1]


def test_equally_common_tags_are_listed_by_name_whenever_each_was_given(library):
    for name in ("zebra", "Mango", "apple"):
        library.corrections.set(name, [1], True)
        library.sync_indexes()
    listed = library.search("tag:zebra", facets=True).facets["tag"]
    given = [each.value for each in listed if each.value in ("zebra", "Mango", "apple")]
    assert given == ["apple", "Mango", "zebra"]
