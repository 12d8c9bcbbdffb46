"""How the first bytes of a file show its format."""

import re

HEAD_BYTES = 64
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
    "video": rb"....(ftyp|moov|mdat|wide)|RIFF....AVI |\x1aE\xdf\xa3",
}
"""In order: the first that matches a file's start decides. Pillow's plugins have the same names."""


def format_of(head: bytes) -> str | None:
    return next((name for name, magic in SIGNATURES.items() if re.match(magic, head, re.DOTALL)), None)


def is_picture(head: bytes) -> bool:
    return format_of(head) not in (None, "video")
