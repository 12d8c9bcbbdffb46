"""The dates that phones, scanners, chat programs and people put in the names of files and folders."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import PurePath

from indexer.files.metadata.moments import Moment, at_instant, moment_of

FIRST_YEAR = 1840  # photographs begin here, and a smaller number is more likely a count
MONTHS = (
    "jan january januar janvier enero gennaio",
    "feb february februar février febrero febbraio",
    "mar march märz mars marzo",
    "apr april avril abril aprile",
    "may mai mayo maggio",
    "jun june juni juin junio giugno",
    "jul july juli juillet julio luglio",
    "aug august août agosto",
    "sep sept september septembre septiembre settembre",
    "oct october oktober octobre octubre ottobre",
    "nov november novembre noviembre",
    "dec december dezember décembre diciembre dicembre",
)
MONTH_NUMBERS = {name: number for number, names in enumerate(MONTHS, 1) for name in names.split()}

_YEAR = r"(?P<year>(?:18|19|20)\d\d)"
_MONTH_NAME = rf"(?<![^\W\d_])(?P<month>{'|'.join(MONTH_NUMBERS)})(?![^\W\d_])\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_CLOCK = (
    r"(?P<hour>\d\d?)[-_.:h ](?P<minute>\d\d)[-_.:m ](?P<second>\d\d)(?:\s?(?P<half>[ap])\.?\s?m(?![a-z]))?"
)
_PACKED_CLOCK = r"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)\d{0,3}"
_PACKED_DATE = rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)"
_SPACED_DATE = rf"{_YEAR}(?P<gap>[-_. ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)"
_THEN = r"(?:[-_ t,]{1,3}|\s\D{1,9}\s)"  # or "at", "um", "a las"
PATTERNS = [
    re.compile(rf"(?<!\d){pattern}(?!\d)")
    for pattern in (
        rf"{_PACKED_DATE}{_THEN}?{_PACKED_CLOCK}",  # IMG_20190704_101112, PXL_20190704_101112345
        rf"{_SPACED_DATE}{_THEN}{_CLOCK}",  # WhatsApp Image 2019-07-04 at 10.11.12
        rf"{_SPACED_DATE}{_THEN}{_PACKED_CLOCK}",  # signal-2019-07-04-101112
        rf"{_PACKED_DATE}{_THEN}{_CLOCK}",  # WP_20190704_10_11_12_Pro
        rf"(?P<day>\d\d)-(?P<month>\d\d)-{_YEAR}_{_CLOCK}",  # Telegram's exports
        _SPACED_DATE,
        _PACKED_DATE,  # IMG-20190704-WA0003
        rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日일])?",
        rf"(?P<day>\d\d?)(?P<gap>[-_.])(?P<month>\d\d?)(?P=gap){_YEAR}",
        rf"(?:^|(?<=\s)){_DAY}[- ]?{_MONTH_NAME}[-, ]{{0,2}}{_YEAR}",
        rf"{_MONTH_NAME}[-_ ]{_DAY}[-_, ]{{1,2}}{_YEAR}",
        rf"{_MONTH_NAME}[-_, ]{{0,2}}{_YEAR}",
        rf"{_YEAR}[-_ ]{_MONTH_NAME}(?:[-_ ](?P<day>\d\d?)(?!\d))?",
        rf"(?:^|(?<=\s)){_YEAR}[-_.](?P<month>0[1-9]|1[0-2])",
    )
]
"""The most precise first. They are matched in lower case."""
UNIX_TIME = re.compile(r"(?:(?:fb_img|mmexport|wx_camera|micromsg|img|line)[-_.]?)?(1\d{9})(?:\d{3})?", re.I)
RANDOM_NAME = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{20,}"
    r"|(?<!\d)(?!20\d{6}_\d{9}(?!\d))\d{6,}_\d{9,}\w*"  # Facebook's, but not a Pixel's date and time
)
"""Identifiers and checksums, in which digits now and then look like a date."""
YEAR_AS_WORD = re.compile(rf"(?:^|(?<=[\s(])){_YEAR}(?=$|[\s),]|[-_][^\W\d])")
COUNTER = re.compile(
    r"(img|image|imagen|dsc\w?|pic|picture|photo|foto|bild|scan|page|frame|file|untitled|no\.?)?[\s(),\d]*"
    r"|.* \(\d+\)"
)
"""A name whose number only counts files: `Picture 2019`, `Holiday (2019)`."""
HOUSEKEEPING = re.compile(
    r"back.?up|sicherung|import|export|takeout|scan|download|copy|dump|snapshot|recover"
)
"""A folder with such a name is dated by when the files were put there."""
NAMED_FOLDERS = 2  # a folder further above a photo says little about it


def date_in_file_name(path: PurePath) -> Moment | None:
    stem = path.stem.lower() if path.suffix[1:2].isalpha() else path.name.lower()
    return _full_date(stem) or (None if COUNTER.fullmatch(stem) else _year_alone(stem))


def instant_in_file_name(path: PurePath) -> int | None:
    """Unix time, which some programs give to a photo as they save it."""
    match = UNIX_TIME.fullmatch(path.stem)
    is_plain_count = path.stem.isdigit() and len(path.stem) == 10  # as Flickr numbers its photos
    return int(match[1]) if match and not is_plain_count and _is_past(at_instant(int(match[1]))) else None


def date_in_folder_names(path: PurePath) -> Moment | None:
    """`2019/07/04`, `2019-07 Italy` or `Photos from 2019`."""
    names = [name.lower() for name in path.parent.parts]
    if any(map(HOUSEKEEPING.search, names[-NAMED_FOLDERS:])):
        names = names[-1:] if _year_alone(names[-1]) else []  # `Scans/1985` is still of 1985
    for count in (3, 2):
        nested = "-".join(names[-count:])
        if re.match(rf"{_YEAR}(-\d\d){{{count - 1}}}(?!\d)", nested) and (found := _full_date(nested)):
            return found
    for name in reversed(names[-NAMED_FOLDERS:]):
        if not HOUSEKEEPING.search(name) and (found := _full_date(name) or _year_alone(name)):
            return found
    return None


def _full_date(name: str) -> Moment | None:
    return next(filter(_is_past, _candidates(RANDOM_NAME.sub("", name))), None)


def _candidates(name: str) -> Iterator[Moment | None]:
    if not re.search(_YEAR, name):
        return
    for pattern in PATTERNS:
        for match in pattern.finditer(name):
            found = match.groupdict()
            found["month"] = MONTH_NUMBERS.get(found["month"], found["month"])
            keys = ("year", "month", "day", "hour", "minute", "second")
            parts = [int(found[key]) for key in keys if found.get(key)]
            if found.get("half"):
                parts[3] = parts[3] % 12 + 12 * (found["half"] == "p")
            if found.get("gap") and match.start("day") < match.start("year") and found["gap"] != ".":
                # 04-07-2019 is April in America and July elsewhere. With dots the day is always first.
                year, month, day = parts
                parts = [year] if month != day and max(month, day) <= 12 else [year, *sorted((month, day))]
            yield moment_of(*parts)


def _year_alone(name: str) -> Moment | None:
    """Not beside another such number, which makes it a size, a range or a count."""
    years = YEAR_AS_WORD.findall(name)
    is_alone = len(years) == 1 and len(re.findall(r"(?<!\d)[1-9]\d{3}", name)) == 1
    found = moment_of(int(years[0])) if is_alone else None
    return found if _is_past(found) else None


def _is_past(moment: Moment | None) -> bool:
    return bool(moment and datetime(FIRST_YEAR, 1, 1) <= moment.local <= datetime.now() + timedelta(days=2))
