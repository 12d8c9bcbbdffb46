"""Tags as a table: the library's, written for a spreadsheet, and a catalogue's `tags.csv`, read."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from annotate.errors import SightwordsError
from annotate.tables import Row, join_list, read_table, split_list
from annotate.tag import Tag
from annotate.wording import fold, name_key
from indexer.catalog.corrections import StoredVerdict
from indexer.catalog.renaming import clean_name
from indexer.exchange.entries import Entries, PhotoEntry
from indexer.exchange.spreadsheet import write_csv
from indexer.records import Photo

METADATA = (
    *("taken", "camera", "latitude", "longitude", "town", "country"),
    *("title", "description", "creator", "rights"),
    *("taken_source", "taken_precision", "district", "region", "rating"),
)
COLUMNS = (
    *("path", "tags", "rejected", "model_tags", "hidden", "id", "width", "height"),
    *(*METADATA, "people", "text", "stack"),
)
LONGEST_CELL = 32_000
"""Excel spills a longer one into the rows below."""
YES = fold(
    "yes y true t 1 -1 x ✓ ✔ ☑ ✅ hidden hide ja j oui sí sim tak да wahr vrai verdadero verdadeiro vero waar"
    " sant sand sann tosi prawda pravda igaz doğru истина"
).split()
NO = fold(
    "no n false f 0 - – — ☐ visible shown nein non não nee nej nei nie нет falsch faux falso onwaar"
    " falskt falsk usann epätosi fałsz nepravda hamis yanlış ложь"
).split()
"""Marks in the column `hidden`. A spreadsheet saves TRUE and FALSE in its own language."""


def write_tag_table(photos: Iterable[Photo], path: Path) -> None:
    """A row for each file. Models' tags stand apart, so that an import never takes them for a person's."""
    write_csv(path, COLUMNS, (_row(photo, copy) for photo in photos for copy in photo.paths))


def _row(photo: Photo, path: str) -> Sequence[object]:
    by_people = join_list([tag.name for tag in photo.tags if _by_person(tag)])
    by_models = join_list([tag.name for tag in photo.tags if not _by_person(tag)])
    facts = [photo.id, photo.width, photo.height, *(getattr(photo.metadata, name) for name in METADATA)]
    facts.append(join_list([person.name for person in photo.people]))
    facts += [photo.text[:LONGEST_CELL], join_list([str(each) for each in photo.stack])]
    return [path, by_people, join_list(photo.rejected), by_models, "yes" if photo.hidden else "", *facts]


def _by_person(tag: Tag) -> bool:
    return tag.source in ("user", "file")


def read_tag_table(path: Path) -> Entries:
    photos = []
    for row in read_table(path, ("path", "tags"), optional=("rejected", "hidden")):
        try:
            said = tuple(
                StoredVerdict(clean_name(name), confirmed)
                for column, confirmed in (("tags", True), ("rejected", False))
                for name in split_list(row.get(column, ""))
                if name_key(name)  # a dash stands for no tag
            )
            hidden = _is_hidden(row)
        except SightwordsError as error:
            raise SightwordsError(f"{path}, line {row.line}: {error} Nothing was imported.") from error
        if said or hidden:
            paths = (row["path"],) if row["path"] else ()
            photos.append(PhotoEntry(None, paths, said, hidden, f"{path}, line {row.line}"))
    return Entries(photos, shown_names=True)


def _is_hidden(row: Row) -> bool:
    """A mark that is not understood is refused: taking it for "no" would show a photo meant to be hidden."""
    written = row.get("hidden", "")
    mark = fold(written).removesuffix(".0")  # a column of numbers with gaps is often saved so
    if mark and mark not in YES and mark not in NO:
        raise SightwordsError(
            f'"{written[:40]}" under "hidden" is neither yes nor no. Write yes, or nothing.'
        )
    return mark in YES
