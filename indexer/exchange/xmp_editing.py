"""Adds keywords to an XMP packet. Every byte outside its keyword list stays as it is."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from annotate.errors import SightwordsError
from indexer.files.metadata.rdf import NAMESPACES

RDF, DC = NAMESPACES["rdf"], NAMESPACES["dc"]
GRAPH, DESCRIPTION, ITEM, SUBJECT = f"{RDF} RDF", f"{RDF} Description", f"{RDF} li", f"{DC} subject"
EMPTY_ELEMENT = re.compile(rb"<[^>]*/>")
NEW_PACKET = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="Sightwords">
<rdf:RDF xmlns:rdf="{RDF}">
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()


@dataclass
class _Layout:
    """Positions are in bytes."""

    subject: slice | None = None
    keywords: list[str] = field(default_factory=list)
    graph_end: int | None = None
    about: str = ""


def with_keywords(packet: bytes, keywords: Sequence[str]) -> bytes:
    """An empty `packet` gives a new one. One that has all the keywords comes back unchanged."""
    try:
        encoding = _encoding(packet)
        data = packet.decode(encoding).encode() if packet.strip() else NEW_PACKET
        layout = _layout(data)
    except (expat.ExpatError, UnicodeError) as error:
        raise SightwordsError(f"It is not well-formed XMP ({error}).") from error
    if layout.graph_end is None:
        raise SightwordsError("It is not XMP: it has no rdf:RDF with a place for keywords.")
    known = {keyword.strip().casefold() for keyword in layout.keywords}
    added = [keyword for keyword in keywords if keyword.casefold() not in known]
    if not added:
        return packet
    items = "".join(f"    <rdf:li>{escape(keyword)}</rdf:li>\n" for keyword in layout.keywords + added)
    # The packet may use other prefixes, so what is new declares its own.
    declared, bag = f'xmlns:rdf="{RDF}" xmlns:dc="{DC}"', f"\n   <rdf:Bag>\n{items}   </rdf:Bag>\n  "
    if layout.subject:
        place, new = layout.subject, f"<dc:subject {declared}>{bag}</dc:subject>"
    else:
        place = slice(layout.graph_end, layout.graph_end)
        new = (
            f" <rdf:Description rdf:about={quoteattr(layout.about)} {declared}>\n"
            f"  <dc:subject>{bag}</dc:subject>\n </rdf:Description>\n"
        )
    return (data[: place.start] + new.encode() + data[place.stop :]).decode().encode(encoding)


def _encoding(packet: bytes) -> str:
    """One that keeps a byte-order mark as a character, and so writes back exactly what it read."""
    found = json.detect_encoding(packet).removesuffix("-sig")
    return found + ("-le" if packet[0] == 0xFF else "-be") if found in ("utf-16", "utf-32") else found


def _layout(data: bytes) -> _Layout:
    layout, parser = _Layout(), expat.ParserCreate("utf-8", " ")
    names: list[str] = []
    starts: list[int] = []

    def in_subject() -> bool:
        """Lists nested deeper belong to other documents, such as those that this one was made from."""
        return GRAPH in names and names[names.index(GRAPH) :][1:3] == [DESCRIPTION, SUBJECT]

    def start(name: str, attributes: dict[str, str]) -> None:
        names.append(name)
        starts.append(parser.CurrentByteIndex)
        if names[-2:] == [GRAPH, DESCRIPTION]:
            layout.about = attributes.get(f"{RDF} about", "")
            if SUBJECT in attributes:
                raise SightwordsError("Its keywords are not a list, so none can be added.")
        elif in_subject() and name in (SUBJECT, ITEM):
            layout.keywords.append("")

    def text(characters: str) -> None:
        if in_subject():
            layout.keywords[-1] += characters if names[-1] in (SUBJECT, ITEM) else ""

    def end(name: str) -> None:
        empty = EMPTY_ELEMENT.match(data, starts[-1])
        if name == SUBJECT and in_subject():
            layout.subject = slice(
                starts[-1], (empty.end() if empty else data.index(b">", parser.CurrentByteIndex) + 1)
            )
        elif name == GRAPH and not empty:
            layout.graph_end = parser.CurrentByteIndex
        names.pop()
        starts.pop()

    def refuse_doctype(*_: object) -> None:
        raise SightwordsError("It has a document type declaration, which XMP does not allow.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text, refuse_doctype
    parser.Parse(data, True)
    layout.keywords = [keyword.strip() for keyword in layout.keywords if keyword.strip()]
    return layout
