"""FFmpeg's reading of a HEIC, against libheif's."""

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms
from PIL.ExifTags import Base

from indexer.files import heic
from indexer.files.decoding import CUT_SHORT, decode
from tests.photo_files import exif_block, saved

LOSSY = {"quality": 80, "enc_params": {"preset": "ultrafast"}}


def picture(size=(328, 200), mode="RGB"):
    """Smooth, colourful, and different in every tile."""
    seeds = np.random.default_rng(0).integers(0, 256, (5, 7, len(mode)), np.uint8)
    return Image.fromarray(seeds).resize(size, Image.Resampling.BICUBIC)


@pytest.fixture
def by_ffmpeg(monkeypatch):
    """Decodes both ways, checks that they agree, and says whether FFmpeg was used."""

    def compare(data):
        results, real = [], heic.decode_tiles
        monkeypatch.setattr(heic, "decode_tiles", lambda *given: None)
        expected = decode(data, 96)
        monkeypatch.setattr(heic, "decode_tiles", lambda *given: results.append(real(*given)) or results[-1])
        found = decode(data, 96)
        assert (found.width, found.height, found.notes) == (expected.width, expected.height, ())
        assert found.pixels.shape == expected.pixels.shape
        assert np.abs(found.pixels.astype(int) - expected.pixels).mean() < 1.5
        return any(each is not None for each in results)

    return compare


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turns_and_mirrors(by_ffmpeg, orientation):
    exif = exif_block({Base.Orientation: orientation})
    assert by_ffmpeg(saved(picture(), "HEIF", tile_size=128, exif=exif, **LOSSY))


@pytest.mark.parametrize(
    "options",
    [
        {"matrix_coefficients": 1},
        {"matrix_coefficients": 6, "full_range_flag": 0},
        {"matrix_coefficients": 9, "color_primaries": 9, "transfer_characteristics": 18},
        {"color_primaries": 12},
        {"chroma": 444},
        {"save_nclx_profile": False},
        {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()},
    ],
    ids=lambda options: next(iter(options)),
)
@pytest.mark.parametrize("tile_size", [0, 128])
def test_colour_codings(by_ffmpeg, options, tile_size):
    assert by_ffmpeg(saved(picture(), "HEIF", tile_size=tile_size, **options, **LOSSY))


def test_ten_bits(by_ffmpeg, tmp_path):
    deep = (np.asarray(picture()).astype("<u2") * 257).tobytes()
    pillow_heif.from_bytes("RGB;16", (328, 200), deep).save(tmp_path / "deep.heic", **LOSSY)
    assert by_ffmpeg(tmp_path / "deep.heic")


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (picture(mode="RGBA"), {}),
        (picture((327, 201)), {}),
        (picture(), {"matrix_coefficients": 0, "chroma": 444}),
        (picture(), {"thumbnails": [128]}),
    ],
    ids=["transparent", "cropped", "stored as RGB", "with a preview that will do"],
)
def test_the_unusual_is_left_to_libheif(by_ffmpeg, image, options):
    assert not by_ffmpeg(saved(image, "HEIF", **options, **LOSSY))


@pytest.mark.parametrize("side", [96, 512])
def test_a_file_that_lacks_its_last_tiles_gets_a_note(side):
    data = saved(picture(), "HEIF", tile_size=128, **LOSSY)
    assert decode(data[: len(data) * 3 // 4], side).notes == (CUT_SHORT,)
