"""Applies each model to the features stored since it last ran. Safe beside a job, and resumable."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import islice

from annotate.description import Description
from annotate.tag import Tag
from indexer.catalog.masks import mask_of, regions_under
from indexer.catalog.models import Models, StoredModel
from indexer.catalog.store import FeatureStore
from indexer.records import Progress, no_progress

BATCH = 256


class Tagging:
    def __init__(self, models: Models, store: FeatureStore, committed: Callable[[], None]) -> None:
        """`committed` is called after each batch."""
        self._models, self._store, self._committed = models, store, committed

    def catch_up(self, progress: Progress = no_progress) -> int:
        """Returns how many photos it went through."""
        total, done = self._models.count_untagged(), 0
        while behind := self._models.stored(untagged_only=True):
            progress("Tagging", min(done, total), total)
            done += max(map(self._tag_batch, behind))
            self._committed()
        return done

    def _tag_batch(self, model: StoredModel) -> int:
        store, key = self._store, model.codebook_key
        tagger = self._models.tagger(model)
        with closing(store.log(key).entries(model.tagged_through, store.latest_serial())) as log:
            entries = list(islice(log, BATCH))
        if not entries:
            return 0
        if tagger is None:  # it has been replaced, or was damaged and awaits the next learning
            self._models.put_tags(model, entries[-1].serial, {})
            return 0
        records = {entry.photo_id: entry.data for entry in entries}
        descriptions = store.parse_records(key, records, Description.from_bytes)
        tagged = dict(
            zip(descriptions, tagger.tag(list(descriptions.values())) if descriptions else (), strict=True)
        )
        if key != store.active.get("scene"):
            shown = store.descriptions(descriptions)
            tagged = {
                photo_id: [
                    _in_shown_regions(tag, descriptions[photo_id], shown.get(photo_id)) for tag in tags
                ]
                for photo_id, tags in tagged.items()
            }
        return len(entries) if self._models.put_tags(model, entries[-1].serial, tagged) else 0


def _in_shown_regions(tag: Tag, own: Description, shown: Description | None) -> Tag:
    """A model with its own words has its own regions; pages draw those of the library's feature set."""
    if not tag.regions:
        return tag
    return replace(
        tag, regions=regions_under(shown.region_map, mask_of(own.region_map, tag.regions)) if shown else ()
    )
