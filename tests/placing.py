"""Gives painted photos positions and dates, as a person would correct them."""

from indexer.typed_details import typed_edit

LONDON, PARIS, ROME, FIJI = (51.507, -0.128), (48.857, 2.352), (41.893, 12.483), (-16.8, 179.95)


def place(library, query, position, *days):
    """The hits take the days in turn. Returns their ids."""
    ids = library.searcher.all_hits(query)
    for number, photo_id in enumerate(ids):
        taken = days[number % len(days)] if days else None
        library.details.edit([photo_id], typed_edit(taken, position and "{}, {}".format(*position)))
    return ids
