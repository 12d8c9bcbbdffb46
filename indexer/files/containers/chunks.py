"""The formats that are a row of marked pieces: JPEG, PNG, WebP and GIF."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from indexer.files.containers.blocks import MAX_BLOCK_BYTES, Blocks, ColourCoding
from indexer.files.containers.photoshop import IPTC_RESOURCE, add_resources
from indexer.files.containers.tiff import add_exif

JPEG_MARKER = re.compile(rb"\xff([\xc0-\xcf\xd9-\xef\xfe])(..)", re.DOTALL)
APP1, APP13, COMMENT, START_OF_SCAN, END_OF_IMAGE = 0xE1, 0xED, 0xFE, 0xDA, 0xD9
FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
SEARCH_BYTES = 4096
MAX_PIECES = 500_000  # a PNG of 2 GiB has half as many chunks, and no other format comes near
XMP = b"http://ns.adobe.com/xap/1.0/\0"
EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
CHECKSUM = re.compile(rb"HasExtendedXMP\W+(\w{32})")
PHOTOSHOP = b"Photoshop 3.0\0"
PNG_TEXTS = ("title", "description", "comment", "author", "copyright", "creation time", "software")
PNG_PROFILES = ("exif", "app1", "xmp", "iptc", "8bim")
PNG_KEYWORDS = (*PNG_TEXTS, "xml:com.adobe.xmp", *(f"raw profile type {name}" for name in PNG_PROFILES))
GIF_XMP = b"\x21\xff\x0bXMP DataXMP"


def jpeg_blocks(file: IO[bytes]) -> Blocks:
    blocks = Blocks()
    exif: list[bytearray] = []
    packets, resources, extended = bytearray(), bytearray(), {}
    for marker, data in _jpeg_segments(file):
        if marker in FRAME_MARKERS and len(data) >= 5:
            blocks.size = int.from_bytes(data[3:5]), int.from_bytes(data[1:3])
        elif marker == APP1 and data.startswith(EXTENDED_XMP):
            # Its header ends with a checksum of 32 characters, the whole length, and this part's offset.
            part = data[len(EXTENDED_XMP) :]
            extended[part[:32], part[36:40]] = part[40:]
        elif marker == APP1 and b"exif\0" in data[:16].lower():
            if exif and data[6:8] not in (b"II", b"MM"):
                exif[-1] += data[6:]  # a block too long for one segment goes on in the next
            else:
                exif.append(bytearray(data))
        elif marker == APP1 and (data.startswith(XMP) or b":RDF" in data):
            packets += data.removeprefix(XMP)  # a packet in UTF-16 is known by its first bytes
        elif marker == APP13:
            resources += data.removeprefix(PHOTOSHOP)
        elif marker == COMMENT:
            blocks.texts.setdefault("comment", data)
    # The main packet names its extension. An editor may have left an older one behind.
    checksums = CHECKSUM.findall(packets)[:1]
    named = {key: part for key, part in extended.items() if key[0] in checksums} or extended
    blocks.xmp = bytes(packets) + b"".join(part for _, part in sorted(named.items()))
    add_resources(blocks, bytes(resources))
    for block in exif[:4]:
        add_exif(blocks, bytes(block))
    return blocks


def _jpeg_segments(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Those before the pixels. Stray bytes between two segments are passed over, as decoders do."""
    position = 2
    while position < MAX_BLOCK_BYTES:
        file.seek(position)
        window = file.read(SEARCH_BYTES)
        if not (found := JPEG_MARKER.search(window)):
            if len(window) < SEARCH_BYTES:
                return
            position += SEARCH_BYTES - 3  # a marker may lie across the window's end
            continue
        marker, length = found[1][0], max(int.from_bytes(found[2]) - 2, 0)
        if marker in (START_OF_SCAN, END_OF_IMAGE):
            return
        file.seek(position + found.end())
        yield marker, file.read(length)
        position += found.end() + length


