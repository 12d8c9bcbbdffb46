"""Puts a photo's people in a sidecar, as names and as MWG face regions, in place of an earlier export's."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from annotate.wording import name_key
from indexer.exchange.xmp_editing import XmpPacket
from indexer.exchange.xmp_keywords import Rewritten
from indexer.exchange.xmp_tree import declarations
from indexer.files.containers.blocks import Size
from indexer.files.metadata import fields, rdf
from indexer.files.metadata.exported_details import NAMES, RECORD, WrittenName, record_of, written_in
from indexer.files.metadata.people import drawn_size, mentions_in, stated_orientation, turn_of_regions
from indexer.files.metadata.statement import Mention
from indexer.files.orientation import remaining, upright_box
from indexer.metadata import Person


class StoredPicture(NamedTuple):
    size: Size
    """Before any turn."""
    orientation: int
    is_size_stated: bool = True
    """A RAW file's metadata has none, so whoever reads the regions cannot compare it with theirs."""


def with_people(
    packet: bytes,
    people: Sequence[Person],
    absent: Collection[str],
    library_id: str,
    picture: Callable[[], StoredPicture],
) -> Rewritten:
    """Other programs' names are never touched. Another library's stay, unless they are among the `absent`."""
    xmp = XmpPacket(packet)
    values, earlier = written_in(xmp.items(RECORD))
    gone = set(map(name_key, absent))
    kept = [each for each in earlier if each.library != library_id and name_key(each.name) not in gone]
    withdrawn = [each for each in earlier if each not in kept]
    if not (people or withdrawn):
        return Rewritten(packet, (), ())
    listed = [
        name for name in xmp.items(NAMES) if name not in {each.name for each in withdrawn if each.listed}
    ]
    xmp = XmpPacket(xmp.without_regions({each.name for each in withdrawn if each.marked}))
    known, marked = set(map(name_key, listed)), set(map(name_key, xmp.region_names()))

    stored = picture() if any(person.box for person in people) else None
    turn = stored and _turn_of_regions(xmp, stored)
    added, faces = [], []
    for person in (replace(each, name=fields.text(each.name) or "") for each in people):
        key = name_key(person.name)
        written = WrittenName(
            library_id, person.name, key not in known, bool(person.box and turn) and key not in marked
        )
        listed += [person.name] * written.listed
        faces += [person] * written.marked
        added += [written] * (written.listed or written.marked)
    if faces and stored and turn:
        xmp = _with_faces(xmp, faces, stored.size, turn)
    new = xmp.with_lists({NAMES: listed, RECORD: record_of([*values, *kept, *added])})
    if set(added) == set(withdrawn) and _regions(new) == _regions(packet):
        return Rewritten(packet, (), ())
    had, has = {each.name for each in withdrawn}, {each.name for each in added}
    return Rewritten(new, tuple(sorted(has - had)), tuple(sorted(had - has)))


def _regions(packet: bytes) -> set[Mention]:
    return set(mentions_in(rdf.parse(packet)))


def _turn_of_regions(xmp: XmpPacket, picture: StoredPicture) -> int | None:
    """MWG's areas lie on the picture as it is stored, unless the regions that are there say otherwise.

    None if those were drawn on another crop, so that no face can stand among them.
    """
    said = rdf.parse(xmp.with_lists({}))
    regions = said.within("mwg-rs:Regions") if xmp.region_names() and picture.is_size_stated else []
    drawn_on = drawn_size(regions[0]) if regions else None
    return turn_of_regions(drawn_on, picture.size, picture.orientation, stated_orientation(said))


def _with_faces(xmp: XmpPacket, faces: Sequence[Person], size: Size, turn: int) -> XmpPacket:
    items = "".join(_region(face, remaining(turn, 1)) for face in faces)
    dimensions = f'<mwg-rs:AppliedToDimensions stDim:w="{size[0]}" stDim:h="{size[1]}" stDim:unit="pixel"/>'
    return XmpPacket(xmp.with_regions(items, dimensions))


def _region(face: Person, turn: int) -> str:
    x, y, width, height = face.box or (0, 0, 1, 1)
    left, top, right, bottom = upright_box((x, y, x + width, y + height), turn)
    area = {"x": (left + right) / 2, "y": (top + bottom) / 2, "w": right - left, "h": bottom - top}
    sides = " ".join(f'stArea:{name}="{value:.5f}"' for name, value in area.items())
    return (
        f"\n    <rdf:li {declarations('rdf', 'mwg-rs', 'stArea')}>"
        f'\n     <rdf:Description mwg-rs:Name={quoteattr(face.name)} mwg-rs:Type="Face">'
        f'\n      <mwg-rs:Area {sides} stArea:unit="normalized"/>'
        "\n     </rdf:Description>\n    </rdf:li>"
    )
