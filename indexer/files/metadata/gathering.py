"""Gathers what a photo's blocks, sidecars and name say, and settles where they differ."""

import errno
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from indexer.files.containers.blocks import Blocks
from indexer.files.formats import identify
from indexer.files.metadata import captions, fields, screenshots
from indexer.files.metadata.apple_photos import is_put_away
from indexer.files.metadata.dating import choose_date
from indexer.files.metadata.embedded import blocks_of
from indexer.files.metadata.exif import read_exif, read_texts
from indexer.files.metadata.iptc import later_edits, less_copies, read_iptc
from indexer.files.metadata.people import people_of
from indexer.files.metadata.statement import Statement
from indexer.files.metadata.takeout import is_in_private_folder, read_takeout
from indexer.files.metadata.xmp import MAX_SIDECAR_BYTES, read_xmp
from indexer.files.motion import clip_start, may_have_clip
from indexer.files.places.chain import with_places
from indexer.files.places.gazetteer import Locality, place_of
from indexer.files.reading import DeliveryError, Source, ignoring_damage, is_video, reading, suspecting_memory
from indexer.metadata import EXPORTED_FIELDS, DateSource, Metadata

SIDECAR_READERS = {".xmp": read_xmp, ".json": read_takeout}
SAME_DEGREES = 0.001


class OwnMetadata(NamedTuple):
    """What a file holds itself."""

    blocks: Blocks
    format: str | None
    recorded: Statement | None
    """What a video's container says."""
    motion: bool


def read_metadata(source: Source, sidecars: Sequence[Path] = (), name: str = "") -> Metadata:
    """`name` is the file's path. A bad field, block or sidecar costs itself alone.

    Like `decode`, it raises an `OSError` or a `MemoryError` where another attempt may read more.
    """
    own, path = own_metadata(source), PurePath(name)
    edits, takeout = _sidecars(sidecars, ".xmp"), _sidecars(sidecars, ".json")

    def without_export(library: str) -> str:
        earlier = _settled(own, [edit.unexported.get(library, edit) for edit in edits], takeout, path)
        return Metadata(**{name: getattr(earlier, name) for name in EXPORTED_FIELDS}).to_json()

    libraries = dict.fromkeys(library for edit in edits for library in edit.unexported)
    found = _settled(own, edits, takeout, path)
    return replace(found, unexported=tuple((library, without_export(library)) for library in libraries))


def own_metadata(source: Source) -> OwnMetadata:
    blocks, format, recorded, motion = Blocks(), None, None, False
    with ignoring_damage():
        if is_video(source):
            from indexer.files.metadata.video import read_video  # PyAV takes time to load

            format = "video"
            blocks, recorded = read_video(source)
        else:
            with reading(source) as file, suspecting_memory():
                format = identify(file)
                blocks = blocks_of(file, format)
                motion = may_have_clip(file, blocks.xmp) and clip_start(file) is not None
    return OwnMetadata(blocks, format, recorded, motion)


