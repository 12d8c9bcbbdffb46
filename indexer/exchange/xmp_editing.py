"""Reads and changes an XMP packet's lists, values and face regions. Every other byte stays as it is."""

import json
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from annotate.errors import SightwordsError
from indexer.exchange.xmp_tree import RDF, XmpElement, declarations, parse_tree, spellings

GRAPH, DESCRIPTION, ITEM, ABOUT = (f"{RDF} {name}" for name in ("RDF", "Description", "li", "about"))
NEW_PACKET = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="Sightwords">
<rdf:RDF xmlns:rdf="{RDF}">
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()
ORDERED_LISTS = ("digiKam:TagsList",)
TRANSLATED = ("dc:description", "tiff:ImageDescription")
LANGUAGE = "http://www.w3.org/XML/1998/namespace lang"
REGIONS = "mwg-rs:Regions"

Splice = tuple[int, int, str]
"""The bytes from one position to another, and what takes their place."""


class XmpPacket:
    """Lists are named as in `NAMESPACES`, such as "dc:subject". Empty bytes give a new packet."""

    def __init__(self, packet: bytes) -> None:
        try:
            self._encoding = _encoding(packet)
            self._data = packet.decode(self._encoding).encode() if packet.strip() else NEW_PACKET
            graphs = parse_tree(self._data).descendants(GRAPH)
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
        return self._spliced(
            [splice for name, items in lists.items() for splice in self._splices(name, items)]
        )

    def value(self, name: str) -> str:
        """Empty if there is none. Of a text in several languages, the default."""
        attributes = (
            one.attributes[key]
            for one in self._descriptions
            for key in spellings(name) & one.attributes.keys()
        )
        elements = (_default_item(found).value for _, found in self._elements(name))
        return next(chain(attributes, elements), "").strip()

    def with_value(self, name: str, value: str) -> bytes:
        """In the place of the one that is there. An empty value removes it, but not its translations.

        XMP repeats the default text under its own language, and the two change together.
        """
        for description in self._descriptions:
            for key, written in description.written_attributes(self._data):
                if key in spellings(name):
                    return self._spliced(
                        [(*written.span(2), quoteattr(value)) if value else (*written.span(), "")]
                    )
        splices = []
        for description, found in self._elements(name)[:1]:
            items = found.descendants(ITEM) or [found]
            alike = [item for item in items if item.value == _default_item(found).value]
            if len(items) > 1 or (value and not items[0].children):
                return self._spliced([_new_text(item, value) for item in alike])
            splices.append(_removal(description, found))
        content = escape(value)
        if name in TRANSLATED:
            content = f'<rdf:Alt><rdf:li xml:lang="x-default">{content}</rdf:li></rdf:Alt>'
        return self._spliced([*splices, self._addition(name, content)] if value else splices)

    def region_names(self) -> list[str]:
        """One for each of MWG's regions, and so an empty one for a face that nobody has named."""
        return [region.field_value("mwg-rs:Name") for _, _, regions in self._regions() for region in regions]

    def without_regions(self, names: Collection[str]) -> bytes:
        splices = []
        for description, found, regions in self._regions():
            gone = [(one.start, one.end, "") for one in regions if one.field_value("mwg-rs:Name") in names]
            splices += [_removal(description, found)] if gone and len(gone) == len(regions) else gone
        return self._spliced(splices)

    def with_regions(self, items: str, dimensions: str) -> bytes:
        """Both are XML. The dimensions are written only with a first region."""
        for _, _, regions in self._regions():
            if regions:
                return self._spliced([(regions[-1].end, regions[-1].end, items)])
        content = (
            f"\n  <rdf:Description {declarations('stDim')}>\n   {dimensions}"
            f"\n   <mwg-rs:RegionList><rdf:Bag>{items}\n   </rdf:Bag></mwg-rs:RegionList>"
            "\n  </rdf:Description>"
        )
        empty = [_removal(description, found) for description, found, _ in self._regions()]
        return self._spliced([*empty, self._addition(REGIONS, content)])

    def _regions(self) -> list[tuple[XmpElement, XmpElement, list[XmpElement]]]:
        return [(one, found, found.descendants(ITEM)) for one, found in self._elements(REGIONS)]

    def _spliced(self, splices: Sequence[Splice]) -> bytes:
        pieces, position = [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            pieces += [self._data[position:start], text.encode()]
            position = end
        return b"".join([*pieces, self._data[position:]]).decode().encode(self._encoding)

    def _elements(self, name: str) -> list[tuple[XmpElement, XmpElement]]:
        """Each element of that name, after the description that holds it."""
        names = spellings(name)
        return [(one, child) for one in self._descriptions for child in one.children if child.name in names]

    def _find(self, name: str) -> list[tuple[XmpElement, XmpElement]]:
        if any(spellings(name) & description.attributes.keys() for description in self._descriptions):
            raise SightwordsError("Its keywords are not a list, so none can be added.")
        return self._elements(name)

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
                splices.append(_removal(description, found))
        if added := [item for item in wanted if item not in kept]:
            if last_item:
                splices.append((last_item.end, last_item.end, _items(added, last_item.tag)))
            else:
                kind = "Seq" if name in ORDERED_LISTS else "Bag"
                content = f"\n   <rdf:{kind}>{_items(added, 'rdf:li')}\n   </rdf:{kind}>\n  "
                splices.append(self._addition(name, content))
        return splices

    def _addition(self, name: str, content: str) -> Splice:
        about = quoteattr(self._descriptions[0].attributes.get(ABOUT, "") if self._descriptions else "")
        description = (
            f"\n <rdf:Description rdf:about={about} {declarations('rdf', name.partition(':')[0])}>"
            f"\n  <{name}>{content}</{name}>\n </rdf:Description>"
        )
        return self._graph_end, self._graph_end, description


def _removal(description: XmpElement, found: XmpElement) -> Splice:
    """A description that holds nothing else goes too."""
    is_alone = len(description.children) == 1 and description.attributes.keys() <= {ABOUT}
    gone = description if is_alone else found
    return gone.start, gone.end, ""


def _new_text(item: XmpElement, text: str) -> Splice:
    holder = item.value_holder
    if holder.content_end is None:
        return holder.end - len("/>"), holder.end, f">{escape(text)}</{holder.tag}>"
    return holder.content_start, holder.content_end, escape(text)


def _default_item(found: XmpElement) -> XmpElement:
    return min(
        found.descendants(ITEM) or [found], key=lambda item: item.attributes.get(LANGUAGE) != "x-default"
    )


def _items(items: Sequence[str], tag: str) -> str:
    return "".join(f"\n    <{tag}>{escape(item)}</{tag}>" for item in items)


def _encoding(packet: bytes) -> str:
    """One that keeps a byte-order mark as a character, and so writes back exactly what it read."""
    found = json.detect_encoding(packet).removesuffix("-sig")
    return found + ("-le" if packet[0] == 0xFF else "-be") if found in ("utf-16", "utf-32") else found
