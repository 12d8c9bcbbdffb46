"""Painted photos as cameras and editors leave them: bursts, RAW files and edits."""

from datetime import datetime, timedelta
from pathlib import Path

from PIL import Image, ImageEnhance, ImageFilter
from PIL.ExifTags import IFD, Base

from tests.painting import paint
from tests.photo_files import dng

SHOT_AT = datetime(2021, 5, 6, 7, 8, 9)
"""With the camera, as `dng` records it."""
BURST = [f"DSC_010{number}.jpg" for number in range(5)]
SHARPEST = BURST[2]
SHOT = ["IMG_0001.jpg", "IMG_0001.dng", "IMG_0001-edited.jpg"]
ALONE = ["IMG_0002.jpg", "IMG_0003.jpg"]


def scene(thing="ball", seed=0):
    return Image.fromarray(paint(thing, seed, (640, 480))[0])


def frame(picture, number, blur=0):
    """From a hand that drifts."""
    return picture.crop((4 * number, 2 * number, 560 + 4 * number, 420 + 2 * number)).filter(
        ImageFilter.GaussianBlur(blur)
    )


def edited(picture):
    return ImageEnhance.Color(picture.crop((40, 20, 560, 440))).enhance(0.3)


def shoot(path, picture, seconds=None, camera="Acme One", keywords=None, **options):
    """Taken so many seconds after `SHOT_AT`, or undated."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if seconds is not None:
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = (
            f"{SHOT_AT + timedelta(seconds=seconds):%Y:%m:%d %H:%M:%S}"
        )
    if camera:
        exif[Base.Model] = camera
    if keywords:
        exif[Base.XPKeywords] = keywords.encode("utf-16-le")
    picture.save(path, exif=exif, **{"quality": 90} | options)
    return path


def save_stacks(folder):
    """`BURST` in March of the next year, with the keyword "goal" on two frames; `SHOT`; and `ALONE`."""
    later = 300 * 86400
    for number, name in enumerate(BURST):
        picture = frame(scene("kite"), number, blur=0 if name == SHARPEST else 1.2)
        shoot(folder / name, picture, later + number // 3, keywords="match;goal" if number > 2 else "match")
    shoot(folder / SHOT[0], scene(), 0, keywords="match")
    (folder / SHOT[1]).write_bytes(dng(preview=scene()))
    shoot(folder / SHOT[2], edited(scene()), camera=None)
    shoot(folder / ALONE[0], scene("fence"), 1, keywords="match")
    shoot(folder / ALONE[1], scene("ball", 3), 600)


def ids_by_name(library):
    photos = library.photos.many([*library.photos.ids(), *library.photos.hidden_ids()])
    return {Path(path).name: photo.id for photo in photos for path in photo.paths}


def found(library, query, **options):
    return [Path(hit.photo.path).name for hit in library.search(query, **options).hits]
