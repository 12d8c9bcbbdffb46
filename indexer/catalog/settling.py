"""What holds of a photo: people's word first, then its files', and last what other photos suggest."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from annotate.records import record
from annotate.wording import name_key
from indexer.catalog.database import Catalog
from indexer.catalog.merging import each_once, fields_of, merged, overruled, stored_details
from indexer.catalog.people import People
from indexer.metadata import Detail, Metadata


@record
class Settled:
    """The fields of `Photo` that have these names."""

    metadata: Metadata
    corrected: tuple[Detail, ...] = ()
    inferred: tuple[Detail, ...] = ()
    named: tuple[str, ...] = ()
    not_there: tuple[str, ...] = ()


class Settling:
    """For some photos, as of one state of the catalog."""

    def __init__(self, catalog: Catalog, photo_ids: Collection[int], library_id: str) -> None:
        self._entered = stored_details(catalog, "overrides", photo_ids)
        self._inferred = stored_details(catalog, "inferences", photo_ids)
        self._namings, self._library_id = People(catalog).stored(photo_ids), library_id

    def of(self, photo_id: int, copies: Sequence[str]) -> Settled:
        """`copies` has the JSON of each of its files' metadata."""
        entered, inferred = self._entered.get(photo_id, {}), self._inferred.get(photo_id, {})
        metadata = overruled(merged(copies, self._library_id), entered)
        # The files may have gained a place since the inference was last worked out.
        if inferred:
            known = {*entered, "place"} if any(fields_of(metadata, "place").values()) else {*entered}
            inferred = {detail: value for detail, value in inferred.items() if detail not in known}
            metadata = overruled(metadata, inferred)
        if not (namings := self._namings.get(photo_id)):
            return Settled(metadata, tuple(entered), tuple(inferred))
        named = [each.person for each in namings if each.present]
        absent = {name_key(each.person.name) for each in namings if not each.present}
        kept = [person for person in metadata.people if name_key(person.name) not in absent]
        return Settled(
            replace(metadata, people=each_once((*named, *kept))),
            tuple(entered),
            tuple(inferred),
            tuple(person.name for person in named),
            tuple(person.name for person in metadata.people if name_key(person.name) in absent),
        )
