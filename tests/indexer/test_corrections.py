import pytest

from annotate.errors import NotFoundError, SightwordsError
from indexer.library import Library


def ids(library, query):
    return sorted(hit.photo.id for hit in library.search(query).hits)


def test_a_rejection_shows_at_once_in_another_process_and_can_be_undone(library):
    other = Library(library.path)
    first, *rest = ids(other, "holiday")
    with library.jobs.exclusive():
        token = library.corrections.set("Holidays", [first], False)
        assert ids(other, "holiday") == rest
    assert library.photos.get(first).rejected == ("Holidays",)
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
    library.corrections.rename("holiday", "Urlaub")
    assert (ids(library, "holiday"), ids(library, "urlaub")) == ([], holiday)
    token = library.corrections.rename("urlaub", "trip")
    assert ids(library, "tag:trip") == sorted([extra, *holiday])
    library.corrections.undo(token)
    assert (ids(library, "tag:trip"), ids(library, "urlaub")) == ([extra], holiday)
    library.corrections.set("Urlaub", holiday[:1], False)
    library.corrections.rename("Urlaub", "holiday")
    assert ids(library, "holiday") == holiday[1:]
    assert list(library.corrections.about("holiday")) == holiday[:1]


def test_hidden_tags_and_photos_leave_results_and_come_back(library):
    holiday = ids(library, "holiday")
    library.corrections.hide_tag("holiday")
    assert ids(library, "holiday") == []
    assert "holiday" not in [tag.name for tag in library.photos.get(holiday[0]).tags]
    library.corrections.hide_tag("holiday", False)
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


def test_renaming_to_a_name_that_was_itself_renamed_follows_it(library):
    library.corrections.set("Rex", [1], True)
    library.corrections.set("Fido", [2], True)
    library.corrections.rename("Rex", "King")
    library.corrections.rename("Fido", "Rex")
    (tag,) = (tag for tag in library.photos.get(2).tags if tag.source == "user")
    assert (tag.name, ids(library, "king")) == ("King", [1, 2])
    library.corrections.set(tag.name, [2], False)
    assert ids(library, "king") == [1]


def test_a_rename_does_not_bring_a_hidden_tag_into_view(library):
    library.corrections.hide_tag("holiday")
    with pytest.raises(SightwordsError, match="is hidden"):
        library.corrections.rename("holiday", "trip")


def test_a_tag_is_found_though_another_spelling_of_it_was_rejected(library):
    for rejected, confirmed in [("airplane", "aeroplane"), ("dogs", "dog")]:
        library.corrections.set(rejected, [1], False)
        library.corrections.set(confirmed, [1], True)
        assert ids(library, confirmed) == ids(library, f"tag:{confirmed}") == [1]
    assert ids(library, "airplane") == []


def test_rejecting_the_plural_takes_back_the_singular(library):
    library.corrections.set("dog", [1], True)
    library.corrections.set("dogs", [1], False)
    assert "dog" not in [tag.name for tag in library.photos.get(1).tags]
    assert ids(library, "dog") == []


def test_a_rejected_tag_does_not_veto_longer_words_of_a_prefix(library):
    library.corrections.set("sunset", [1], True)
    library.corrections.set("sun", [1], False)
    assert ids(library, "sun*") == ids(library, "tag:sun*") == [1]
