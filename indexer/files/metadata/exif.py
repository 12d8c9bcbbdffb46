"""Reads EXIF, with the fields that Windows adds to it."""

from PIL.ExifTags import GPS, Base

from indexer.files.metadata import fields
from indexer.files.metadata.embedded import Blocks
from indexer.files.metadata.record import Metadata, Statement


def read_exif(blocks: Blocks) -> Statement:
    exif, gps = blocks.exif, blocks.gps

    def stored(tag: int) -> object:
        """Pillow reads text as Latin-1, which gives the bytes back unchanged."""
        value = exif.get(tag)
        return value.encode("latin-1", "replace") if isinstance(value, str) else value

    def windows(tag: int) -> str | None:
        value = exif.get(tag)
        return fields.text(value.decode("utf-16-le", "ignore")) if isinstance(value, bytes) else None

    latitude, longitude = fields.position(
        fields.degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef)),
        fields.degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef)),
    )
    said = Metadata(
        taken=fields.date(stored(Base.DateTimeOriginal)),
        camera=fields.camera(stored(Base.Make), stored(Base.Model)),
        latitude=latitude,
        longitude=longitude,
        title=windows(Base.XPTitle),
        description=fields.caption(stored(Base.ImageDescription)) or windows(Base.XPComment),
        creator=fields.text(stored(Base.Artist)) or windows(Base.XPAuthor),
        rights=fields.text(stored(Base.Copyright)),
        keywords=fields.keywords([windows(Base.XPKeywords)]),
    )
    return Statement(said, created=fields.date(stored(Base.DateTimeDigitized)))
