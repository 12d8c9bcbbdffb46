import io
import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.ExifTags import Base

from annotate.errors import SightwordsError
from indexer.files import decoding
from indexer.files.decoding import decode
from indexer.files.formats import MAX_FILE_BYTES
from indexer.files.metadata.gathering import read_metadata
from indexer.files.thumbnails import PREVIEW_QUALITY, PREVIEW_SIDE, encode_jpeg, encode_thumbnail
from indexer.metadata import Metadata
from tests.photo_files import CORNERS, FORMATS, corners_of, dng, exif_block, png_chunk, quarters, saved

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")

STORED_AS = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def assert_quarters(decoded, size=(96, 64), tolerance=12):
    assert (decoded.width, decoded.height) == size
    assert decoded.pixels.dtype == np.uint8
    assert (decoded.pixels.shape[1] > decoded.pixels.shape[0]) == (size[0] > size[1])
    assert np.abs(corners_of(decoded.pixels) - CORNERS).max() <= tolerance


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


@pytest.fixture(params=["whole", "streamed"])
def either_path(request, monkeypatch):
    """Huge files go through libvips, which must give the same picture."""
    if request.param == "streamed":
        monkeypatch.setattr(decoding, "STREAM_FROM_PIXELS", 0)


@pytest.mark.parametrize("format", FORMATS)
def test_content_decides_the_format(format, tmp_path):
    path = tmp_path / "photo.HEIC"
    path.write_bytes(saved(quarters(), format))
    decoded = decode(path)
    assert (decoded.format, decoded.notes) == (format, ())
    assert_quarters(decoded)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_orientation_comes_out_upright(format, orientation, either_path):
    stored = Image.fromarray(STORED_AS[orientation](np.asarray(quarters())))
    assert_quarters(decode(saved(stored, format, exif=exif_block({Base.Orientation: orientation}))))


@pytest.mark.parametrize(
    "exif", [exif_block({Base.Orientation: 0}), b"Exif\0\0MM\0*\xff\xff\xff\xff", b"Exif\0\0x"]
)
def test_a_bad_orientation_or_exif_block_is_ignored(exif):
    assert_quarters(decode(saved(quarters(), exif=exif)))


def test_kinds_of_jpeg():
    assert_quarters(decode(saved(quarters(), progressive=True)))
    assert_quarters(decode(saved(quarters().convert("CMYK"))))
    assert_quarters(decode(saved(quarters(), "MPO", save_all=True, append_images=[noise(96, 64)])))
    motion_photo = decode(saved(quarters()) + b"\0\0\0\x18ftypmp42" + bytes(5000))
    assert_quarters(motion_photo)
    assert motion_photo.notes == ()


def test_ycck_jpeg():
    # Adobe's transform 2 holds the inks as YCbCr, beside an inverted black. Pillow inverts all that it saves.
    inks = Image.fromarray(255 - np.asarray(quarters())).convert("YCbCr")
    planes = [plane.point(lambda value: 255 - value) for plane in inks.split()]
    data = bytearray(saved(Image.merge("CMYK", [*planes, Image.new("L", inks.size)]), quality=95))
    data[data.index(b"Adobe") + 11] = 2
    assert_quarters(decode(bytes(data)))


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF"])
def test_an_animation_gives_its_first_frame(format, either_path):
    frames = [Image.new("RGB", (96, 64), "black")]
    assert_quarters(decode(saved(quarters(), format, save_all=True, append_images=frames)))


def test_further_tiff_pages_are_counted(either_path):
    decoded = decode(saved(quarters(), "TIFF", save_all=True, append_images=[noise(20, 30)] * 2))
    assert_quarters(decoded)
    assert decoded.notes == ("Only the first page is indexed; 2 more are not.",)


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled(format, either_path):
    levels = np.repeat(np.array([[0, 257 * 100, 65535]], np.uint16), 4, axis=0)
    assert decode(saved(Image.fromarray(levels), format)).pixels[0, :, 1].tolist() == [0, 100, 255]


def test_a_damaged_png_comment_costs_nothing_else():
    png = saved(quarters(), "PNG")
    chunks = png_chunk(b"zTXt", b"Comment\0\1junk") + png_chunk(b"tEXt", b"Title\0Kept")
    damaged = png[:33] + chunks + png[33:]
    assert_quarters(decode(damaged))
    assert read_metadata(damaged).title == "Kept"


