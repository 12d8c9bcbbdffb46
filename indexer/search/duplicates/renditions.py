"""Different files of one picture: how near each is to the camera, and which of them to keep."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from PIL.ExifTags import Base

from annotate.arrays import Array
from annotate.matching.close_look import Tables, is_saved_again, new_detail
from indexer.files.formats import identify, open_image
from indexer.files.metadata.embedded import blocks_of
from indexer.files.metadata.moments import parse_moment
from indexer.files.reading import reading
from indexer.records import Photo

EDITORS = re.compile(
    r"adobe|photoshop|lightroom|gimp|darktable|rawtherapee|digikam|capture one|dxo|luminar|affinity"
    r"|pixelmator|snapseed|picasa|paint|irfan|xnview|acdsee|faststone|shotwell|magick|topaz|on1"
    r"|aperture|\bi?photos?\b|edit",
    re.IGNORECASE,
)
"""Cameras name their firmware in the same field, so having a program's name there says nothing by itself."""
CAMERA_FORMATS = ("JPEG", "HEIF")
LOSSLESS_FORMATS = ("PNG", "TIFF", "BMP")
SURELY_ENLARGED, LIKELY_ENLARGED = 0.25, 0.5
"""Limits on `new_detail`. Soft originals give down to 0.4, so the second needs the metadata to agree."""


class Provenance(IntEnum):
    UNKNOWN = 0
    """It has no camera's metadata."""
    CONVERTED = 1
    """It has, but a program has written the file since."""
    CAMERA = 2


@dataclass(frozen=True)
class Rendition:
    photo: Photo
    format: str = ""
    provenance: Provenance = Provenance.UNKNOWN
    taken: str | None = None
    """By the file's own EXIF."""
    names_editor: bool = False
    tables: Tables = None
    is_lossless: bool = False

    @property
    def pixels(self) -> int:
        return self.photo.width * self.photo.height

    @property
    def rank(self) -> tuple[int, ...]:
        """The order before anything is decoded. `choose_best` may still prefer a later one."""
        return self.pixels, self.provenance, self.is_lossless, self.photo.size, -self.photo.id

    def may_repeat(self, other: "Rendition") -> bool:
        """A RAW file and its JPEG are not copies, nor are the two formats that a camera can save at once."""
        is_pair = self.provenance == other.provenance == Provenance.CAMERA and self.format != other.format
        is_other_shot = self.taken and other.taken and self.taken != other.taken
        return not (is_pair or is_other_shot or {"RAW", ""} & {self.format, other.format})

    def is_saved_alike(self, other: "Rendition") -> bool:
        """By a camera, and in one way. Then they are one frame only if no pixel differs."""
        is_alike = (self.pixels, self.tables) == (other.pixels, other.tables)
        return is_alike and self.provenance == other.provenance == Provenance.CAMERA


def read_rendition(photo: Photo, path: str) -> Rendition:
    """One of which the picture shows only a part, such as an animation, has no format."""
    if photo.kind != "photo":
        return Rendition(photo)
    with reading(Path(path)) as file:
        format = identify(file)
        if format == "RAW":
            return Rendition(photo, format, Provenance.CAMERA)
        exif = blocks_of(file, format).exif
        file.seek(0)
        image = open_image(file, format)
        if format != "JPEG" and getattr(image, "is_animated", False):  # a JPEG's other pictures are previews
            return Rendition(photo)
        tables = getattr(image, "quantization", {})
        taken = _time(exif.get(Base.DateTimeOriginal))
        names_editor = bool(EDITORS.search(str(exif.get(Base.Software, ""))))
        # A program may keep all the metadata, and with it the size that the camera recorded.
        recorded_side = exif.get(Base.ExifImageWidth) or photo.width
        was_written = (
            names_editor
            or format not in CAMERA_FORMATS
            or recorded_side not in (photo.width, photo.height)
            or (taken is not None and _time(exif.get(Base.DateTime)) not in (None, taken))
        )
        provenance = Provenance.CONVERTED if was_written else Provenance.CAMERA
        if not (taken or exif.get(Base.Model)):
            provenance = Provenance.UNKNOWN
        is_lossless = format in LOSSLESS_FORMATS and image.mode not in ("P", "1")
        return Rendition(photo, format, provenance, taken, names_editor, list(tables.values()), is_lossless)


def _time(value: object) -> str | None:
    moment = parse_moment(value)
    return moment.local.isoformat() if moment else None


def choose_best(
    renditions: Sequence[Rendition], grey: Callable[[Rendition], Array]
) -> tuple[list[Rendition], str]:
    """Those that the best makes needless, after the best itself, and why it is the best.

    `renditions` come in order of `rank`. A smaller one that alone has the camera's metadata is left out.
    """
    best, why = renditions[0], ""
    for rendition in renditions[1:]:
        if reason := _reason_to_prefer(rendition, best, grey):
            best, why = rendition, reason
    others = [each for each in renditions if each is not best and each.provenance <= best.provenance]
    return [best, *others], why or (_reason_by_rank(best, others[0]) if others else "")


def _reason_to_prefer(
    smaller: Rendition, larger: Rendition, grey: Callable[[Rendition], Array]
) -> str | None:
    """More pixels or more bytes are worth nothing if they were made from the smaller file."""
    if smaller.provenance < larger.provenance:
        return None
    if smaller.pixels == larger.pixels:
        # With the same tables, the further bytes are no finer picture but keywords, a video or the like.
        if not smaller.tables or smaller.tables == larger.tables or smaller.photo.width != larger.photo.width:
            return None
        is_source = is_saved_again(grey(larger), grey(smaller), larger.tables)
        return "Its copy was saved from it, and holds nothing more." if is_source else None
    limit = LIKELY_ENLARGED if smaller.provenance > larger.provenance else SURELY_ENLARGED
    if new_detail(grey(larger), grey(smaller), larger.tables) < limit:
        return "The copy with more pixels was enlarged from it, and shows no more detail."
    return None


def _reason_by_rank(best: Rendition, second: Rendition) -> str:
    if best.pixels > second.pixels:
        return "It has the most pixels."
    if second.provenance < best.provenance == Provenance.CAMERA:
        return "It is the camera's own file."
    if best.provenance > second.provenance:
        return "It has kept the camera's metadata."
    if best.is_lossless > second.is_lossless:
        return "Its format loses nothing."
    if best.photo.size == second.photo.size:
        return "Its copy is as good, so either will do."
    if best.tables and best.tables == second.tables:
        return "It is compressed alike, and holds more, such as keywords or a video."
    return "It is the least compressed."
