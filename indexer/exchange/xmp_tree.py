"""An XMP packet's elements with their places in its bytes, which ElementTree does not keep."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from annotate.errors import SightwordsError
from indexer.files.metadata.rdf import NAMESPACES

RDF = NAMESPACES["rdf"]
START_TAG = re.compile(rb"""<([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*>""")
ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")


def spellings(name: str) -> set[str]:
    """How the parser may call a name such as "dc:subject". Writers differ on a namespace's last slash."""
    prefix, _, local = name.partition(":")
    uri = NAMESPACES[prefix].rstrip("/")
    return {f"{uri} {local}", f"{uri}/ {local}"}


def declarations(*prefixes: str) -> str:
    """A packet may use other prefixes, so what is new declares its own."""
    return " ".join(f'xmlns:{prefix}="{NAMESPACES[prefix]}"' for prefix in prefixes)


@dataclass
class XmpElement:
    """Positions are in bytes. `start` includes the white space before it, which goes with it."""

    name: str
    attributes: dict[str, str]
    start: int
    tag: str
    """As it is written, such as "rdf:li"."""
    content_start: int = 0
    content_end: int | None = None
    """None for an element that is written as one tag."""
    end: int = 0
    text: str = ""
    children: list["XmpElement"] = field(default_factory=list)

    def descendants(self, name: str) -> list["XmpElement"]:
        found, unseen = [], self.children[::-1]
        while unseen:
            element = unseen.pop()
            if element.name == name:
                found.append(element)
            else:
                unseen += element.children[::-1]
        return found

    def field_value(self, name: str) -> str:
        """Of a structure, whose fields are attributes or elements, of its own or of a description in it."""
        for node in (self, *(child for child in self.children if child.name == f"{RDF} Description")):
            for key in spellings(name) & node.attributes.keys():
                return node.attributes[key].strip()
            for child in (child for child in node.children if child.name in spellings(name)):
                return child.value
        return ""

    def written_attributes(self, data: bytes) -> Iterator[tuple[str, re.Match[bytes]]]:
        """Each one's name, and where it stands. The parser keeps their order, less the declarations."""
        written = ATTRIBUTE.finditer(data, data.index(b"<", self.start), self.content_start)
        plain = (each for each in written if each[1].partition(b":")[0] != b"xmlns")
        return zip(self.attributes, plain, strict=True)

    @property
    def value_holder(self) -> "XmpElement":
        """An item with qualifiers holds its text in an `rdf:value`."""
        return next(iter(self.descendants(f"{RDF} value")), self)

    @property
    def value(self) -> str:
        return self.value_holder.text.strip()


def parse_tree(data: bytes) -> XmpElement:
    parser, open_elements = expat.ParserCreate("utf-8", " "), [XmpElement("", {}, 0, "")]
    parser.buffer_text = True

    def before_spaces(position: int) -> int:
        while position and data[position - 1] in b" \t\r\n":
            position -= 1
        return position

    def start(name: str, attributes: dict[str, str]) -> None:
        tag = START_TAG.match(data, parser.CurrentByteIndex)
        assert tag, "expat has just read this tag"
        element = XmpElement(name, attributes, before_spaces(tag.start()), tag[1].decode(), tag.end())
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
