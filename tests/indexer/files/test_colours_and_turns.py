import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageDraw
from PIL.ExifTags import Base

from indexer.files.decoding import decode
from indexer.files.metadata.gathering import read_metadata
from indexer.files.orientation import STEPS
from tests.photo_files import corners_of, dng, exif_block, quarters, saved, with_png_chunk, xmp_packet

COLOURS = np.array([[[200, 60, 50], [60, 170, 80]], [[50, 70, 190], [128, 128, 128]]], np.uint8)
SRGB_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
SRGB_TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
LIGHT = ((COLOURS.repeat(32, 0).repeat(32, 1) / 255 + 0.055) / 1.055) ** 2.4


def pq(light):
    share = (light * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * share) / (1 + 18.6875 * share)) ** 78.84375


def hlg(light):
    shown = light * 203 / 1000
    scene = shown * (shown @ [0.2627, 0.6780, 0.0593])[..., None] ** (1 / 1.2 - 1)
    upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def gamma(light):
    return 1.055 * light ** (1 / 2.4) - 0.055


def eight_bits(signal):
    return Image.fromarray((signal * 255).round().astype(np.uint8))


@pytest.mark.parametrize("format", ["HEIF", "AVIF", "PNG"])
@pytest.mark.parametrize(
    ("primaries", "transfer", "signal"),
    [
        (9, 16, pq(LIGHT @ SRGB_TO_BT2020.T)),
        (9, 18, hlg(LIGHT @ SRGB_TO_BT2020.T)),
        (12, 16, pq(LIGHT @ SRGB_TO_P3.T)),
        (12, 13, gamma(LIGHT @ SRGB_TO_P3.T)),
    ],
    ids=["PQ", "HLG", "PQ in P3", "P3"],
)
def test_colours_that_are_named_by_numbers(format, primaries, transfer, signal, tmp_path):
    if format == "HEIF":
        image = pillow_heif.from_bytes("RGB;16", (64, 64), (signal * 65535).astype("<u2").tobytes())
        image.save(
            tmp_path / "a.hif", quality=95, color_primaries=primaries, transfer_characteristics=transfer
        )
        data = (tmp_path / "a.hif").read_bytes()
    elif format == "AVIF":
        data = saved(eight_bits(signal), "AVIF", quality=100)
        at = data.index(b"nclx") + 4
        data = data[:at] + struct.pack(">HH", primaries, transfer) + data[at + 4 :]
    else:
        data = with_png_chunk(saved(eight_bits(signal), "PNG"), b"cICP", bytes([primaries, transfer, 0, 1]))
    assert np.abs(corners_of(decode(data).pixels) - COLOURS).max() <= 10


def test_highlights_of_an_hdr_photo_stay_apart():
    signal = pq(np.array([[1.0, 2, 5]])[..., None].repeat(3, 2))
    photo = with_png_chunk(saved(eight_bits(signal), "PNG"), b"cICP", bytes([9, 16, 0, 1]))
    paper, cloud, lamp = decode(photo).pixels[0, :, 0]
    assert 235 < paper < cloud < lamp


def test_a_profile_counts_by_its_colours_and_not_by_its_name():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    assert (
        decode(saved(Image.fromarray(COLOURS), "PNG", icc_profile=srgb)).pixels.tolist() == COLOURS.tolist()
    )
    decoded = decode(saved(Image.fromarray(COLOURS[..., ::-1]), "PNG", icc_profile=swapped))
    assert np.abs(decoded.pixels.astype(int) - COLOURS).max() <= 2


@pytest.mark.parametrize(
    ("mode", "format"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "WEBP"), ("RGBA", "GIF")]
)
@pytest.mark.parametrize(
    ("fill", "outline", "backdrop"),
    [
        (None, "white", 96),
        ("#f4f4f4", None, 96),
        (None, "black", 255),
        ("white", "black", 255),
    ],
)
def test_what_is_drawn_on_transparency_stays_visible(mode, format, fill, outline, backdrop):
    image = Image.new("RGBA", (160, 120))
    ImageDraw.Draw(image).ellipse((30, 20, 130, 100), fill, outline, width=8)
    assert decode(saved(image.convert(mode), format)).pixels[0, 0].tolist() == [backdrop] * 3


def heic_with_exif_alone(orientation, details=None):
    """pillow-heif would add a box for the turn, so the value is put in afterwards."""
    data = saved(quarters(), "HEIF", exif=exif_block({Base.Orientation: 1}, details))
    entry = struct.pack(">HHI", Base.Orientation, 3, 1)
    return data.replace(entry + b"\0\1", entry + struct.pack(">H", orientation))


@pytest.mark.parametrize("orientation", STEPS)
def test_a_heic_that_is_turned_only_in_exif(orientation):
    wanted = decode(saved(quarters(), exif=exif_block({Base.Orientation: orientation})))
    decoded = decode(heic_with_exif_alone(orientation))
    assert (decoded.width, decoded.height) == (wanted.width, wanted.height)
    assert np.abs(corners_of(decoded.pixels) - corners_of(wanted.pixels)).max() <= 12


def test_a_heic_whose_converter_turned_it_is_not_turned_again():
    assert decode(heic_with_exif_alone(6, {Base.ExifImageWidth: 64, Base.ExifImageHeight: 96})).width == 96


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("own", STEPS)
def test_a_sidecars_turn_takes_the_place_of_the_files(format, own, sidecar):
    photo = saved(quarters(), format, exif=exif_block({Base.Orientation: own}))
    for edited in (1, 6, 7):
        beside = [sidecar("a.xmp", xmp_packet(attributes=f'tiff:Orientation="{edited}"'))]
        orientation = read_metadata(photo, beside).orientation
        assert orientation == (None if edited == own else edited)
        wanted = decode(saved(quarters(), exif=exif_block({Base.Orientation: edited})))
        decoded = decode(photo, orientation=orientation)
        assert (decoded.width, decoded.height) == (wanted.width, wanted.height)
        assert np.abs(corners_of(decoded.pixels) - corners_of(wanted.pixels)).max() <= 12


def test_a_raw_files_sidecar_does_not_turn_the_jpeg_beside_it(sidecar):
    beside = [sidecar("a.xmp", xmp_packet(attributes='tiff:Orientation="6" crs:RawFileName="a.DNG"'))]
    assert read_metadata(saved(quarters()), beside, "a.jpg").orientation is None
    assert read_metadata(dng(), beside, "a.dng").orientation == 6
    assert decode(dng(), orientation=6).width == 480
