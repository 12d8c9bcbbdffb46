"""The dates, places, captions and ratings that people enter. They overrule the files', and can be undone."""

import calendar
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from annotate.errors import SightwordsError
from indexer.catalog.database import Catalog
from indexer.catalog.inferred_places import infer_places
from indexer.catalog.merging import fields_of, stated, stored_details
from indexer.catalog.undo import recorded_change, require_photos
from indexer.metadata import EARLIEST_YEAR, LATEST_YEAR, DatePrecision, Detail, Metadata


def dated(taken: datetime, precision: DatePrecision) -> Metadata:
    return Metadata(taken=taken.isoformat(), taken_source="user", taken_precision=precision)


@dataclass(frozen=True)
class Shift:
    """How far a camera's clock was behind."""

    years: int = 0
    time: timedelta = timedelta()

    def suits(self, precision: DatePrecision) -> bool:
        """An hour cannot be added to a date of which only the day is known."""
        return precision == "second" or not (self.time.seconds if precision == "day" else self.time)

    def added_to(self, moment: datetime) -> datetime:
        year = moment.year + self.years
        day = min(moment.day, calendar.monthrange(year, moment.month)[1])  # 29 February
        return moment.replace(year=year, day=day) + self.time


@dataclass(frozen=True)
class DetailEdit:
    """One change to the details of some photos."""

    values: Mapping[Detail, Metadata] = field(default_factory=dict)
    """Only each detail's own fields count. An empty `Metadata` says that the photo has none."""
    shift: Shift | None = None
    """Added to each photo's own date."""
    reset: Collection[Detail] = ()
    """These are the file's again."""


class Details:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def edit(self, photo_ids: Collection[int], edit: DetailEdit) -> int:
        """Returns an undo token."""
        rows = {detail: [_encoded(detail, value)] for detail, value in edit.values.items()}
        with recorded_change(self._catalog) as change:
            require_photos(self._catalog, photo_ids)
            for photo_id in map(int, photo_ids):
                for detail in (*rows, *edit.reset):
                    change.put("overrides", [photo_id, detail], rows.get(detail))
            if edit.shift is not None:
                inferred = stored_details(self._catalog, "inferences", photo_ids)
                for photo_id, said, entered in stated(self._catalog, photo_ids):
                    if "taken" not in entered:  # an edit may have its original's date
                        said = inferred.get(photo_id, {}).get("taken", said)
                    shifted = _shifted(photo_id, said, edit.shift)
                    change.put("overrides", [photo_id, "taken"], [shifted.to_json()])
            infer_places(self._catalog)
        return change.token

    def stored(self, photo_ids: Iterable[int]) -> dict[int, dict[Detail, Metadata]]:
        return stored_details(self._catalog, "overrides", photo_ids)

    def adopt(self, photo_id: int, detail: Detail, value: Metadata) -> None:
        """Enter an imported detail."""
        with self._catalog.write() as db:
            db.execute("REPLACE INTO overrides VALUES (?, ?, ?)", [photo_id, detail, _encoded(detail, value)])


def _encoded(detail: Detail, value: Metadata) -> str:
    return Metadata(**fields_of(value, detail)).to_json()


def _shifted(photo_id: int, said: Metadata, shift: Shift) -> Metadata:
    precision = said.taken_precision or "second"
    if not (said.taken and shift.suits(precision)):
        known = f"is dated only to the {precision}" if said.taken else "has no date"
        raise SightwordsError(f"Photo {photo_id} {known}, so that shift cannot apply. Nothing was changed.")
    try:
        taken = shift.added_to(datetime.fromisoformat(said.taken))
    except (ValueError, OverflowError):
        taken = datetime.min
    if not EARLIEST_YEAR <= taken.year <= LATEST_YEAR:
        raise SightwordsError(f"That shift takes photo {photo_id} out of the calendar. Nothing was changed.")
    return dated(taken, precision)