def png_blocks(file: IO[bytes]) -> Blocks:
    """Metadata may follow the pixels, so the whole file is stepped through."""
    blocks, texts, position = Blocks(), dict[str, bytes](), 8
    for _ in range(MAX_PIECES):
        file.seek(position)
        if len(header := file.read(8)) < 8:
            break
        length, kind = struct.unpack(">I4s", header)
        position += length + 12
        if kind not in (b"IHDR", b"cICP", b"eXIf", b"tEXt", b"zTXt", b"iTXt"):
            continue
        data = file.read(min(length, MAX_BLOCK_BYTES))
        if kind == b"IHDR":
            blocks.size = int.from_bytes(data[:4]), int.from_bytes(data[4:8])
        elif kind == b"cICP" and len(data) >= 2:
            blocks.colour_coding = ColourCoding(data[0], data[1])
        elif kind == b"eXIf" and not blocks.exif:
            add_exif(blocks, data)
        elif kind.endswith(b"Xt"):
            keyword, _, rest = data.partition(b"\0")
            if (name := keyword.decode("latin-1").lower()) in PNG_KEYWORDS and name not in texts:
                texts[name] = _png_text(kind, rest)
    profiles = {name: _raw_profile(texts.get(f"raw profile type {name}", b"")) for name in PNG_PROFILES}
    blocks.texts = {name: texts[name] for name in PNG_TEXTS if name in texts}
    blocks.xmp += texts.get("xml:com.adobe.xmp", b"") + profiles["xmp"]
    if profiles["iptc"] and IPTC_RESOURCE not in profiles["iptc"]:
        blocks.iptc = profiles["iptc"]
    add_resources(blocks, profiles["iptc"] + profiles["8bim"])
    add_exif(blocks, profiles["exif"] or profiles["app1"])
    return blocks


def _png_text(kind: bytes, data: bytes) -> bytes:
    is_compressed = kind == b"zTXt" or (kind == b"iTXt" and data.startswith(b"\1"))
    if kind == b"zTXt":
        data = data[1:]
    elif kind == b"iTXt":
        data = data[2:].split(b"\0", 2)[-1]  # after the language, and the keyword in that language
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(data, MAX_BLOCK_BYTES) if is_compressed else data
    return b""


def _raw_profile(text: bytes) -> bytes:
    """ImageMagick and Exiv2 keep a block as text: its name ("IPTC profile"), its length, then hexadecimal."""
    digits = re.sub(rb"[^0-9a-fA-F]", b"", text.lstrip().split(b"\n", 2)[-1])
    return bytes.fromhex(digits[: len(digits) // 2 * 2].decode())


def webp_blocks(file: IO[bytes]) -> Blocks:
    """Chunks count even where the writer forgot to announce them in the header."""
    blocks, position = Blocks(), 12
    for _ in range(MAX_PIECES):
        file.seek(position)
        if len(header := file.read(8)) < 8:
            break
        kind, length = struct.unpack("<4sI", header)
        position += 8 + length + length % 2
        if kind == b"EXIF" and not blocks.exif:
            add_exif(blocks, file.read(min(length, MAX_BLOCK_BYTES)))
        elif kind in (b"XMP ", b"XMP\0") and not blocks.xmp:
            blocks.xmp = file.read(min(length, MAX_BLOCK_BYTES))
        elif blocks.size is None and kind.startswith(b"VP8"):
            blocks.size = _webp_size(kind, int.from_bytes(file.read(10), "little"))
    return blocks


def _webp_size(kind: bytes, bits: int) -> tuple[int, int]:
    if kind == b"VP8X":
        return (bits >> 32 & 0xFFFFFF) + 1, (bits >> 56) + 1
    if kind == b"VP8L":
        return (bits >> 8 & 0x3FFF) + 1, (bits >> 22 & 0x3FFF) + 1
    return bits >> 48 & 0x3FFF, bits >> 64 & 0x3FFF


def gif_blocks(file: IO[bytes]) -> Blocks:
    """XMP lies in a GIF as plain text, not cut into pieces as the format's other blocks are."""
    file.seek(0)
    data = file.read(MAX_BLOCK_BYTES)
    packet = data.partition(GIF_XMP)[2].partition(b"\x01\xff\xfe")[0]
    return Blocks(
        xmp=packet, size=(int.from_bytes(data[6:8], "little"), int.from_bytes(data[8:10], "little"))
    )
