import json
from datetime import UTC, datetime

import pytest
from PIL.ExifTags import GPS, Base

from indexer.files.metadata.gathering import read_metadata
from tests.photo_files import exif_block, quarters, saved, with_iptc, with_png_chunk, xmp_packet

BARE = saved(quarters())
LENGTHS = {"year": 4, "month": 7, "day": 10, "second": 19}
SHOT = {Base.DateTimeOriginal: "2019:06:07 08:09:10"}
SCANNED = {Base.DateTimeDigitized: "2020:02:02 10:00:00"}
TOKYO = {GPS.GPSLatitude: 35.68, GPS.GPSLongitude: 139.7}


def dated(photo=BARE, sidecars=(), name=""):
    """As much of the date as is known, and its source."""
    found = read_metadata(photo, sidecars, f"/photos/{name}")
    return found.taken and (found.taken[: LENGTHS[found.taken_precision]], found.taken_source)


def with_exif(details=None, main=None, gps=None):
    return saved(quarters(), exif=exif_block(main, details, gps))


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("IMG-20190704-WA0003.jpg", "2019-07-04"),
        ("IMG_20190704_101112_1.jpg", "2019-07-04T10:11:12"),
        ("IMG20190704101112.jpg", "2019-07-04T10:11:12"),
        ("PXL_20230805_151653939.MP.jpg", "2023-08-05T15:16:53"),
        ("WP_20140704_10_11_12_Pro.jpg", "2014-07-04T10:11:12"),
        ("Screenshot_20210305-101112.png", "2021-03-05T10:11:12"),
        ("Screenshot_2021-03-05-10-11-12-345_com.app.jpg", "2021-03-05T10:11:12"),
        ("Screenshot 2021-03-05 101112.png", "2021-03-05T10:11:12"),
        ("Screenshot 2021-03-05 at 1.11.12\u202fPM.png", "2021-03-05T13:11:12"),
        ("Screen Shot 2021-03-05 at 12.11.12 AM.png", "2021-03-05T00:11:12"),
        ("Captura de pantalla 2021-03-05 a las 10.11.12.png", "2021-03-05T10:11:12"),
        ("Captura de pantalla 2021-03-05 a la(s) 1.11.12 p.\u202fm..png", "2021-03-05T13:11:12"),
        ("WhatsApp Image 2022-08-09 at 10.11.12 (1).jpeg", "2022-08-09T10:11:12"),
        ("signal-2020-01-02-101112_003.jpg", "2020-01-02T10:11:12"),
        ("photo_12@04-07-2019_10-11-12.jpg", "2019-07-04T10:11:12"),
        ("Scan_20200202_0001.jpg", "2020-02-02"),
        ("2019-07-04 1234.jpg", "2019-07-04"),
        ("Scan 3.5.2019", "2019-05-03"),
        ("Scan Jul 4, 2019.jpg", "2019-07-04"),
        ("4th July 2019.jpg", "2019-07-04"),
        ("12-25-1998.jpg", "1998-12-25"),
        ("25-12-1998.jpg", "1998-12-25"),
        ("04-07-2019.jpg", "2019"),
        ("2019年7月4日.jpg", "2019-07-04"),
        ("1987_June_Lake_0001.jpg", "1987-06"),
        ("1987_June_0001.jpg", "1987-06"),
        ("Oma März 1962.jpg", "1962-03"),
        ("1985-06 wedding.jpg", "1985-06"),
        ("Christmas 1985.jpg", "1985"),
        ("1985_wedding_003.jpg", "1985"),
        ("1970-01 snow.jpg", "1970-01"),
    ],
)
def test_a_date_in_the_files_name(name, date):
    assert dated(name=name) == (date, "file-name")


@pytest.mark.parametrize(
    "name",
    [
        *(
            "IMG_2019.jpg",
            "IMG 2019.jpg",
            "DSC02019.jpg",
            "2019.jpg",
            "Holiday (2019).jpg",
            "IMG_2019-01.jpg",
        ),
        *("P1010203.jpg", "20191345.jpg", "IMG_20990101.jpg", "1920x1080.jpg", "wallpaper 1920 1080.jpg"),
        *("000000201907.jpg", "1512345678.jpg", "2019070412_a1b2c3d4e5.jpg", "Ivanov 2019 and 2020.jpg"),
        *(
            "a20190704bcdef0123456789abcdef01.jpg",
            "20190704-1B2C-4D5E-8F90-A1B2C3D4E5F6.jpg",
            "2008_000123.jpg",
        ),
        *("20190704_10155512345678901_123456789_n.jpg", "Backup 2021-03-04/a.jpg", "2019/trips/best/a.jpg"),
        *("IMG_19700101_000000.jpg", "Backup/2021-03-04/a.jpg", "Omar 1080.jpg"),
    ],
)
def test_numbers_that_are_no_date(name):
    assert dated(name=name) is None


