"""Applies each model to the features stored since it last ran. Safe beside a job, and resumable."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace

from annotate.concepts.showing import LEAST_HINT
from annotate.description import Description
from annotate.pooling import tags_of_video
from annotate.tag import Tag, Tagger
from indexer.catalog.logs import LogEntry
from indexer.catalog.masks import mask_of, regions_under
from indexer.catalog.models import Models, StoredModel
from indexer.catalog.store import FeatureStore
from indexer.records import Progress, no_progress

BATCH = 256
BATCH_BYTES = 4 * 2**20
"""The record of a film is as large as those of hundreds of photos."""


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
            entries = _first_batch(log)
        if not entries:
            return 0
        if tagger is None:  # it has been replaced, or was damaged and awaits the next learning
            self._models.put_tags(model, entries[-1].serial, {})
            return 0
        records = {entry.photo_id: entry.data for entry in entries}
        frames = store.parse_frames(key, records, Description.from_bytes)
        descriptions = {photo_id: own[None] for photo_id, own in frames.items() if None in own}
        if is_active := key == store.active.get("scene"):
            frames |= {each: {None: own} for each, own in store.with_close_ups(descriptions).items()}
        tagged = _tagged(tagger, frames)
        if not is_active:
            shown = store.descriptions(descriptions)
            tagged |= {
                photo_id: [_in_shown_regions(tag, own, shown.get(photo_id)) for tag in tagged[photo_id]]
                for photo_id, own in descriptions.items()
            }
        return len(entries) if self._models.put_tags(model, entries[-1].serial, tagged) else 0


def _first_batch(log: Iterable[LogEntry]) -> list[LogEntry]:
    entries, size = [], 0
    for entry in log:
        entries.append(entry)
        if len(entries) == BATCH or (size := size + len(entry.data)) > BATCH_BYTES:
            break
    return entries


def _tagged(tagger: Tagger, frames: Mapping[int, Mapping[float | None, Description]]) -> dict[int, list[Tag]]:
    """The tagger sees each frame of a video as a photo."""
    from annotate.concepts.tagger import LibraryTagger  # loads SciPy

    pictures = [description for own in frames.values() for description in own.values()]
    found, tagged = iter(tagger.tag(pictures) if pictures else ()), {}
    for photo_id, own in frames.items():
        if None in own:
            tagged[photo_id] = next(found)
        else:
            pool = tagger.pool if isinstance(tagger, LibraryTagger) else tags_of_video
            tags = pool({at: next(found) for at in own if at is not None})
            tagged[photo_id] = [tag for tag in tags if tag.score >= LEAST_HINT]
    return tagged


def _in_shown_regions(tag: Tag, own: Description, shown: Description | None) -> Tag:
    """A model with its own words has its own regions; pages draw those of the library's feature set."""
    if not tag.regions:
        return tag
    return replace(
        tag, regions=regions_under(shown.region_map, mask_of(own.region_map, tag.regions)) if shown else ()
    )
