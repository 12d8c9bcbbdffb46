import pytest

from annotate.codebook import read_codebooks
from annotate.errors import SightwordsError
from indexer.training.codebooks import train_codebooks
from tests.painting import THINGS, save_photo


def test_one_file_holds_each_kind_and_a_broken_photo_is_reported(tmp_path):
    for thing in THINGS:
        save_photo(tmp_path / thing / "photo.jpg", thing)
    (tmp_path / "broken.jpg").write_bytes(b"no picture")
    learned = train_codebooks(tmp_path, ["sift", "full", "sift"])
    assert sorted(read_codebooks(learned.data)) == ["full", "sift"]
    assert learned.photos == 3 and list(learned.failed) == [tmp_path / "broken.jpg"]


def test_a_folder_without_a_readable_photo_is_refused(tmp_path):
    with pytest.raises(SightwordsError, match="not a folder"):
        train_codebooks(tmp_path / "nowhere")
    with pytest.raises(SightwordsError, match="has no photos"):
        train_codebooks(tmp_path)
    (tmp_path / "broken.jpg").write_bytes(b"no picture")
    with pytest.raises(SightwordsError, match=r"can be read\. broken\.jpg"):
        train_codebooks(tmp_path, ["sift"])
