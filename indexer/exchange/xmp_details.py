"""Puts what people entered of a photo's date, place, caption and rating in a sidecar, or takes it back."""

from collections.abc import Mapping

from indexer.exchange.xmp_editing import XmpPacket
from indexer.exchange.xmp_keywords import Rewritten
from indexer.files.metadata import fields
from indexer.files.metadata.exported_details import PROPERTIES, RECORD, WrittenValue, record_of, written_in
from indexer.metadata import Detail
from indexer.records import Photo

CAPTION_COPIES = ("tiff:ImageDescription", "acdsee:notes")
ONLY_REPLACED = ("exif:GPSLatitudeRef", "exif:GPSLongitudeRef", *CAPTION_COPIES)
"""They say again what another property says. Apple Photos writes the hemispheres, and digiKam the copies."""


def entered_values(photo: Photo) -> dict[str, str]:
    """By XMP property. An empty value says that the photo has none."""
    said = photo.metadata
    latitude, longitude = _coordinate(said.latitude, "NS"), _coordinate(said.longitude, "EW")
    by_detail: dict[Detail, Mapping[str, str | None]] = {
        "rating": {"xmp:Rating": str(said.rating or 0)},
        "caption": dict.fromkeys(("dc:description", *CAPTION_COPIES), said.description),
        "taken": dict.fromkeys(("exif:DateTimeOriginal", "photoshop:DateCreated"), said.taken_as_known()),
        "place": {
            "exif:GPSLatitude": latitude,
            "exif:GPSLatitudeRef": latitude[-1:],
            "exif:GPSLongitude": longitude,
            "exif:GPSLongitudeRef": longitude[-1:],
            "Iptc4xmpCore:Location": said.district,
            "photoshop:City": said.town,
            "photoshop:State": said.region,
            "photoshop:Country": said.country,
            "Iptc4xmpCore:CountryCode": None,
        },
    }
    return {name: value or "" for detail in photo.corrected for name, value in by_detail[detail].items()}


def _coordinate(degrees: float | None, hemispheres: str) -> str:
    if degrees is None:
        return ""
    whole, minutes = divmod(round(abs(degrees) * 60, 6), 60)
    return f"{whole:.0f},{minutes:.6f}{hemispheres[degrees < 0]}"


def with_values(packet: bytes, wanted: Mapping[str, str], library_id: str) -> Rewritten:
    """What a value replaces is recorded, and comes back when the value is withdrawn."""
    xmp = XmpPacket(packet)
    values, names = written_in(xmp.items(RECORD))
    own = {each.property: each for each in values if each.library == library_id}
    record, changes = [each for each in values if each.library != library_id], {}
    for name in (name for name in PROPERTIES if name in wanted or name in own):
        present, before = xmp.value(name), own.get(name)
        is_ours = before and present == before.value
        if before and not is_ours and present and wanted.get(name) == before.value:
            record.append(before)  # another program has changed it since, and the later word stands
            continue
        # The record is the sidecar's own text, and XML cannot hold all that JSON can.
        earlier = fields.CONTROLS.sub("", before.earlier) if before and is_ours else present
        value = earlier if name in ONLY_REPLACED and not earlier else wanted.get(name, earlier)
        if value != earlier:
            record.append(WrittenValue(library_id, name, value, earlier))
        if value != present:
            changes[name] = value
    if not changes and set(record) == set(values):
        return Rewritten(packet, (), ())
    for name, value in changes.items():
        xmp = XmpPacket(xmp.with_value(name, value))
    return Rewritten(
        xmp.with_lists({RECORD: record_of([*record, *names])}),
        added=tuple(f"{name}={value}" for name, value in changes.items() if wanted.get(name)),
        removed=tuple(name for name in changes if not wanted.get(name)),
    )
