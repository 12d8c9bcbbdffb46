"""Parses XMP's XML into plain values, and mends what careless writers leave in it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from indexer.files.metadata import exported, fields

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "mwg-kw": "http://www.metadataworkinggroup.com/schemas/keywords/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "GCamera": "http://ns.google.com/photos/1.0/camera/",
    "sightwords": exported.NAMESPACE,
}
RDF = f"{{{NAMESPACES['rdf']}}}"
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
MAX_PACKETS = 8

GRAPH_START, GRAPH_END = re.compile(r"<(\w{1,20}:)?RDF[\s>]"), re.compile(r"</(\w{1,20}:)?RDF\s*>")
DECLARATION = re.compile(r"""xmlns:([A-Za-z_][\w.-]*)\s*=\s*["']([^"'<>&\s]+)["']""", re.ASCII)
USED_PREFIX = re.compile(r"[<\s]([A-Za-z_][\w.-]{0,40}):[A-Za-z_]", re.ASCII)
CONTROL_REFERENCE = re.compile(r"&#(x0*(1?[0-8bcef]|1[9ad]|fff[ef])|0*([0-8]|1[124-9]|2\d|3[01]));", re.I)
BARE_AMPERSAND = re.compile(r"&(?!(amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
BARE_BRACKET = re.compile(r"<(?![!?]|/?[A-Za-z_][\w.-]*:[A-Za-z_])")


def _plain_uri(uri: str) -> str:
    """Writers differ on the last "/" and on "https"."""
    return uri.partition(":")[2].rstrip("/")


PREFIXES = {_plain_uri(uri): prefix for prefix, uri in NAMESPACES.items()}


@dataclass(frozen=True)
class Structure:
    """A packet's properties, or the fields of a structure among them. Each is named "prefix:name"."""

    texts: defaultdict[str, list[str]]
    elements: defaultdict[str, list[Element]]

    def first(self, *names: str) -> str | None:
        return next((text for name in names for text in map(fields.text, self.texts[name]) if text), None)

    def within(self, name: str) -> list["Structure"]:
        """The structure of that name, or each one in the list of that name."""
        return [_structure([item]) for element in self.elements[name] for item in _items(element)]


def parse(packets: bytes) -> Structure:
    graphs = _graphs(fields.CONTROLS.sub("", fields.decoded_document(packets)))
    return _structure([description for graph in graphs for description in graph])


def _graphs(text: str) -> Iterator[Element]:
    """Only what lies between RDF's own tags is parsed, so padding and stray bytes around it cost nothing."""
    if "<!ENTITY" in text:  # XMP allows none, and they can be made to fill memory
        return
    position = 0
    for _ in range(MAX_PACKETS):
        start = GRAPH_START.search(text, position)
        if not start or not (end := GRAPH_END.search(text, start.end())):
            return
        declared = dict(DECLARATION.findall(text, position, start.start()))
        graph, position = text[start.start() : end.end()], end.end()
        with suppress(ParseError, ValueError):
            yield _parsed(graph, declared)


def _parsed(graph: str, declared: dict[str, str]) -> Element:
    try:
        return _within_namespaces(graph, declared)
    except ParseError:
        mended = BARE_BRACKET.sub("&lt;", BARE_AMPERSAND.sub("&amp;", CONTROL_REFERENCE.sub("", graph)))
        forgotten = {prefix: NAMESPACES.get(prefix, f"urn:{prefix}") for prefix in USED_PREFIX.findall(graph)}
        return _within_namespaces(mended, forgotten | declared)


def _within_namespaces(graph: str, namespaces: dict[str, str]) -> Element:
    own = {prefix: uri for prefix, uri in namespaces.items() if not prefix.lower().startswith("xml")}
    declarations = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in own.items())
    packet: Element = fromstring(f"<packet {declarations}>{graph}</packet>")
    return packet[0]


def _structure(nodes: list[Element]) -> Structure:
    """A field may be an attribute or an element, of the node itself or of a description in it."""
    found = Structure(defaultdict(list), defaultdict(list))
    for node in (each for outer in nodes for each in (outer, *outer.findall(f"{RDF}Description"))):
        for name, value in node.attrib.items():
            found.texts[_short(name)].append(value)
        for element in node:
            found.elements[_short(element.tag)].append(element)
            found.texts[_short(element.tag)] += map(_text, _items(element))
    return found


def _items(element: Element) -> list[Element]:
    items = element.findall(f"*/{RDF}li")
    return sorted(items, key=lambda item: item.get(LANGUAGE) != "x-default") or [element]


def _text(item: Element) -> str:
    """A value that has qualifiers stands one level further down."""
    qualified = item.findtext(f"{RDF}value") or item.findtext(f"{RDF}Description/{RDF}value")
    return qualified or item.text or ""


def _short(name: str) -> str:
    uri, _, local = name.removeprefix("{").rpartition("}")
    return f"{PREFIXES.get(_plain_uri(uri))}:{local}"
