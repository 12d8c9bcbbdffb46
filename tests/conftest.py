"""Libraries of painted photos. Indexing is done once; a test that changes a library gets its own copy.

A file of tests gets other photos in `library` by defining an `indexed` of its own, such as `filmed`.
"""

import shutil
from contextlib import closing

import pytest

from annotate.codebook import Codebook, shipped_codebook, write_codebooks
from indexer.library import Library
from indexer.records import IndexOptions
from tests.filming import MOTION_XMP, film, jpeg_of, save_live_photo, save_video, shot
from tests.painting import THINGS, save_photo
from tests.shooting import save_stacks

SIFT = IndexOptions(features="sift", jobs=1)


def _with_library(home):
    with closing(Library(home / "library")) as library:
        library.index([home / "photos"], SIFT)
    return home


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
    return _with_library(home)


@pytest.fixture(scope="session")
def indexed_stacks(tmp_path_factory):
    """Read-only, as `indexed`, but of the files that `save_stacks` makes."""
    home = tmp_path_factory.mktemp("stacks")
    save_stacks(home / "photos")
    return _with_library(home)


@pytest.fixture
def photos(indexed, tmp_path):
    """This test's own copy of the photos, which `library` points at."""
    return shutil.copytree(indexed / "photos", tmp_path / "photos")


@pytest.fixture
def library(indexed, photos, tmp_path):
    with closing(Library(shutil.copytree(indexed / "library", tmp_path / "library"))) as library:
        library.relocate_folder(indexed / "photos", photos)
        yield library


@pytest.fixture(scope="session")
def filmed(tmp_path_factory):
    """Read-only, as `indexed`, but of videos.

    `film.mp4`, which has a position, is `filming.film`. Only the first of these plays in a browser as it is.
    """
    home = tmp_path_factory.mktemp("filmed")
    folder = home / "photos"
    save_video(folder / "film.mp4", film(), sound="aac", tags={"location": "+35.6586+139.7454/"})
    save_video(folder / "old.avi", shot("fence", 30, 2), codec="mjpeg", sound="pcm_s16le")
    save_video(folder / "camcorder.mts", shot("ball", 31, 2), sound="ac3")
    save_live_photo(folder)
    clip = save_video(home / "clip.mp4", frames := shot("ball", 32)).read_bytes()
    (folder / "motion.jpg").write_bytes(jpeg_of(frames[0], xmp=MOTION_XMP) + clip)
    return _with_library(home)


@pytest.fixture
def empty_library(tmp_path):
    with closing(Library(tmp_path / "empty-library")) as library:
        yield library


@pytest.fixture
def own_codebook(tmp_path):
    """A file of other words for `sift`."""
    shipped = shipped_codebook("sift")
    own = Codebook("sift", {**shipped.arrays, "centroids": shipped.arrays["centroids"] * 0.5})
    (tmp_path / "own.npz").write_bytes(write_codebooks([own]))
    return tmp_path / "own.npz"
