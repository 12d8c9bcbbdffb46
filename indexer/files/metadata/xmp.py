"""Reads XMP packets, from inside a photo or from a sidecar."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from indexer.files.metadata import captions, exported, exported_details, fields, rdf, screenshots
from indexer.files.metadata.moments import parse_moment
from indexer.files.metadata.people import mentions_in, stated_orientation
from indexer.files.metadata.statement import Statement
from indexer.metadata import Metadata

MAX_SIDECAR_BYTES = 16 * 2**20  # one with many painted masks has a few megabytes
MAX_LIBRARIES = 8
KEYWORD_LISTS = {
    "dc:subject": "|",
    "lr:hierarchicalSubject": "|",
    "digiKam:TagsList": "/",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "mediapro:CatalogSets": "|",
    "acdsee:keywords": "|",
}
"""With what parts the levels of a keyword in each."""
INTERNAL_HEADINGS = ("darktable", "_Digikam_Internal_Tags_")
"""Under these, programs keep their own notes on a photo, such as `darktable|format|jpg`."""
LOCATION_FIELDS = ("Sublocation", "City", "ProvinceState", "CountryName", "LocationName")


def read_xmp(packet: bytes) -> Statement:
    if not packet:
        return Statement()
    xmp = rdf.parse(packet)
    values, names = exported_details.written_in(xmp.texts[exported_details.RECORD])
    libraries = sorted({each.library for each in values} | {each.library for each in names})
    unexported = {library: _without_export(xmp, library) for library in libraries[:MAX_LIBRARIES]}
    return replace(_statement(xmp), unexported=unexported)


def _without_export(xmp: rdf.Structure, library: str) -> Statement:
    values, names = exported_details.written_in(xmp.texts[exported_details.RECORD])
    texts, own = xmp.texts.copy(), [each for each in names if each.library == library]
    for each in values:
        if each.library == library and xmp.first(each.property) == fields.text(each.value):
            texts[each.property] = [each.earlier]
    listed = {each.name for each in own if each.listed}
    texts[exported_details.NAMES] = [name for name in texts[exported_details.NAMES] if name not in listed]
    return _statement(rdf.Structure(texts, xmp.elements), {each.name for each in own if each.marked})


def _statement(xmp: rdf.Structure, unmarked: Collection[str] = ()) -> Statement:
    found, first = xmp.texts, xmp.first
    theirs, additions = exported.separate(found)
    found.update(theirs)

    latitude, longitude = fields.position(_coordinate(xmp, "Latitude"), _coordinate(xmp, "Longitude"))
    places = [
        [place.first(f"Iptc4xmpExt:{name}") for name in LOCATION_FIELDS]
        for place in (*xmp.within("Iptc4xmpExt:LocationCreated"), *xmp.within("Iptc4xmpExt:LocationShown"))
    ]
    district, town, region, country, _ = places[0] if places else [None] * len(LOCATION_FIELDS)
    said = Metadata(
        camera=fields.camera(first("tiff:Make"), first("tiff:Model")),
        latitude=latitude,
        longitude=longitude,
        district=first("Iptc4xmpCore:Location") or district,
        town=first("photoshop:City") or town,
        region=first("photoshop:State") or region,
        country=first("photoshop:Country") or country,
        other_places=fields.keywords(name for place in places for name in place),
        title=captions.caption(*found["dc:title"], *found["acdsee:caption"]),
        description=captions.caption(
            *found["dc:description"], *found["tiff:ImageDescription"], *found["acdsee:notes"]
        ),
        creator=fields.names(found["dc:creator"]) or first("tiff:Artist"),
        rights=first("dc:rights", "tiff:Copyright"),
        keywords=fields.keywords([*_keywords(found), *_keyword_tree(xmp)]),
        rating=fields.rating(first("xmp:Rating", "acdsee:rating"), first("MicrosoftPhoto:Rating")),
        screenshot=screenshots.is_marked(first("exif:UserComment"), program=first("xmp:CreatorTool")),
        burst_id=first("GCamera:BurstID"),
        orientation=stated_orientation(xmp),
        exported=tuple(one.tag for one in additions if one.tag.source != "file"),
    )
    meant_for = first("photoshop:SidecarForExtension", "crs:RawFileName")
    return Statement(
        said,
        taken=parse_moment(*found["exif:DateTimeOriginal"], *found["photoshop:DateCreated"]),
        created=parse_moment(*found["xmp:CreateDate"], *found["exif:DateTimeDigitized"]),
        headline=captions.caption(*found["photoshop:Headline"]),
        comment=captions.comment(*found["exif:UserComment"]),
        mentions=mentions_in(xmp, unmarked),
        meant_for=meant_for and meant_for.rpartition(".")[2].lower(),
    )


def _keywords(found: Mapping[str, list[str]]) -> Iterator[str]:
    """Every level of every keyword. Programs also copy each level of their own notes into the flat list."""
    paths = [
        [level.strip() for level in item.split(separator)]
        for name, separator in KEYWORD_LISTS.items()
        for item in found[name]
    ]
    notes = [path for path in paths if len(path) > 1 and path[0] in INTERNAL_HEADINGS]
    internal = {level for path in notes for level in path}
    flat_count = len(found["dc:subject"])
    return (
        level
        for number, path in enumerate(paths)
        if not (
            path[0] in INTERNAL_HEADINGS if len(path) > 1 else number < flat_count and path[0] in internal
        )
        for level in path
    )


def _keyword_tree(xmp: rdf.Structure) -> Iterator[str | None]:
    """Every level of MWG's hierarchy."""
    level = [node for tree in xmp.within("mwg-kw:Keywords") for node in tree.within("mwg-kw:Hierarchy")]
    while level:
        yield from (node.first("mwg-kw:Keyword") for node in level)
        level = [child for node in level for child in node.within("mwg-kw:Children")]


def _coordinate(xmp: rdf.Structure, axis: str) -> float:
    """Written "50,5.375N" or "50,5,22N". Apple writes a plain number, and the hemisphere apart from it."""
    value = xmp.first(f"exif:GPS{axis}") or ""
    letter = re.search(r"(?<![A-Za-z])[NSEW](?![A-Za-z])|North|South|East|West", value)
    numbers = re.findall(r"-?[\d.]+(?:/\d+|[eE]-\d+)?", value)
    hemisphere = letter[0] if letter else xmp.first(f"exif:GPS{axis}Ref")
    return fields.degrees([fields.number(part) for part in numbers], hemisphere)
