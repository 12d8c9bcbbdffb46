import os

import pytest

from annotate.codebook import shipped_codebook
from annotate.errors import SightwordsError
from annotate.features.dense.words import DenseWords
from indexer.files.decoding import decode
from indexer.training import description_cache
from indexer.training.describing import describe_photos
from tests.indexer.test_faults import POISON
from tests.painting import save_photo


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(description_cache, "cache_path", lambda: tmp_path / "cache" / "descriptions.sqlite")
    return description_cache.cache_path()


def run(photos, **options):
    """The outcome, and how many pictures had to be computed for it."""
    totals = {"Describing photos": 0}
    described = describe_photos(
        photos,
        shipped_codebook("sift"),
        progress=lambda stage, _, total: totals.update({stage: total}),
        **options,
    )
    return described, totals["Describing photos"]


def test_only_new_content_is_described(tmp_path):
    first, second = save_photo(tmp_path / "a.jpg", "ball"), save_photo(tmp_path / "b.jpg", "kite")
    before, computed = run([first, second])
    assert computed == 2
    moved = first.rename(tmp_path / "moved.jpg")
    after, computed = run([moved, save_photo(second, "fence")])
    assert computed == 1
    assert after.photos[moved].to_bytes() == before.photos[first].to_bytes()
    assert after.photos[second].to_bytes() != before.photos[second].to_bytes()


def test_a_crop_is_described_as_a_photo(tmp_path):
    photo, box = save_photo(tmp_path / "a.jpg"), (0.5, 0.25, 0.25, 0.5)
    (expected,) = DenseWords(shipped_codebook("sift")).describe([decode(photo).pixels[60:180, 160:240]])
    assert run([photo], crops=[(photo, box)])[0].crops[photo, box].to_bytes() == expected.to_bytes()


def test_workers_give_the_same_descriptions_and_report_bad_files(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(POISON)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    crashing = save_photo(tmp_path / "crashes.jpg", "kite")
    photo, broken, missing = save_photo(tmp_path / "a.jpg"), tmp_path / "b.jpg", tmp_path / "c.jpg"
    broken.write_text("not a photo")
    described, _ = run([photo, broken, crashing, missing])
    (expected,) = DenseWords(shipped_codebook("sift")).describe([decode(photo).pixels])
    assert described.photos[photo].vector @ expected.vector > 0.999
    assert set(described.failed) == {broken, crashing, missing}


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(description_cache, "MAX_ENTRIES", 1)
    photos = [save_photo(tmp_path / f"{seed}.jpg", seed=seed) for seed in range(3)]
    assert [run(photos)[1], run(photos)[1]] == [3, 2]


def test_a_damaged_cache_is_named(tmp_path, cache):
    cache.parent.mkdir()
    cache.write_text("not a database " * 100)
    with pytest.raises(SightwordsError, match=r"descriptions\.sqlite.*safe to delete"):
        run([save_photo(tmp_path / "a.jpg")])
