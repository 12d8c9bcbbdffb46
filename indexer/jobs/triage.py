"""Settles from the stored features which photos a costly analyser takes, in what order and at what size."""

from collections.abc import Sequence

from annotate.description import Description
from indexer.analysers.analyser import DuePhoto, Plan, Triage
from indexer.catalog.database import Catalog
from indexer.catalog.photos import Photos
from indexer.catalog.store import FeatureStore
from indexer.records import Progress

PHOTOS_AT_ONCE = 500


class Triaging:
    def __init__(self, catalog: Catalog, store: FeatureStore, photos: Photos) -> None:
        self._catalog, self._store, self._photos = catalog, store, photos

    def plans(self, key: str, triage: Triage, stage: str, progress: Progress) -> dict[int, Plan]:
        """By photo id, most promising first. Other due photos are then done."""
        self._reconsider(key, triage)
        due, wanted = self._store.due(key), dict[int, Plan]()
        if self._catalog.setting(triage.option) in triage.in_full:
            due = list(dict.fromkeys([*due, *self._store.provisional(key)]))
        for start in range(0, len(due), PHOTOS_AT_ONCE):
            progress(f"{stage}: choosing photos", start, len(due))
            plans = self._plans(due[start : start + PHOTOS_AT_ONCE], triage)
            with self._catalog.write():
                for photo_id, plan in plans.items():
                    if plan:
                        wanted[photo_id] = plan
                    else:
                        self._store.put(photo_id, {key: triage.passed_over})
        return {each: wanted[each] for each in sorted(wanted, key=lambda each: -wanted[each].promise)}

    def _reconsider(self, key: str, triage: Triage) -> None:
        """After a change of the option or of the features, what was passed over is due again.

        A video may have been taken in part. Its record serves until all of it has been.
        """
        grounds = [wish := self._catalog.setting(triage.option), self._store.active.get("scene")]
        if (earlier := self._catalog.setting(f"triage of {key}")) != grounds:
            with self._catalog.write():
                self._store.drop_all(key, triage.passed_over)
                if earlier and earlier[0] != wish and wish in triage.in_full:
                    self._store.make_videos_provisional(key)
                self._catalog.set_setting(f"triage of {key}", grounds)

    def _plans(self, photo_ids: Sequence[int], triage: Triage) -> dict[int, Plan | None]:
        photos, frames = (
            self._photos.many(photo_ids),
            self._store.frames("scene", photo_ids, Description.from_bytes),
        )
        seconds, due = [], []
        for photo in photos:
            for at, scene in frames[photo.id].items() if photo.id in frames else [(None, None)]:
                seconds.append(() if at is None else (at,))
                due.append(DuePhoto(photo, [scene] if scene else []))
        planned = triage.plan(due, self._store.codebook, self._catalog.setting(triage.option))
        plans: dict[int, Plan | None] = dict.fromkeys(photo.id for photo in photos)
        for (photo, _), own, plan in zip(due, seconds, planned, strict=True):
            if plan:
                so_far = plans[photo.id] or plan
                plans[photo.id] = Plan(max(plan.promise, so_far.promise), plan.side, so_far.seconds + own)
        return plans
