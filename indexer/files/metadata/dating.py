"""Chooses the date on which a photo was taken, among all that its file, sidecars and name offer."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta, timezone, tzinfo
from pathlib import PurePath
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from indexer.files.metadata import dated_names
from indexer.files.metadata.moments import Moment, at_instant
from indexer.files.metadata.statement import Statement
from indexer.metadata import EPOCH, DateSource

Dated = tuple[DateSource, Moment]

ZONE_STEP, FURTHEST_ZONE = timedelta(minutes=15), timedelta(hours=14)
SHUTTER_LAG = timedelta(seconds=90)  # between the clocks that stamp one shot
BY_UTC: dict[DateSource, DateSource] = {"video": "video"}
"""A video's own clock runs in UTC. A photo has such a time only from a satellite."""


def choose_date(
    own: Sequence[tuple[DateSource, Statement]],
    edits: Sequence[Statement],
    takeout: Statement,
    path: PurePath,
    zone_name: str | None,
) -> Dated | None:
    """`own` holds the file's blocks, the most trusted first. The zone is that of the photo's position."""
    zone = _zone(zone_name)
    saved = dated_names.instant_in_file_name(path)
    uploaded = takeout.instant if takeout.is_upload_time else None
    offers: list[tuple[DateSource, Moment | None]] = [
        *((source, block.taken) for source, block in own),
        ("file-name", dated_names.date_in_file_name(path)),
        *(("created", block.created) for block in (*edits, *(block for _, block in own))),
        *(
            (BY_UTC.get(source, "gps"), at_instant(each.instant, zone))
            for source, each in own
            if each.instant
        ),
        ("file-name", at_instant(saved, zone) if saved else None),
        ("folder-name", dated_names.date_in_folder_names(path)),
        *(("modified", block.modified) for _, block in own),
        ("google-photos", at_instant(uploaded, zone) if uploaded else None),
    ]
    best = _most_precise([(source, moment) for source, moment in offers if moment])
    in_file = best[1] if best else None

    # Programs copy the file's date into a sidecar, so only one that differs is somebody's correction.
    for edit in edits:
        if edit.taken and not (in_file and _repeats(edit.taken, in_file)):
            return "sidecar", edit.taken
    if takeout.instant and not uploaded and not (in_file and _is_in_some_zone(in_file, takeout.instant)):
        if zone is None and in_file and in_file.offset is not None and abs(in_file.offset) <= FURTHEST_ZONE:
            zone = timezone(in_file.offset)
        if corrected := at_instant(takeout.instant, zone):
            return "google-photos", corrected
    return best


def _zone(name: str | None) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except ZoneInfoNotFoundError:  # a zone that is newer than this computer's list
        return None


def _most_precise(offers: Sequence[Dated]) -> Dated | None:
    """The first, unless it is only a year, month or day and a later one falls within it."""
    best = offers[0] if offers else None
    for source, moment in offers[1:]:
        assert best is not None
        # A print of 2020 that was scanned in 2020 gains a wrong day, so what a block states stays as it is.
        is_from_name = best[0] in ("file-name", "folder-name")
        if is_from_name and best[1].precision != moment.precision and best[1].holds(moment):
            best = source, moment
    return best


def _repeats(edit: Moment, in_file: Moment) -> bool:
    """Apple Photos writes the same instant in the zone of the computer that exports it."""
    if edit.local.second == 0:  # XMP may leave the seconds out
        in_file = replace(in_file, local=in_file.local.replace(second=0))
    if edit.offset is not None and in_file.offset is not None:
        return edit.local - in_file.local in (timedelta(), edit.offset - in_file.offset)
    return edit.holds(in_file)


def _is_in_some_zone(moment: Moment, instant: int) -> bool:
    """Google guesses the zone of a camera's time, so a difference that a zone explains is no correction."""
    difference = abs(moment.local - EPOCH - timedelta(seconds=instant)) + SHUTTER_LAG
    is_near = difference <= FURTHEST_ZONE + 2 * SHUTTER_LAG
    return moment.precision == "second" and is_near and difference % ZONE_STEP <= 2 * SHUTTER_LAG
