"""Gives indexed photos the metadata that a test needs, as a scan of such files would."""

from dataclasses import replace

from indexer.files.places.chain import with_places
from indexer.files.places.gazetteer import place_of

ROME, COLOSSEUM, NAPLES = (41.8986, 12.4769), (41.8902, 12.4922), (40.8283, 14.2476)


def say(library, photo_id, at=None, **said):
    """`at` is a position."""
    (file,) = library.files.of(photo_id)
    if "taken" in said:
        said = {"taken_source": "exif", "taken_precision": "second"} | said
    metadata = replace(file.metadata, **said)
    if at:
        metadata = with_places(replace(metadata, latitude=at[0], longitude=at[1]), place_of(*at))
    library.files.link(file.location, photo_id, file.stamp, metadata)


def found(library, query, sort="relevance"):
    ids = library.searcher.ranked_ids(query, sort).tolist()
    return sorted(ids) if sort == "relevance" else ids