@pytest.mark.parametrize(
    ("folder", "date"),
    [
        ("2019/07/04", "2019-07-04"),
        ("2019/07 Italy", "2019-07"),
        ("2019-07-04 Picnic/edits", "2019-07-04"),
        ("Photos from 2019", "2019"),
        ("2019/Italy", "2019"),
    ],
)
def test_a_date_in_a_folders_name(folder, date):
    assert dated(name=f"{folder}/a.jpg") == (date, "folder-name")


def test_the_order_of_the_weaker_sources():
    changed = {Base.DateTime: "2021:01:01 10:00:00"}
    satellite = TOKYO | {GPS.GPSDateStamp: "2018:01:01", GPS.GPSTimeStamp: (20, 0, 0)}
    assert dated(with_exif(SHOT), name="20100101.jpg") == ("2019-06-07T08:09:10", "exif")
    assert dated(with_exif(SCANNED), name="June 1985.jpg") == ("1985-06", "file-name")
    assert dated(with_exif(SCANNED), name="Scan_20200202.jpg") == ("2020-02-02T10:00:00", "created")
    assert dated(with_exif(main=changed, gps=satellite)) == ("2018-01-02T05:00:00", "gps")
    assert dated(with_exif(main=changed), name="1985/a.jpg") == ("1985", "folder-name")
    assert dated(with_exif(main=changed)) == ("2021-01-01T10:00:00", "modified")
    assert dated(with_exif(gps=TOKYO), name="FB_IMG_1562234567890.jpg") == (
        "2019-07-04T19:02:47",
        "file-name",
    )
    png = with_png_chunk(saved(quarters(), "PNG"), b"tEXt", b"Creation Time\0Fri, 05 Mar 2021 10:11:12 +0100")
    assert dated(png) == ("2021-03-05T10:11:12", "created")


def test_a_block_may_know_only_a_year_or_month():
    assert dated(with_iptc(BARE, (55, b"19550000"))) == ("1955", "iptc")
    assert dated(saved(quarters(), xmp=xmp_packet(attributes='photoshop:DateCreated="1955-06"'))) == (
        "1955-06",
        "xmp",
    )


@pytest.mark.parametrize(
    ("details", "name", "google", "uploaded", "date"),
    [
        (SHOT, "", "1985-06-01T03:00:00", None, ("1985-06-01T12:00:00", "google-photos")),
        (SHOT, "", "1955-06-01T03:00:00", None, ("1955-06-01T12:00:00", "google-photos")),
        (SHOT, "", "2019-06-08T08:09:10", None, ("2019-06-08T17:09:10", "google-photos")),
        (SHOT, "", "2019-06-07T02:00:00", None, ("2019-06-07T11:00:00", "google-photos")),
        (SHOT, "", "2019-06-06T23:09:12", None, ("2019-06-07T08:09:10", "exif")),
        (SHOT, "", "2019-06-07T02:24:10", None, ("2019-06-07T08:09:10", "exif")),
        (SHOT, "", "2023-01-01T00:00:00", "2023-01-01T00:00:00", ("2019-06-07T08:09:10", "exif")),
        (
            {},
            "IMG-20190704-WA1.jpg",
            "2023-01-01T00:00:00",
            "2023-01-01T00:00:00",
            ("2019-07-04", "file-name"),
        ),
        ({}, "IMG-20190704-WA1.jpg", "2019-07-04T01:00:00", None, ("2019-07-04T10:00:00", "google-photos")),
        ({}, "", "2023-01-01T00:00:00", "2023-01-01T00:00:00", ("2023-01-01T09:00:00", "google-photos")),
    ],
)
def test_a_date_that_was_corrected_in_google_photos_wins(details, name, google, uploaded, date, sidecar):
    times = {"photoTakenTime": google, "creationTime": uploaded or "2024-01-01T00:00:00"}
    document = {
        key: {"timestamp": str(int(datetime.fromisoformat(time).replace(tzinfo=UTC).timestamp()))}
        for key, time in times.items()
    }
    beside = [sidecar("a.json", json.dumps(document).encode())]
    assert dated(with_exif(details, gps=TOKYO), beside, name) == date


@pytest.mark.parametrize(
    ("written", "date"),
    [
        ("2019-06-07T08:09:10", ("2019-06-07T08:09:10", "exif")),
        ("2019-06-07", ("2019-06-07T08:09:10", "exif")),
        ("2019-06-06T18:09:10-05:00", ("2019-06-07T08:09:10", "exif")),
        ("2019-06-07T09:09:10+09:00", ("2019-06-07T09:09:10", "sidecar")),
        ("1985", ("1985", "sidecar")),
    ],
)
def test_a_sidecars_date_counts_where_it_is_a_correction(written, date, sidecar):
    beside = [sidecar("a.xmp", xmp_packet(attributes=f'photoshop:DateCreated="{written}"'))]
    assert dated(with_exif(SHOT | {Base.OffsetTimeOriginal: "+09:00"}), beside) == date
