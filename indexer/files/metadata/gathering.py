"""Gathers what a photo's blocks and sidecars say, and settles where they differ."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotate.errors import SightwordsError
from indexer.files.formats import Source, identify, reading
from indexer.files.metadata import fields
from indexer.files.metadata.embedded import Blocks, blocks_of
from indexer.files.metadata.exif import read_exif
from indexer.files.metadata.iptc import read_iptc
from indexer.files.metadata.places import place_of
from indexer.files.metadata.record import Metadata, Statement
from indexer.files.metadata.takeout import read_takeout
from indexer.files.metadata.xmp import MAX_SIDECAR_BYTES, read_xmp
from indexer.files.raw import raw_blocks

SIDECAR_READERS = {".xmp": read_xmp, ".json": read_takeout}


def read_metadata(source: Source, sidecars: Sequence[Path] = (), name: str = "") -> Metadata:
    """A bad field, block or sidecar costs itself alone, and nothing is raised."""
    blocks = Blocks()
    with suppress(SightwordsError), reading(source) as file:
        format = identify(file)
        blocks = raw_blocks(file) if format == "RAW" else blocks_of(file, format)
    exif, xmp, iptc = read_exif(blocks), read_xmp(blocks.xmp), read_iptc(blocks.iptc)
    edits, takeout = _sidecars(sidecars, ".xmp"), _sidecars(sidecars, ".json")
    # A sidecar holds later edits. Within a file, EXIF is the camera's word and XMP the editor's.
    measured = [*edits, exif, xmp, iptc, *takeout]
    written = [*edits, xmp, iptc, exif, _png_texts(blocks), *takeout]

    located = next((one.said for one in measured if one.said.latitude is not None), Metadata())
    found = Metadata(
        taken=_first(measured, "taken") or next((one.created for one in measured if one.created), None),
        camera=_first([exif, xmp, *edits], "camera"),
        latitude=located.latitude,
        longitude=located.longitude,
        town=_first(written, "town"),
        country=_first(written, "country"),
        title=_first(written, "title"),
        description=_first(written, "description"),
        creator=_first(written, "creator"),
        rights=_first(written, "rights"),
        keywords=_keywords([xmp, iptc, exif], [*edits, *takeout]),
        exported=tuple(dict.fromkeys(tag for one in (*edits, xmp) for tag in one.said.exported)),
    )
    if found.latitude is None or found.longitude is None:
        return found
    # One spelling for every photo from a place, whatever language each editor wrote in.
    town, country = place_of(found.latitude, found.longitude)
    return replace(found, town=town or found.town, country=country or found.country)


def _first(statements: Sequence[Statement], name: str) -> Any:
    return next(filter(None, (getattr(one.said, name) for one in statements)), None)


def _keywords(embedded: Sequence[Statement], sidecars: Sequence[Statement]) -> tuple[str, ...]:
    """Of the file's own lists only the newest kind counts: the older are often stale, cut or mis-encoded."""
    own = _first(embedded, "keywords") or ()
    return fields.keywords([*own, *(keyword for one in sidecars for keyword in one.said.keywords)])


def _sidecars(paths: Sequence[Path], suffix: str) -> list[Statement]:
    found = []
    for path in paths:
        if path.suffix.lower() == suffix:
            with suppress(SightwordsError), reading(path) as file:
                found.append(SIDECAR_READERS[suffix](file.read(MAX_SIDECAR_BYTES)))
    return found


def _png_texts(blocks: Blocks) -> Statement:
    title, description, creator, rights = (
        fields.text(blocks.texts.get(name)) for name in ("Title", "Description", "Author", "Copyright")
    )
    return Statement(Metadata(title=title, description=description, creator=creator, rights=rights))
