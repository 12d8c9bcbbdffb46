"""Dates as files write them, each with how much of it is known."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from indexer.files.metadata import fields
from indexer.metadata import EARLIEST_YEAR, EPOCH, KNOWN_PARTS, DatePrecision

DATE = re.compile(
    r"""(\d{4}) (?: [-:/.]?(\d\d?) (?: [-:/.]?(\d\d?)
        (?: [ T:]+(\d\d?) [:.]?(\d\d) (?:[:.]?(\d\d))? (.*) | [ Z+-].* )? )? )?""",
    re.ASCII | re.VERBOSE,
)
OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)|Z", re.ASCII)
UNSET_CLOCKS = (datetime(1904, 1, 1), datetime(1970, 1, 1))  # zero, to QuickTime and to Unix


@dataclass(frozen=True)
class Moment:
    local: datetime
    """As the clock showed. What is not known of it is the start of the year, month or day."""
    precision: DatePrecision = "second"
    offset: timedelta | None = None
    """How far that clock was ahead of UTC."""

    def holds(self, other: "Moment") -> bool:
        """Whether the other is this very moment, or falls within this year, month or day."""
        known = KNOWN_PARTS[self.precision]
        agrees = self.local.timetuple()[:known] == other.local.timetuple()[:known]
        return agrees and known <= KNOWN_PARTS[other.precision]


def moment_of(year: int, *parts: int) -> Moment | None:
    """From a year and as many of month, day, hour, minute and second as are known."""
    month, day, hour, minute, second = (*parts, *(1, 1, 0, 0, 0)[len(parts) :])
    try:
        # Some phones write the hour after midnight as 24.
        local = datetime(year, month, day, 0 if hour == 24 else hour, minute, second)
    except ValueError:
        return None
    precision = list(KNOWN_PARTS)[min(len(parts), 3)]
    is_unset = precision in ("day", "second") and local in UNSET_CLOCKS
    return None if year < EARLIEST_YEAR or is_unset else Moment(local, precision)


def parse_moment(*values: object, offset: object = None) -> Moment | None:
    """The first that is a date. A zone is noted, not applied: the time stays the local one."""
    for value in values:
        if match := DATE.fullmatch(fields.text(value) or ""):
            parts = [int(part) for part in match.groups()[:6] if part]
            if 0 in parts[1:3]:  # IPTC, and people who date old prints, write 00 for what they do not know
                parts = parts[: parts.index(0, 1)]
            if found := moment_of(*parts):
                return Moment(found.local, found.precision, _offset(f"{match[7]} {fields.text(offset)}"))
    return None


def at_instant(seconds: float, zone: tzinfo | None = None) -> Moment | None:
    """Unix time on the clocks of a zone. Without one, this computer's is the best guess at its owner's."""
    try:
        moment = (EPOCH + timedelta(seconds=seconds)).replace(tzinfo=UTC)
        if zone or seconds > 0:  # Windows knows no local time before 1970
            moment = moment.astimezone(zone)
    except (ValueError, OverflowError, OSError):
        return None
    return moment_of(*moment.timetuple()[:6]) if seconds else None


def _offset(text: str) -> timedelta | None:
    if not (match := OFFSET.search(text)):
        return None
    sign, hours, minutes = match.groups("0")
    return timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if sign == "-" else 1)
