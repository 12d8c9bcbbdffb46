"""Libraries of painted photos. Indexing is done once; a test that changes a library gets its own copy."""

import shutil

import pytest

from annotate.codebook import Codebook, shipped_codebook, write_codebooks
from indexer.library import Library
from indexer.records import IndexOptions
from tests.painting import THINGS, save_photo

SIFT = IndexOptions(features="sift", jobs=1)


@pytest.fixture(scope="session", autouse=True)
def _own_description_cache(tmp_path_factory):
    path = tmp_path_factory.mktemp("cache") / "descriptions.sqlite"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("indexer.training.description_cache.cache_path", lambda: path)
        yield


@pytest.fixture(scope="session")
def indexed(tmp_path_factory):
    """Read-only. `photos/<thing>s/<thing>-<0..5>.jpg` and its `sift` library, `library/`.

    Seed n was taken in June of 2015 + n, but seed 5 is undated. Seed 0 has a camera and two keywords.
    """
    home = tmp_path_factory.mktemp("indexed")
    for number, thing in enumerate(THINGS):
        for seed in range(6):
            save_photo(
                home / "photos" / f"{thing}s" / f"{thing}-{seed}.jpg",
                thing,
                seed,
                taken=f"{2015 + seed}:06:{10 + number} 12:00:00" if seed < 5 else None,
                camera="Pinhole One" if seed == 0 else None,
                keywords=("holiday", "New York") if seed == 0 else (),
                mtime=1_000_000_000 + 10 * seed + number,
            )
    library = Library(home / "library")
    library.index([home / "photos"], SIFT)
    library.close()
    return home


@pytest.fixture
def photos(indexed, tmp_path):
    """This test's own copy of the photos, which `library` points at."""
    return shutil.copytree(indexed / "photos", tmp_path / "photos")


@pytest.fixture
def library(indexed, photos, tmp_path):
    library = Library(shutil.copytree(indexed / "library", tmp_path / "library"))
    library.relocate_folder(indexed / "photos", photos)
    yield library
    library.close()


@pytest.fixture
def empty_library(tmp_path):
    library = Library(tmp_path / "empty-library")
    yield library
    library.close()


@pytest.fixture
def own_codebook(tmp_path):
    """A file of other words for `sift`."""
    shipped = shipped_codebook("sift")
    own = Codebook("sift", {**shipped.arrays, "centroids": shipped.arrays["centroids"] * 0.5})
    (tmp_path / "own.npz").write_bytes(write_codebooks([own]))
    return tmp_path / "own.npz"
