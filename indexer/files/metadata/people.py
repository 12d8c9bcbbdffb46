"""The people whom a file names, and where their faces are. Nobody is recognised here."""

import math
import re
from collections.abc import Collection, Iterable, Iterator

from annotate.tag import Box
from indexer.files.containers.blocks import Size
from indexer.files.metadata import fields
from indexer.files.metadata.rdf import Structure
from indexer.files.metadata.statement import Mention
from indexer.files.orientation import SIDEWAYS, then, upright_box
from indexer.metadata import Person

PLACEHOLDER = re.compile(r"(unknown|unnamed|unconfirmed|ignored)( (face|person))?|f{16}|\W*", re.IGNORECASE)
"""What digiKam and Picasa call a face that nobody has named."""
MAX_PEOPLE = 200
SAME_FACE = 0.02  # two boxes whose sides all lie this close mark one face
SAME_SHAPE = 0.08
"""The proportions of a picture and its reduced copy differ by less, and 3:2 and 4:3 by more."""


def mentions_in(xmp: Structure, unmarked: Collection[str] = ()) -> tuple[Mention, ...]:
    """Less the MWG regions of the `unmarked` names."""
    details = xmp.within("Iptc4xmpExt:PersonInImageWDetails")
    names = [
        *xmp.texts["Iptc4xmpExt:PersonInImage"],
        *(person.first("Iptc4xmpExt:PersonName") for person in details),
        *xmp.texts["mediapro:People"],
    ]
    faces = (face for face in _mwg_faces(xmp) if face.name not in unmarked)
    return (*faces, *_microsoft_faces(xmp), *_iptc_people(xmp), *map(Mention, fields.keywords(names)))


def people_of(mentions: Iterable[Mention], stored: Size | None, orientation: int) -> tuple[Person, ...]:
    """Each person once. An earlier mention wins, so a face that was renamed in a sidecar has one name."""
    found: dict[str, Person] = {}
    former_names = set()
    for mention in mentions:
        name = " ".join(mention.name.split())[: fields.MAX_KEYWORD]
        key, box = name.casefold(), _upright(mention, stored, orientation)
        if PLACEHOLDER.fullmatch(name) or key in former_names or len(found) >= MAX_PEOPLE:
            continue
        if key in found:
            found[key] = Person(found[key].name, found[key].box or box)
        elif box and any(one.box and math.dist(one.box, box) < SAME_FACE for one in found.values()):
            former_names.add(key)
        else:
            found[key] = Person(name, box)
    return tuple(found.values())


def drawn_size(regions: Structure) -> Size | None:
    """Of the picture on which MWG's regions say that they were drawn."""
    sizes = [_numbers(one, "stDim", "wh") for one in regions.within("mwg-rs:AppliedToDimensions")]
    return next(((round(one[0]), round(one[1])) for one in sizes if one and min(one) >= 1), None)


def stated_orientation(xmp: Structure) -> int | None:
    text = xmp.first("tiff:Orientation") or ""
    return int(text) if re.fullmatch("[1-8]", text) else None


def turn_of_regions(
    drawn_on: Size | None, stored: Size | None, orientation: int, stated: int | None = None
) -> int | None:
    """What makes them upright. None if the picture has been cropped, or turned nobody knows how, since.

    `stated` is the orientation of the picture on which they were drawn.
    """
    if not (stored and drawn_on and min(stored) > 0):
        return orientation
    straight, crosswise = (
        abs(math.log(width * stored[1]) - math.log(height * stored[0]))
        for width, height in (drawn_on, drawn_on[::-1])
    )
    if orientation in SIDEWAYS and crosswise < min(straight, SAME_SHAPE):
        return 1  # some programs draw on the upright picture
    if straight < SAME_SHAPE:
        return orientation
    # A JPEG that was exported from a RAW file is upright, and shares its sidecar.
    return then(stated, orientation) if stated and stated in SIDEWAYS and crosswise < SAME_SHAPE else None


def _mwg_faces(xmp: Structure) -> Iterator[Mention]:
    """An area is given by its centre. Other types of region mark pets, bar codes and the point of focus."""
    for regions in xmp.within("mwg-rs:Regions"):
        size = drawn_size(regions)
        for region in regions.within("mwg-rs:RegionList"):
            name = region.first("mwg-rs:Name")
            if name and (region.first("mwg-rs:Type") or "face").lower() == "face":
                areas = [_numbers(one, "stArea", "xywh") for one in region.within("mwg-rs:Area")]
                box = _centred(areas[0], size) if areas and areas[0] else None
                yield Mention(name, box, size, stated_orientation(xmp))


def _centred(area: list[float], size: Size | None) -> Box | None:
    x, y, width, height = area
    if size and min(width, height) > 1:  # against the standard, some programs count in pixels
        x, y, width, height = x / size[0], y / size[1], width / size[0], height / size[1]
    return _box(x - width / 2, y - height / 2, width, height)


def _microsoft_faces(xmp: Structure) -> Iterator[Mention]:
    """A rectangle is "left, top, width, height"."""
    for regions in xmp.within("MP:RegionInfo"):
        for region in regions.within("MPRI:Regions"):
            if name := region.first("MPReg:PersonDisplayName"):
                numbers = [fields.number(part) for part in (region.first("MPReg:Rectangle") or "").split(",")]
                yield Mention(name, _box(*numbers) if len(numbers) == 4 else None)


def _iptc_people(xmp: Structure) -> Iterator[Mention]:
    """A rectangle is given by its top left. A region around several people is nobody's face."""
    for region in xmp.within("Iptc4xmpExt:ImageRegion"):
        names = fields.keywords(region.texts["Iptc4xmpExt:PersonInImage"])
        sides = [
            _numbers(boundary, "Iptc4xmpExt", ("rbX", "rbY", "rbW", "rbH"))
            for boundary in region.within("Iptc4xmpExt:RegionBoundary")
            if boundary.first("Iptc4xmpExt:rbUnit") == "relative"
        ]
        box = _box(*sides[0]) if len(names) == 1 and sides and sides[0] else None
        yield from (Mention(name, box) for name in names)


def _numbers(structure: Structure, prefix: str, names: Iterable[str]) -> list[float]:
    numbers = [fields.number(structure.first(f"{prefix}:{name}")) for name in names]
    return numbers if all(map(math.isfinite, numbers)) else []


def _box(left: float, top: float, width: float, height: float) -> Box | None:
    """Cut to the picture. None if nothing is left of it, or a number is NaN."""
    box = max(left, 0.0), max(top, 0.0), min(left + width, 1.0), min(top + height, 1.0)
    return box if box[0] < box[2] and box[1] < box[3] else None


def _upright(mention: Mention, stored: Size | None, orientation: int) -> Box | None:
    turn = turn_of_regions(mention.drawn_on, stored, orientation, mention.orientation)
    if mention.box is None or turn is None:
        return None
    left, top, right, bottom = upright_box(mention.box, turn)
    return round(left, 4), round(top, 4), round(right - left, 4), round(bottom - top, 4)
