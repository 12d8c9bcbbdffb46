"""How templates show numbers, dates and photos."""

import os
import re
import time
from datetime import datetime, timedelta
from functools import lru_cache

from flask import Blueprint, request
from jinja2.filters import do_filesizeformat

from annotate.siglip.store import DOWNLOADING
from indexer.metadata import EPOCH
from indexer.records import Photo
from indexer.status import Job
from webapp.pages.rendering import latest_message, refused, refused_photos
from webapp.security.limits import MAX_UPLOAD_BYTES
from webapp.wording import counted, date_in_words

blueprint = Blueprint("filters", __name__)
for helper in latest_message, refused, refused_photos:
    blueprint.add_app_template_global(helper)
blueprint.add_app_template_filter(counted)

NARROWEST, WIDEST = 0.4, 3.2
"""A tile crops a photo beyond these aspect ratios, rather than be a sliver or a whole row."""
ALT_TAGS = 6
VERSION_DIGITS = 10


@blueprint.app_context_processor
def limits() -> dict[str, int]:
    return {"upload_limit": MAX_UPLOAD_BYTES}


@blueprint.app_template_filter()
def grouped(number: int) -> str:
    return f"{number:,}"


@blueprint.app_template_filter()
def steps(amount: float, job: Job) -> str:
    """A number of a job's steps, which are bytes while it downloads."""
    if job.stage == DOWNLOADING:
        return do_filesizeformat(amount)
    return f"{amount:,.1f}".removesuffix(".0")


@blueprint.app_template_filter()
def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


@blueprint.app_template_filter()
def timecode(seconds: float, least: int = 0) -> str:
    """As a player shows it: 0:07, 12:30 or 1:02:03."""
    minutes, second = divmod(max(least, int(seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


@blueprint.app_template_filter()
def clock(timestamp: float) -> str:
    return time.strftime("%d %b %Y, %H:%M", time.localtime(timestamp)).lstrip("0")


@blueprint.app_template_filter()
def moment(photo: Photo) -> datetime:
    return EPOCH + timedelta(seconds=photo.moment)


@blueprint.app_template_filter()
def month(photo: Photo) -> str:
    """Its heading in a list that runs by date."""
    if not photo.taken or photo.metadata.taken_precision == "year":
        return date_in_words(photo.metadata)
    return _month_in_words(photo.taken[:7])


@lru_cache(1024)
def _month_in_words(year_and_month: str) -> str:
    return f"{datetime.fromisoformat(f'{year_and_month}-01'):%B %Y}"


@blueprint.app_template_filter()
def readable(text: str) -> str:
    """With a mark for each byte of a file's name that is not text, which no URL or header could carry."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


@blueprint.app_template_filter()
def file_name(photo: Photo) -> str:
    return readable(photo.path.rpartition(os.sep)[2])


@blueprint.app_template_filter()
def alt(photo: Photo) -> str:
    title, tags = photo.metadata.title, ", ".join([tag.name for tag in photo.tags[:ALT_TAGS]])
    return f"{title}: {tags}" if title and tags else title or tags or file_name(photo)


@blueprint.app_template_filter()
def ratio_classes(photo: Photo) -> str:
    """The aspect ratio's three digits, as grid.css reads them."""
    return _ratio_classes(photo.width / photo.height)


@lru_cache(1024)
def _ratio_classes(ratio: float) -> str:
    digits = f"{round(100 * min(max(ratio, NARROWEST), WIDEST)):03}"
    return "u{} t{} h{}".format(*digits)


@blueprint.app_template_filter()
def picture(photo: Photo, size: str = "thumbnail", at: float | None = None) -> str:
    return request.script_root + picture_path(photo, size, at)


def picture_path(photo: Photo, size: str = "thumbnail", at: float | None = None) -> str:
    """Of its thumbnail, preview or detail. It changes with the file, so browsers may keep those."""
    frame = "" if at is None else f"&at={at}"
    return f"/photos/{photo.id}/{size}?v={photo.content[:VERSION_DIGITS]}{frame}"


@blueprint.app_template_filter()
def view_url(photo: Photo, listing_query: str, position: int) -> str:
    return request.script_root + view_path(photo, listing_query, position)


def view_path(photo: Photo, listing_query: str, position: int) -> str:
    """Of the photo view, able to step through the listing in which the photo has this position."""
    return f"/photos/{photo.id}?{listing_query}{'&' if listing_query else ''}at={position}"