def test_a_tiff_of_linear_floats():
    import pyvips

    linear = pyvips.Image.new_from_array(np.asarray(quarters()), interpretation="srgb").colourspace("scrgb")
    assert_quarters(decode(linear.tiffsave_buffer()))


def test_floats_are_scaled():
    levels = Image.fromarray(np.array([[0, 0.4, 1, np.nan]], np.float32))
    assert decode(saved(levels, "TIFF")).pixels[0, :, 0].tolist() == [0, 102, 255, 0]


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        ("RGBA", "PNG", {}),
        ("LA", "PNG", {}),
        ("RGBA", "WEBP", {}),
        ("RGBA", "TIFF", {}),
        ("RGBA", "AVIF", {}),
        ("P", "GIF", {"transparency": 0}),
        ("P", "PNG", {"transparency": 0}),
        ("L", "PNG", {"transparency": 0}),
        ("I;16", "PNG", {"transparency": 0}),
        ("RGB", "PNG", {"transparency": (0, 0, 0)}),
    ],
)
def test_transparency_lies_on_white(mode, format, options, either_path):
    assert decode(saved(Image.new(mode, (40, 30)), format, **options), side=8).pixels.min() == 255


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_a_colour_profile_is_applied(format, either_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "BGR ".encode("utf-16-be"))
    stored = Image.fromarray(np.asarray(quarters())[..., ::-1])
    assert_quarters(decode(saved(stored, format, icc_profile=swapped)))
    assert_quarters(decode(saved(quarters(), format, icc_profile=b"damaged" * 30)))


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_without_its_end_is_read_with_a_note(progressive):
    whole = saved(noise(96, 64), progressive=progressive)
    for cut in (whole[:-2], whole[:-200]):
        decoded = decode(cut)
        assert "lacks its end" in decoded.notes[0]
        assert np.array_equal(decoded.pixels[:16], decode(whole).pixels[:16])


def test_threads_do_not_share_their_tolerance(either_path):
    files = [saved(noise(96, 64))[:-200], saved(noise(96, 64), "PNG")[:-2000]] * 20

    def is_read(data):
        try:
            return bool(decode(data).notes)
        except SightwordsError:
            return None

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(is_read, files)) == [True, None] * 20


@pytest.mark.parametrize(
    ("format", "size", "shape"),
    [
        ("JPEG", (4000, 3000), (375, 500)),
        ("JPEG", (1400, 700), (256, 512)),
        ("JPEG", (800, 37_000), (512, 11)),
        ("PNG", (800, 37_000), (512, 11)),
        ("BMP", (3001, 2000), (341, 512)),
        ("GIF", (3000, 2001), (342, 512)),
        ("PNG", (3000, 2), (1, 512)),
    ],
)
def test_large_photos_are_reduced(format, size, shape):
    image = Image.fromarray(CORNERS).quantize().resize(size)
    decoded = decode(saved(image.convert("RGB") if format in ("JPEG", "BMP") else image, format))
    assert decoded.pixels.shape == (*shape, 3)
    assert (decoded.width, decoded.height) == size
    if min(shape) > 1:
        assert_quarters(decoded, size)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("name", ["huge.jpg", "huge.png[compression=1]", "huge.tif[compression=packbits]"])
def test_200_megapixels_fit_in_less_memory_than_their_pixels(name, tmp_path):
    import pyvips

    pyvips.Image.black(16_320, 12_240).write_to_file(f"{tmp_path}/{name}")
    script = (
        "import sys, pathlib; import indexer.files.metadata.gathering as metadata;"
        "from indexer.files import decoding; path = pathlib.Path(sys.argv[1]);"
        "metadata.read_metadata(path); print(decoding.decode(path).pixels.shape[1],"
        "open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    output = subprocess.check_output([sys.executable, "-c", script, next(tmp_path.iterdir())])
    side, peak_kib = map(int, output.split())
    assert side == 512
    assert peak_kib < 180_000


@pytest.mark.parametrize("orientation", [1, 6])
def test_raw_is_developed_and_not_taken_for_its_thumbnail(orientation):
    decoded = decode(dng(orientation=orientation))
    assert (decoded.format, max(decoded.pixels.shape)) == ("RAW", 320)
    assert (decoded.width, decoded.height) == ((640, 480) if orientation == 1 else (480, 640))
    strongest = corners_of(STORED_AS[orientation](decoded.pixels)).argmax(axis=2)
    assert strongest.ravel()[:3].tolist() == [0, 1, 2]
    assert read_metadata(dng()) == Metadata(
        "2021-05-06T07:08:09", "Acme One", taken_source="exif", taken_precision="second", raw=True
    )


def test_raw_uses_a_preview_that_is_large_enough():
    decoded = decode(dng(preview=Image.new("RGB", (480, 360), (10, 120, 200))))
    assert (decoded.width, decoded.pixels[0, 0].tolist()) == (640, [10, 120, 200])


@pytest.mark.parametrize(("module", "extra"), [("pillow_heif", "heic"), ("rawpy", "raw")])
def test_a_missing_extra_is_named(module, extra, monkeypatch):
    data = dng() if extra == "raw" else saved(quarters(), "HEIF")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SightwordsError, match=rf"sightwords\[{extra}\]"):
        decode(data)


