"""Reads and changes the lists of an XMP packet. Every byte but the items added or removed stays as it is."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from annotate.errors import SightwordsError
from indexer.files.metadata.rdf import NAMESPACES

RDF = NAMESPACES["rdf"]
GRAPH, DESCRIPTION, ITEM, ABOUT = (f"{RDF} {name}" for name in ("RDF", "Description", "li", "about"))
START_TAG = re.compile(rb"""<([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*>""")
NEW_PACKET = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="Sightwords">
<rdf:RDF xmlns:rdf="{RDF}">
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()
ORDERED_LISTS = ("digiKam:TagsList",)

Splice = tuple[int, int, str]
"""The bytes from one position to another, and what takes their place."""


@dataclass
class _Element:
    """Positions are in bytes. `start` includes the white space before it, which goes with it."""

    name: str
    attributes: dict[str, str]
    start: int
    prefix: str
    content_end: int | None = None
    """None for an element that is written as one tag."""
    end: int = 0
    text: str = ""
    children: list["_Element"] = field(default_factory=list)

    def descendants(self, name: str) -> list["_Element"]:
        found, unseen = [], self.children[::-1]
        while unseen:
            element = unseen.pop()
            if element.name == name:
                found.append(element)
            else:
                unseen += element.children[::-1]
        return found

    @property
    def value(self) -> str:
        """An item with qualifiers holds its text in an `rdf:value`."""
        return next(iter(self.descendants(f"{RDF} value")), self).text.strip()


class XmpPacket:
    """Lists are named as in `NAMESPACES`, such as "dc:subject". Empty bytes give a new packet."""

    def __init__(self, packet: bytes) -> None:
        try:
            self._encoding = _encoding(packet)
            self._data = packet.decode(self._encoding).encode() if packet.strip() else NEW_PACKET
            graphs = _parse(self._data).descendants(GRAPH)
        except (expat.ExpatError, UnicodeError) as error:
            raise SightwordsError(f"It is not well-formed XMP ({error}).") from error
        if not graphs or graphs[0].content_end is None:
            raise SightwordsError("It is not XMP: it has no rdf:RDF with a place for keywords.")
        self._graph_end = graphs[0].content_end
        # Lists nested deeper belong to other documents, such as those that this one was made from.
        self._descriptions = [child for child in graphs[0].children if child.name == DESCRIPTION]

    def items(self, name: str) -> list[str]:
        values = (item.value for _, found in self._find(name) for item in found.descendants(ITEM) or [found])
        return [value for value in values if value]

    def with_lists(self, lists: Mapping[str, Sequence[str]]) -> bytes:
        """Items that stay keep their places, and new ones follow them. An emptied list is removed."""
        splices = [splice for name, items in lists.items() for splice in self._splices(name, items)]
        pieces, position = [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            pieces += [self._data[position:start], text.encode()]
            position = end
        return b"".join([*pieces, self._data[position:]]).decode().encode(self._encoding)

    def _find(self, name: str) -> list[tuple[_Element, _Element]]:
        """Each element of that name, after the description that holds it."""
        prefix, _, local = name.partition(":")
        uri = NAMESPACES[prefix].rstrip("/")
        spellings = {f"{uri} {local}", f"{uri}/ {local}"}
        if any(spellings & description.attributes.keys() for description in self._descriptions):
            raise SightwordsError("Its keywords are not a list, so none can be added.")
        return [
            (one, child) for one in self._descriptions for child in one.children if child.name in spellings
        ]

    def _splices(self, name: str, items: Sequence[str]) -> list[Splice]:
        wanted, had = dict.fromkeys(items), set(self.items(name))
        if had == wanted.keys():
            return []
        splices: list[Splice] = []
        last_item, kept = None, set()
        for description, found in self._find(name):
            listed = found.descendants(ITEM)
            if wanted and listed:
                kept |= {item.value for item in listed}
                splices += [(item.start, item.end, "") for item in listed if item.value not in wanted]
                last_item = listed[-1]
            else:
                is_alone = len(description.children) == 1 and description.attributes.keys() <= {ABOUT}
                gone = description if is_alone else found
                splices.append((gone.start, gone.end, ""))
        if added := [item for item in wanted if item not in kept]:
            if last_item:
                splices.append((last_item.end, last_item.end, _items(added, last_item.prefix)))
            else:
                splices.append((self._graph_end, self._graph_end, self._new_list(name, added)))
        return splices

    def _new_list(self, name: str, items: Sequence[str]) -> str:
        """The packet may use other prefixes, so what is new declares its own."""
        prefix, kind = name.partition(":")[0], "Seq" if name in ORDERED_LISTS else "Bag"
        about = quoteattr(self._descriptions[0].attributes.get(ABOUT, "") if self._descriptions else "")
        return (
            f'\n <rdf:Description rdf:about={about} xmlns:rdf="{RDF}" xmlns:{prefix}="{NAMESPACES[prefix]}">'
            f"\n  <{name}>\n   <rdf:{kind}>{_items(items, 'rdf:')}\n   </rdf:{kind}>\n  </{name}>"
            "\n </rdf:Description>"
        )


def _items(items: Sequence[str], prefix: str) -> str:
    return "".join(f"\n    <{prefix}li>{escape(item)}</{prefix}li>" for item in items)


def _encoding(packet: bytes) -> str:
    """One that keeps a byte-order mark as a character, and so writes back exactly what it read."""
    found = json.detect_encoding(packet).removesuffix("-sig")
    return found + ("-le" if packet[0] == 0xFF else "-be") if found in ("utf-16", "utf-32") else found


def _parse(data: bytes) -> _Element:
    """The tree with the position of each element, which ElementTree does not keep."""
    parser, open_elements = expat.ParserCreate("utf-8", " "), [_Element("", {}, 0, "")]
    parser.buffer_text = True

    def before_spaces(position: int) -> int:
        while position and data[position - 1] in b" \t\r\n":
            position -= 1
        return position

    def start(name: str, attributes: dict[str, str]) -> None:
        tag = START_TAG.match(data, parser.CurrentByteIndex)
        assert tag, "expat has just read this tag"
        prefix = "".join(tag[1].decode().rpartition(":")[:2])
        element = _Element(name, attributes, before_spaces(tag.start()), prefix)
        element.end = tag.end() if tag[0].endswith(b"/>") else 0
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def text(characters: str) -> None:
        open_elements[-1].text += characters

    def end(_: str) -> None:
        element = open_elements.pop()
        if not element.end:
            element.content_end = before_spaces(parser.CurrentByteIndex)
            element.end = data.index(b">", parser.CurrentByteIndex) + 1

    def refuse_doctype(*_: object) -> None:
        raise SightwordsError("It has a document type declaration, which XMP does not allow.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text, refuse_doctype
    parser.Parse(data, True)
    return open_elements[0]
