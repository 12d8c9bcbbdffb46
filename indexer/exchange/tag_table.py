"""Tags as a table: the library's, written for a spreadsheet, and a catalogue's `tags.csv`, read."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from annotate.errors import SightwordsError
from annotate.tables import read_table
from annotate.tag import Tag
from annotate.wording import name_key
from indexer.catalog.corrections import clean_name
from indexer.exchange.entries import Entries, PhotoEntry, TagEntry
from indexer.exchange.spreadsheet import write_csv
from indexer.records import Photo

METADATA = (
    *("taken", "camera", "latitude", "longitude", "town", "country"),
    *("title", "description", "creator", "rights"),
)
COLUMNS = ("path", "tags", "rejected", "model_tags", "hidden", "id", "width", "height", *METADATA)


def write_tag_table(photos: Iterable[Photo], path: Path) -> None:
    """A row for each file. Models' tags stand apart, so that an import never takes them for a person's."""
    write_csv(path, COLUMNS, (_row(photo, copy) for photo in photos for copy in photo.paths))


def _row(photo: Photo, path: str) -> Sequence[object]:
    people = ";".join(tag.name for tag in photo.tags if _by_person(tag))
    models = ";".join(tag.name for tag in photo.tags if not _by_person(tag))
    facts = [photo.id, photo.width, photo.height, *(getattr(photo.metadata, name) for name in METADATA)]
    return [path, people, ";".join(photo.rejected), models, "yes" if photo.hidden else "", *facts]


def _by_person(tag: Tag) -> bool:
    return tag.source in ("user", "file")


def read_tag_table(path: Path) -> Entries:
    photos = []
    for row in read_table(path, ("path", "tags")):
        try:
            said = tuple(
                TagEntry(clean_name(name), confirmed)
                for column, confirmed in (("tags", True), ("rejected", False))
                for name in row.get(column, "").split(";")
                if name_key(name)  # a dash stands for no tag
            )
        except SightwordsError as error:
            raise SightwordsError(f"{path}, line {row.line}: {error} Nothing was imported.") from error
        hidden = row.get("hidden", "").casefold() in ("yes", "true", "1")
        if said or hidden:
            paths = (row["path"],) if row["path"] else ()
            photos.append(PhotoEntry(None, paths, said, hidden, f"{path}, line {row.line}"))
    return Entries(photos)
