"""Applies each model to the features stored since it last ran. Safe beside a job, and resumable."""

from dataclasses import replace
from typing import TYPE_CHECKING

from annotate.description import Description
from annotate.tag import Tag
from indexer.catalog.masks import mask_of, regions_under
from indexer.catalog.photos import encode_tags
from indexer.records import Progress, no_progress

if TYPE_CHECKING:
    from indexer.library import Library

BATCH = 256

_BEHIND = "FROM features WHERE features.codebook = models.codebook AND serial > tagged_through"


def tag_pending(library: "Library", progress: Progress = no_progress) -> int:
    """Returns how many photos it went through."""
    catalog = library.catalog
    total = catalog.value(f"SELECT max((SELECT count(*) {_BEHIND})) FROM models") or 0
    done = 0
    sql = f"SELECT id, version, codebook, tagged_through FROM models WHERE EXISTS (SELECT 1 {_BEHIND})"
    while behind := catalog.read(sql):
        progress("Tagging", min(done, total), total)
        done += max(_tag_batch(library, *model) for model in behind)
        library.keywords.sync()
    return done


def _tag_batch(library: "Library", model_id: int, version: int, codebook_key: str, through: int) -> int:
    catalog, store = library.catalog, library.store
    tagger = library.models.tagger(model_id, version)
    records = store.records_since(codebook_key, through, BATCH)
    if tagger is None or not records:
        return 0
    ids = [photo_id for _, photo_id, _ in records]
    descriptions = [Description.from_bytes(record) for _, _, record in records]
    tagged = tagger.tag(descriptions)
    if codebook_key not in store.keys:
        shown = store.descriptions(ids)
        tagged = [
            [_in_shown_regions(tag, own, shown.get(photo_id)) for tag in tags]
            for photo_id, own, tags in zip(ids, descriptions, tagged, strict=True)
        ]
    with catalog.write() as db:
        sql = "UPDATE models SET tagged_through = ? WHERE id = ? AND version = ? AND tagged_through = ?"
        if not db.execute(sql, [records[-1][0], model_id, version, through]).rowcount:
            return 0  # replaced meanwhile, or another thread was quicker
        for photo_id, tags in zip(ids, tagged, strict=True):
            key, text = [photo_id, model_id], encode_tags(tags) if tags else None
            if text != catalog.value("SELECT tags FROM tags WHERE photo_id = ? AND model_id = ?", key):
                if text:
                    db.execute("REPLACE INTO tags VALUES (?, ?, ?)", [*key, text])
                else:
                    db.execute("DELETE FROM tags WHERE photo_id = ? AND model_id = ?", key)
                catalog.log_changes([photo_id])
    return len(records)


def _in_shown_regions(tag: Tag, own: Description, shown: Description | None) -> Tag:
    """A model with its own words has its own segments; pages draw those of the library's feature set."""
    if not tag.regions:
        return tag
    return replace(
        tag, regions=regions_under(shown.region_map, mask_of(own.region_map, tag.regions)) if shown else ()
    )