def png_header(width, height, interlaced=False):
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + png_chunk(b"IDAT", b"")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a JPEG"),
        (saved(quarters(), "PPM"), "not a JPEG"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "video"),
        (saved(quarters())[:100], "damaged"),
        (png_header(30_000, 30_000), "limit of 500 megapixels"),
        (png_header(2**30, 2**30), "limit of 500 megapixels"),
        (png_header(20_000, 20_000, interlaced=True), "limit of 250 megapixels"),
        (png_header(100_000_000, 1), "limit of 200,000 pixels"),
    ],
    ids=range(10),
)
def test_what_cannot_be_read_is_refused_with_the_reason(data, reason):
    with pytest.raises(SightwordsError, match=reason):
        decode(data)


@pytest.mark.skipif(os.name == "nt", reason="needs named pipes and sparse files")
def test_paths_that_cannot_be_read(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    (tmp_path / "vast.jpg").touch()
    os.truncate(tmp_path / "vast.jpg", MAX_FILE_BYTES + 1)
    for name, reason in [
        ("pipe", "not a regular file"),
        ("vast", "limit of 2 GiB"),
        ("gone", "No such file"),
    ]:
        with pytest.raises(SightwordsError, match=reason):
            decode(tmp_path / f"{name}.jpg")


@pytest.mark.parametrize("format", [*FORMATS, "RAW"])
def test_damaged_files_give_pixels_or_a_reason(format, either_path):
    exif = exif_block(
        {Base.Orientation: 6, Base.Make: "Acme"}, {Base.DateTimeOriginal: "2020:01:02 03:04:05"}
    )
    whole = dng(64, 48) if format == "RAW" else saved(noise(48, 32), format, exif=exif)
    random, reasons = np.random.default_rng(1), set()
    for _ in range(40):
        data = np.frombuffer(whole, np.uint8).copy()
        # Headers lie at either end, and are where damage does most.
        places = random.integers(-300, 300, random.integers(1, 6)) % len(data)
        data[places] = random.integers(0, 256, len(places))
        damaged = data[: random.integers(len(data)) if random.random() < 0.3 else None].tobytes()
        assert Metadata.from_json(read_metadata(damaged).to_json()) == read_metadata(damaged)
        try:
            pixels = decode(damaged).pixels
            assert (pixels.ndim, pixels.shape[2], pixels.dtype) == (3, 3, np.uint8)
            assert 0 < min(pixels.shape[:2]) <= max(pixels.shape[:2]) <= 512
        except SightwordsError as error:
            reasons.add(str(error))
    assert reasons


def test_thumbnails_and_previews_carry_no_metadata(tmp_path):
    path = tmp_path / "photo.jpg"
    path.write_bytes(saved(quarters(2400, 1200), exif=exif_block({Base.Artist: "Me"}), comment="private"))
    for data, size in [
        (encode_thumbnail(decode(path).pixels), (512, 256)),
        (encode_jpeg(decode(path, PREVIEW_SIDE).pixels, PREVIEW_QUALITY), (2048, 1024)),
    ]:
        image = Image.open(io.BytesIO(data))
        assert image.size == size
        assert [marker for marker, _ in image.applist] == ["APP0"]


@pytest.mark.parametrize("odd", [1.05, np.nan, np.inf])
def test_one_odd_pixel_does_not_blacken_a_picture_of_floats(odd):
    values = np.full((40, 60), 0.5, np.float32)
    values[0, 0] = odd
    assert (decode(saved(Image.fromarray(values), "TIFF")).pixels[1:] == 128).all()