def _settled(
    own_file: OwnMetadata, edits: Sequence[Statement], takeout: Sequence[Statement], path: PurePath
) -> Metadata:
    blocks, format, recorded, motion = own_file
    exif, xmp, iptc = recorded or read_exif(blocks), read_xmp(blocks.xmp), read_iptc(blocks.iptc)
    texts, iptc_edits = read_texts(blocks), later_edits(blocks, iptc, xmp)
    # A sidecar holds later edits. Within a file, EXIF is the camera's word and XMP the editor's.
    written = [*edits, iptc_edits, xmp, iptc, exif, texts, *takeout]

    camera = _first([exif, xmp, *edits], "camera")
    title, description = _captions(written, camera)
    latitude, longitude = _position(edits, [exif, xmp, *takeout])
    place = Locality() if latitude is None or longitude is None else place_of(latitude, longitude)
    orientation = _orientation(edits, path) or blocks.orientation
    found = Metadata(
        camera=camera,
        latitude=latitude,
        longitude=longitude,
        title=title,
        description=description,
        creator=_first(written, "creator"),
        rights=_first(written, "rights"),
        keywords=_keywords(xmp, [iptc, exif], [*edits, *takeout]),
        people=people_of((each for one in written for each in one.mentions), blocks.size, orientation),
        rating=_first(written, "rating") or None,
        screenshot=any(one.said.screenshot for one in written) or screenshots.is_named(path, bool(camera)),
        raw=format == "RAW",
        live_id=exif.said.live_id,
        burst_id=_first([exif, xmp], "burst_id"),
        motion=motion,
        orientation=None if orientation == blocks.orientation or format == "video" else orientation,
        private=any(one.said.private for one in takeout) or is_in_private_folder(path) or is_put_away(path),
        exported=tuple(dict.fromkeys(tag for one in (*edits, xmp) for tag in one.said.exported)),
    )
    google = takeout[0] if takeout else Statement()
    own: list[tuple[DateSource, Statement]] = [
        ("video" if recorded else "exif", exif),
        ("iptc", iptc_edits),
        ("xmp", xmp),
        ("iptc", iptc),
        ("created", texts),
    ]
    if dated := choose_date(own, edits, google, path, place.time_zone):
        taken_source, taken = dated
        found = replace(
            found, taken=taken.local.isoformat(), taken_source=taken_source, taken_precision=taken.precision
        )
    return with_places(found, place, [one.said for one in written])


def _first(statements: Sequence[Statement], name: str) -> Any:
    return next((value for one in statements if (value := getattr(one.said, name)) is not None), None)


def _captions(written: Sequence[Statement], camera: str | None) -> tuple[str | None, str | None]:
    """The title and the description. A headline serves as whichever of them is lacking."""

    def first(*texts: str | None) -> str | None:
        return next((text for text in texts if text and not captions.names_the_camera(text, camera)), None)

    headline = first(*(one.headline for one in written))
    title = first(*(one.said.title for one in written), headline)
    spare_headline = None if headline == title else headline
    comments = (one.comment for one in written)
    return title, first(*(one.said.description for one in written), spare_headline, *comments)


def _position(edits: Sequence[Statement], others: Sequence[Statement]) -> tuple[float | None, float | None]:
    positions = [
        (one.said.latitude, one.said.longitude)
        for one in (*edits, *others)
        if one.said.latitude is not None and one.said.longitude is not None
    ]
    if not positions:
        return None, None
    # Some exports drop the hemisphere altogether. Their numbers are then the file's own, without the signs.
    unsigned_twins = (
        other
        for other in positions[1:]
        if min(other) < 0 and math.dist(positions[0], (abs(other[0]), abs(other[1]))) < SAME_DEGREES
    )
    return next(unsigned_twins, positions[0]) if _first(edits, "latitude") is not None else positions[0]


def _orientation(edits: Sequence[Statement], path: PurePath) -> int | None:
    """`photo.xmp` may be a RAW file's, and a JPEG that was exported beside it is upright already."""
    extension = path.suffix[1:].lower()
    own = [one for one in edits if not extension or one.meant_for in (None, extension)]
    orientation: int | None = _first(own, "orientation")
    return orientation


def _keywords(xmp: Statement, older: Sequence[Statement], sidecars: Sequence[Statement]) -> tuple[str, ...]:
    newest = xmp.said.keywords
    more = less_copies((word for one in older for word in one.said.keywords), newest)
    return fields.keywords([*newest, *more, *(word for one in sidecars for word in one.said.keywords)])


def _sidecars(paths: Sequence[Path], suffix: str) -> list[Statement]:
    found = []
    for path in (path for path in paths if path.suffix.lower() == suffix):
        data = b""
        try:
            with ignoring_damage(), reading(path) as file:
                data = file.read(MAX_SIDECAR_BYTES)
        except DeliveryError as error:
            # A photo waits for JSON that it may not read, since that may be what says to hide it.
            if error.errno != errno.ENOENT and (error.errno != errno.EACCES or suffix == ".json"):
                raise DeliveryError(error.errno, f"{error.strerror} (its sidecar {path.name})") from error
        found.append(SIDECAR_READERS[suffix](data))
    return found
