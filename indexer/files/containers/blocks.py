"""What a file holds beside its pixels, not yet interpreted."""

from dataclasses import dataclass, field
from typing import Any

Size = tuple[int, int]
Tags = dict[int, Any]
"""A TIFF directory. A value is bytes, a number, or a tuple of numbers."""

MAX_BLOCK_BYTES = 32 * 2**20  # Photoshop's edit history can fill many megabytes of XMP


@dataclass(frozen=True)
class ColourCoding:
    """The numbers by which H.273 names a colour space. HDR photos have them in place of an ICC profile."""

    primaries: int
    transfer: int


@dataclass
class Blocks:
    exif: Tags = field(default_factory=dict)
    gps: Tags = field(default_factory=dict)
    xmp: bytes = b""
    """One packet, or several after each other."""
    iptc: bytes = b""
    iptc_digest: bytes = b""
    """The MD5 that `iptc` had when a program last brought it and XMP into line."""
    texts: dict[str, bytes] = field(default_factory=dict)
    """A PNG's own "title", "description" and so on, and a JPEG's "comment"."""
    size: Size | None = None
    """Of the picture as it is stored, before any turn."""
    orientation: int = 1
    """EXIF's code for the turn that the file asks for."""
    turned_by_decoder: int = 1
    """EXIF's code for the turn that this format's decoder makes unasked."""
    colour_coding: ColourCoding | None = None
