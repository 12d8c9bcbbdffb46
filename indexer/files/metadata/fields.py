"""Turns stored values into text, numbers and positions. Each gives None for a value that makes no sense."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

MAX_TEXT = 10_000  # characters; IPTC's own limit on a caption is 2,000
MAX_KEYWORD = 200
MAX_KEYWORDS = 1000

COMPANY_SUFFIX = re.compile(r",? (corp|co\b|company|inc\b|imaging|optical|camera ag).*", re.I)
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


def decoded(data: bytes) -> str:
    """EXIF and IPTC do not say how their bytes are encoded: today it is UTF-8, and it was Windows-1252.

    Text that has any letter in UTF-8 is UTF-8, even if it also has a stray byte or was cut within a letter.
    """
    found = data.decode(errors="ignore")
    return data.decode("cp1252", "ignore") if found.isascii() else found


def decoded_document(data: bytes) -> str:
    """XMP and JSON may also be in UTF-16, which shows by a mark or by zeros between the first letters."""
    encoding = json.detect_encoding(data)
    if not encoding.startswith("utf-8") and not re.search(rb"[!-~]{8}", data[:1024]):
        return data.decode(encoding, "ignore")
    return decoded(data)


def text(value: object) -> str | None:
    if isinstance(value, bytes):
        value = decoded(value.strip(b"\0 ").partition(b"\0")[0])
    if not isinstance(value, str):
        return None
    value = value[:MAX_TEXT].strip("\0 ").partition("\0")[0].replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", CONTROLS.sub("", value)).strip() or None


def number(value: object) -> float:
    """Also from text, in which XMP may write a fraction. NaN if it is none."""
    try:
        if isinstance(value, str) and "/" in value:
            above, _, below = value.partition("/")
            return float(above) / float(below)
        return float(value) if isinstance(value, str | int | float) else math.nan
    except (ValueError, ArithmeticError):
        return math.nan


def rating(stars: object, percent: object = None) -> int | None:
    """0 for a photo that is marked as unrated or rejected. Windows counts the stars 1, 25, 50, 75 and 99."""
    if -1 <= (count := number(stars)) <= 5:
        return max(0, int(count + 0.5))
    if 0 <= (share := number(percent)) <= 100:
        return int(share / 25 + 1.5) if share else 0
    return None


def degrees(parts: Any, hemisphere: object = None) -> float:
    """From degrees, or degrees with minutes and seconds. NaN if they are not numbers."""
    numbers = [number(part) for part in (parts if isinstance(parts, tuple | list) else [parts])]
    if not 1 <= len(numbers) <= 3:
        return math.nan
    # Unknown seconds are stored as 0/0.
    value = abs(numbers[0]) + sum(
        part / 60**n for n, part in enumerate(numbers) if n and not math.isnan(part)
    )
    return -value if numbers[0] < 0 or (text(hemisphere) or "").upper().startswith(("S", "W")) else value


def position(latitude: float, longitude: float) -> tuple[float, float] | tuple[None, None]:
    """Cameras without a fix write 0, 0."""
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return round(latitude, 6), round(longitude, 6)
    return None, None


def keywords(values: Iterable[object]) -> tuple[str, ...]:
    """Each once, whatever its case, in the order given. Semicolons and "|" part keywords and their levels."""
    found: dict[str, str] = {}
    for value in values:
        for part in re.split("[;|]", text(value) or ""):
            if keyword := " ".join(part.split())[:MAX_KEYWORD]:
                found.setdefault(keyword.casefold(), keyword)
    return tuple(found.values())[:MAX_KEYWORDS]


def names(values: Iterable[object]) -> str | None:
    return text("; ".join(filter(None, map(text, values))))


def camera(make: object, model: object) -> str | None:
    """The maker is named once: NIKON CORPORATION and NIKON D90 make NIKON D90."""
    maker, name = (" ".join((text(part) or "").split()) for part in (make, model))
    brand = maker.partition(" ")[0]
    if brand.casefold() in name.casefold():
        return name or None
    return f"{COMPANY_SUFFIX.sub('', maker)} {name}".strip()
