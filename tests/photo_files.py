"""Small photo files with known pixels and metadata, in every format."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
from PIL import Image
from PIL.ExifTags import IFD

from indexer.files.metadata.rdf import NAMESPACES

CORNERS = np.array([[[220, 30, 30], [30, 200, 30]], [[30, 30, 220], [240, 240, 240]]], np.uint8)
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "HEIF")


def quarters(width=96, height=64):
    """A different colour in each corner, so that any turn or mirroring shows."""
    return Image.fromarray(CORNERS).resize((width, height), Image.Resampling.NEAREST)


def corners_of(pixels):
    height, width = pixels.shape[:2]
    return pixels[np.ix_([height // 4, 3 * height // 4], [width // 4, 3 * width // 4])].astype(int)


def saved(image, format="JPEG", **options):
    buffer = io.BytesIO()
    if format == "HEIF":
        pillow_heif.from_pillow(image).save(buffer, **options)
    else:
        image.save(buffer, format, **options)
    return buffer.getvalue()


def exif_block(main=None, details=None, gps=None):
    exif = Image.Exif()
    exif.update(main or {})
    for directory, tags in ((IFD.Exif, details), (IFD.GPSInfo, gps)):
        if tags:
            exif[directory] = tags
    return exif.tobytes()


def xmp_packet(body="", attributes=""):
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {declared}>'
        f'<rdf:Description rdf:about="" {attributes}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


def xmp_list(name, *items, kind="Bag"):
    return (
        f"<{name}><rdf:{kind}>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:{kind}></{name}>"
    )


def keyword_packet(*keywords):
    return xmp_packet(xmp_list("dc:subject", *keywords))


def iptc_block(*datasets):
    """`datasets` are pairs of a number and bytes."""
    return b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(data)) + data for number, data in datasets)


def iptc_resource(block):
    return b"8BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block


def with_segment(jpeg, marker, data):
    return jpeg[:2] + bytes([0xFF, marker]) + struct.pack(">H", len(data) + 2) + data + jpeg[2:]


def with_iptc(jpeg, *datasets):
    return with_segment(jpeg, 0xED, b"Photoshop 3.0\0" + iptc_resource(iptc_block(*datasets)))


def with_png_chunk(png, kind, data):
    return png[:33] + png_chunk(kind, data) + png[33:]


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def dng(width=640, height=480, orientation=1, preview=None):
    """Sensor data of `quarters`, behind a first picture that is `preview` or else a tiny black one."""
    scene = np.asarray(quarters(width, height)).astype(float) / 255
    rows, columns = np.indices((height, width))
    mosaic = (scene[rows, columns, rows % 2 + columns % 2] ** 2.2 * 4095).astype("<u2").tobytes()
    preview = preview or Image.new("RGB", (32, 24))
    file = bytearray(8)

    def put(data):
        file.extend(data + b"\0" * (len(data) % 2))
        return len(file) - len(data) - len(data) % 2

    def directory(size, data, tags):
        tags |= {256: ("I", size[0]), 257: ("I", size[1]), 259: ("H", 1), 278: ("I", size[1])}
        tags |= {273: ("I", put(data)), 279: ("I", len(data))}
        entries = b""
        for tag, (code, *values) in sorted(tags.items()):
            packed = struct.pack(f"<{len(values)}{code.replace('c', 'B')}", *values)
            value = packed if len(packed) <= 4 else struct.pack("<I", put(packed))
            entries += struct.pack("<HHI4s", tag, " BcHI".index(code), len(values), value)
        return put(struct.pack("<H", len(tags)) + entries + bytes(4))

    sensor = {254: ("I", 0), 258: ("H", 16), 262: ("H", 32803), 277: ("H", 1), 50717: ("H", 4095)}
    sensor |= {33421: ("H", 2, 2), 33422: ("B", 0, 1, 1, 2)}
    first = {254: ("I", 1), 258: ("H", 8, 8, 8), 262: ("H", 2), 274: ("H", orientation), 277: ("H", 3)}
    first |= {271: ("c", *b"Acme\0"), 272: ("c", *b"One\0"), 36867: ("c", *b"2021:05:06 07:08:09\0")}
    first |= {330: ("I", directory((width, height), mosaic, sensor)), 50706: ("B", 1, 4, 0, 0)}
    offset = directory(preview.size, preview.tobytes(), first)
    return b"II*\0" + struct.pack("<I", offset) + bytes(file[8:])
