"""Reads XMP packets, from inside a photo or from a sidecar."""

import json
import re
from collections import defaultdict
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from indexer.files.metadata import exported, fields
from indexer.files.metadata.record import Metadata, Statement

MAX_SIDECAR_BYTES = 16 * 2**20  # one with many painted masks has a few megabytes
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "sightwords": exported.NAMESPACE,
}
PREFIXES = {uri.rstrip("/"): prefix for prefix, uri in NAMESPACES.items()}  # writers differ on the last "/"
RDF = f"{{{NAMESPACES['rdf']}}}"
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
SLASHED_HIERARCHIES = ("digiKam:TagsList", "MicrosoftPhoto:LastKeywordXMP")


def read_xmp(packet: bytes) -> Statement:
    found = _properties(packet)
    theirs, additions = exported.separate(found)
    found.update(theirs)

    def first(name: str) -> str | None:
        return next(filter(None, map(fields.text, found[name])), None)

    latitude, longitude = fields.position(
        _coordinate(first("exif:GPSLatitude")), _coordinate(first("exif:GPSLongitude"))
    )
    slashed = (level for name in SLASHED_HIERARCHIES for path in found[name] for level in path.split("/"))
    subjects = found["dc:subject"] + found["lr:hierarchicalSubject"]
    said = Metadata(
        taken=fields.date(*found["exif:DateTimeOriginal"], *found["photoshop:DateCreated"]),
        camera=fields.camera(first("tiff:Make"), first("tiff:Model")),
        latitude=latitude,
        longitude=longitude,
        town=first("photoshop:City"),
        country=first("photoshop:Country"),
        title=first("dc:title"),
        description=fields.caption(first("dc:description")),
        creator=fields.names(found["dc:creator"]),
        rights=first("dc:rights"),
        keywords=fields.keywords([*subjects, *slashed]),
        exported=tuple(one.tag for one in additions if one.tag.source != "file"),
    )
    return Statement(said, created=fields.date(*found["xmp:CreateDate"]))


def _properties(packet: bytes) -> defaultdict[str, list[str]]:
    """The values of each property, by "prefix:name". Those nested in others describe other documents."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    try:
        text = packet.decode(json.detect_encoding(packet), "replace")
        # Padding and stray bytes around a packet are common, and no part of it.
        root = fromstring(fields.CONTROLS.sub("", text[text.index("<") : text.rindex(">") + 1]))
    except (ParseError, ValueError):
        return found
    graph = next(root.iter(f"{RDF}RDF"), root)
    for description in graph.findall(f"{RDF}Description"):
        for name, value in description.attrib.items():
            found[_short(name)].append(value)
        for element in description:
            found[_short(element.tag)] += _values(element)
    return found


def _short(name: str) -> str:
    uri, _, local = name.removeprefix("{").rpartition("}")
    return f"{PREFIXES.get(uri.rstrip('/'))}:{local}"


def _values(element: Element) -> list[str]:
    items = sorted(element.iter(f"{RDF}li"), key=lambda item: item.get(LANGUAGE) != "x-default")
    return [item.text or "" for item in items or [element]]


def _coordinate(value: str | None) -> float:
    """Written "50,5.375N" or "50,5,22N", and by some programs as a plain number."""
    parts = re.findall(r"-?[\d.]+", value or "")
    return fields.degrees(parts, (value or "")[-1:])
