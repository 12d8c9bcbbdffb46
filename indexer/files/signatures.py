"""How the first bytes of a file show its format."""

import re

HEAD_BYTES = 512
SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WEBP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "RAW": rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD-RAW|....ftypcrx |II....HEAPCCDR|\0MRM",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "AVIF": rb"....ftyp(....){0,8}avi[fs]",
    "HEIF": rb"....ftyp(hei[cxms]|hev[cxms]|mif[12]|msf1)",
}
"""In order: the first that matches a file's start decides. Pillow's plugins have the same names."""
CONTAINERS = {
    "mov": rb"....(ftyp|moov|mdat|wide|free|skip|pnot)",
    "matroska": rb"\x1aE\xdf\xa3",
    "avi": rb"RIFF....AVI ",
    "mpegts": rb"(G.{187}){2}G|(....G.{187}){2}....G",
    "mpeg": rb"\0\0\x01\xba",
    "asf": rb"0&\xb2u\x8ef\xcf\x11",
    "flv": rb"FLV\x01",
    "ogg": rb"OggS",
    "dv": rb"\x1f\x07\0[\x3f\xbf]",
    "mxf": rb"\x06\x0e\x2b\x34\x02\x05\x01\x01",
}
"""Those of videos, by the name of FFmpeg's reader. None of them is a list of other files."""
_ANY_PICTURE = re.compile(b"|".join(SIGNATURES.values()), re.DOTALL)


def format_of(head: bytes) -> str | None:
    """A key of `SIGNATURES`."""
    return _first_match(SIGNATURES, head)


def container_of(head: bytes) -> str | None:
    """A key of `CONTAINERS`. HEIF, AVIF and CR3 start as an MP4 does, but are pictures."""
    return None if is_picture(head) else _first_match(CONTAINERS, head)


def is_picture(head: bytes) -> bool:
    return _ANY_PICTURE.match(head) is not None


def _first_match(signatures: dict[str, bytes], head: bytes) -> str | None:
    return next((name for name, magic in signatures.items() if re.match(magic, head, re.DOTALL)), None)
