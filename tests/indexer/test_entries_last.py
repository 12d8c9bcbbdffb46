"""Every kind of entry together, on a still and a video, through all that can happen to their files."""

import pytest

from indexer.catalog.saved_searches import SavedSearch
from indexer.library import Library
from indexer.typed_details import typed_edit
from tests.conftest import SIFT

ENTERED = 'tag:premiere person:="Anna Berg" taken:1985-06 place:Oslo caption:opening rating:4'


@pytest.fixture
def indexed(filmed):
    return filmed


def test_entries_outlast_export_removal_a_move_and_a_backup(library, photos, tmp_path):
    for name in "camcorder.mts", "old.avi", "motion.jpg":
        (photos / name).unlink()
    ids = [library.photos.find(photos / name).id for name in ("film.mp4", "IMG_1.jpg")]
    library.corrections.set("premiere", ids, True)
    library.details.edit(ids, typed_edit("1985-06", "Oslo", "The opening", 4))
    for photo_id in ids:
        library.people.set("Anna Berg", [photo_id], True, (0.1, 0.1, 0.2, 0.2))
    library.save_search(SavedSearch("Premiere", ENTERED))
    share = library.shares.add(ids)

    def is_whole(opened):
        found = opened.searcher.all_hits(opened.saved_searches.named("premiere").query)
        return sorted(found) == sorted(ids) and opened.photos.get(ids[1]).live

    report = library.exchange.export_sidecars()
    assert (report.written, report.failed) == (2, [])
    library.remove_folder(photos)
    library.index([photos.rename(tmp_path / "elsewhere")], SIFT)
    assert is_whole(library) and library.check().problems == ()
    assert list(library.shares.photo_ids(share).values()) == ids
    assert library.photos.get(ids[0]).duration == 6
    assert library.faces.jpeg(library.photos.get(ids[0]), (0.1, 0.1, 0.2, 0.2))
    restored = Library(library.exchange.backup(tmp_path / "backup").path)
    assert is_whole(restored) and not restored.shares.photo_ids(share)  # it may have been withdrawn since
    restored.close()

    library.details.edit(ids, typed_edit(reset=("taken", "place")))
    assert library.search("place:Oslo OR taken:1985").total == 0  # its own sidecars do not bring them back
