"""Dates, counts and corrections in words, alike on the pages and at the command line."""

from datetime import datetime

from indexer.catalog.details import DetailEdit
from indexer.metadata import DateSource, Detail, Metadata

NOUNS: dict[Detail, str] = {"taken": "date", "place": "place", "caption": "caption", "rating": "rating"}
DATE_SOURCES: dict[DateSource, str] = {
    "user": "Corrected here",
    "sidecar": "From its sidecar",
    "google-photos": "From Google Photos",
    "exif": "From the camera",
    "xmp": "From the file's XMP",
    "iptc": "From the file's IPTC",
    "file-name": "From the file's name",
    "created": "When the file was made",
    "gps": "From the satellites' clock",
    "video": "From the video",
    "folder-name": "From the folder's name",
    "modified": "When the picture was last changed",
}


def date_in_words(said: Metadata) -> str:
    """As much as is known of the day: "1985", "June 1985" or "30 June 1985"."""
    if not said.taken:
        return "Undated"
    taken = datetime.fromisoformat(said.taken)
    known = {"year": f"{taken.year}", "month": f"{taken:%B} {taken.year}"}
    return known.get(said.taken_precision or "", f"{taken.day} {known['month']}")


def stars(count: int | None) -> str:
    return "★" * count if count else "Not rated"


def edit_summary(edit: DetailEdit, photos: str) -> str:
    """It names what a date or place was taken to be, so that a misreading shows at once."""
    done = [_entered(detail, value, photos) for detail, value in edit.values.items()]
    if edit.shift is not None:
        done.append(f"Shifted the date of {photos}.")
    done += [f"The {NOUNS[detail]} of {photos} is the file's again." for detail in edit.reset]
    return " ".join(done)


def _entered(detail: Detail, value: Metadata, photos: str) -> str:
    if value == Metadata():
        return f"Removed the {NOUNS[detail]} of {photos}."
    place = ", ".join(value.place if value.town else value.place + value.other_places[:1])
    return {
        "taken": f"Dated {photos} {date_in_words(value)}.",
        "place": f"Placed {photos} in {place}." if place else f"Set the position of {photos}.",
        "caption": f"Set the caption of {photos}.",
        "rating": f"Gave {photos} {counted(value.rating or 0, 'star')}.",
    }[detail]


def uncompared(photos: int) -> str | None:
    """For a list of duplicates, from the number of photos whose keypoints are due."""
    return (
        f"Indexing has not finished, so copies among {counted(photos, 'photo')} may be missing."
        if photos
        else None
    )


def undone(kept: int) -> str:
    return "Undone, except where it has been changed again since." if kept else "Undone."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
