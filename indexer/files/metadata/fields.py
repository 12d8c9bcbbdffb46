"""Turns stored values into text, dates and positions. Each gives None for a value that makes no sense."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Any

MAX_TEXT = 10_000  # characters; IPTC's own limit on a caption is 2,000
MAX_KEYWORD = 200
MAX_KEYWORDS = 1000

DATE = re.compile(
    r"""(\d{4}) (?: [-:/.]?(\d\d?) (?: [-:/.]?(\d\d?)
        (?: [ T]+(\d\d?) [:.]?(\d\d) (?:[:.]?(\d\d))? .* | [ Z+-].* )? )? )?""",
    re.ASCII | re.VERBOSE,
)
UNSET_CLOCKS = ("1904-01-01T00:00:00", "1970-01-01T00:00:00")  # zero, to QuickTime and to Unix
EARLIEST_YEAR = 1000  # scans of paintings are dated long before photography
CAMERA_CAPTIONS = re.compile(
    r"(\w+ )?digital (still )?camera|sony dsc|samsung( camera pictures)?|exif_jpeg\w*|default|dcim[\\/].*",
    re.I,
)
"""What cameras write into every photo's description."""
COMPANY_SUFFIX = re.compile(r",? (corp|co\b|company|inc\b|imaging|optical|camera ag).*", re.I)
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


def text(value: object) -> str | None:
    """EXIF and IPTC do not say how their bytes are encoded: today it is UTF-8, and it was Windows-1252."""
    if isinstance(value, bytes):
        stored = value
        try:
            value = stored.decode()
        except UnicodeDecodeError:
            value = stored.decode("cp1252", "replace")
    if not isinstance(value, str):
        return None
    value = value[:MAX_TEXT].strip("\0 ").partition("\0")[0].replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", CONTROLS.sub("", value)).strip() or None


def date(*values: object) -> str | None:
    """The first that is a date. A zone is dropped, not applied: the time stays the local one."""
    for value in values:
        if match := DATE.fullmatch(text(value) or ""):
            year, month, day, hour, minute, second = (
                int(part or default) for part, default in zip(match.groups(), "011000", strict=True)
            )
            try:
                # Some phones write the hour after midnight as 24.
                moment = datetime(year, month, day, 0 if hour == 24 else hour, minute, second).isoformat()
            except ValueError:
                continue
            if year >= EARLIEST_YEAR and moment not in UNSET_CLOCKS:
                return moment
    return None


def degrees(parts: Any, hemisphere: object = None) -> float:
    """From degrees, or degrees with minutes and seconds. NaN if they are not numbers."""
    try:
        numbers = [float(part) for part in (parts if isinstance(parts, tuple | list) else [parts])]
    except (TypeError, ValueError, ArithmeticError):
        return math.nan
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


def caption(value: object) -> str | None:
    found = text(value)
    return None if found is None or CAMERA_CAPTIONS.fullmatch(found) else found


def camera(make: object, model: object) -> str | None:
    """The maker is named once: NIKON CORPORATION and NIKON D90 make NIKON D90."""
    maker, name = (" ".join((text(part) or "").split()) for part in (make, model))
    brand = maker.partition(" ")[0]
    if brand.casefold() in name.casefold():
        return name or None
    return f"{COMPANY_SUFFIX.sub('', maker)} {name}".strip()
