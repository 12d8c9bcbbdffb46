"""Libraries of painted photos. Indexing is done once; a test that changes a library gets its own copy."""

import shutil

import pytest

from annotate.codebook import Codebook, shipped_codebook, write_codebooks
from indexer.library import Library
from indexer.records import IndexOptions
from tests.filming import MOTION_XMP, film, jpeg_of, save_live_photo, save_video, shot
from tests.painting import THINGS, save_photo
from tests.shooting import save_stacks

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


@pytest.fixture(scope="session")
def indexed_stacks(tmp_path_factory):
    """Read-only, as `indexed`, which a file of tests can replace with it. See `save_stacks`."""
    home = tmp_path_factory.mktemp("stacks")
    save_stacks(home / "photos")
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


@pytest.fixture(scope="session")
def filmed(tmp_path_factory):
    """Read-only. `videos/` and its `sift` library, `library/`.

    `film.mp4`, which has a position, is `filming.film`. Only the first of these plays in a browser as it is.
    """
    home = tmp_path_factory.mktemp("filmed")
    folder = home / "videos"
    save_video(folder / "film.mp4", film(), sound="aac", tags={"location": "+35.6586+139.7454/"})
    save_video(folder / "old.avi", shot("fence", 30, 2), codec="mjpeg", sound="pcm_s16le")
    save_video(folder / "camcorder.mts", shot("ball", 31, 2), sound="ac3")
    save_live_photo(folder)
    clip = save_video(home / "clip.mp4", frames := shot("ball", 32)).read_bytes()
    (folder / "motion.jpg").write_bytes(jpeg_of(frames[0], xmp=MOTION_XMP) + clip)
    library = Library(home / "library")
    library.index([folder], SIFT)
    library.close()
    return home


@pytest.fixture
def videos(filmed, tmp_path):
    """This test's own copy of the videos, which `video_library` points at."""
    return shutil.copytree(filmed / "videos", tmp_path / "videos")


@pytest.fixture
def video_library(filmed, videos, tmp_path):
    library = Library(shutil.copytree(filmed / "library", tmp_path / "video-library"))
    library.relocate_folder(filmed / "videos", videos)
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
