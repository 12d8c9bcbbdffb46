"""Everyone who is named in a visible photo, and the photo that shows each one's face best."""

from collections.abc import Callable, Sequence

import numpy as np

from indexer.catalog.photos import Photos
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.records import Photo
from indexer.results import Facet
from indexer.search.facets import facet_table
from indexer.search.query import exact_key

LARGE_FACE = 0.3
"""Of the photo's longer side. A thumbnail has pixels enough for such a face, so a larger one is no better."""
UNMARKED = 0.01
"""Less than any face that is worth showing."""


def face_weights(photo: Photo) -> dict[str, float]:
    """By each person's key: how well the photo serves as their portrait, from 0 to 1."""
    longer = max(photo.width, photo.height)
    return {
        exact_key(person.name): UNMARKED / len(photo.people)
        if person.box is None
        else min(max(person.box[2] * photo.width, person.box[3] * photo.height) / longer / LARGE_FACE, 1)
        for person in photo.people
    }


class Portraits:
    def __init__(self, generation: Callable[[], KeywordGeneration], photos: Photos) -> None:
        self._generation, self._photos = generation, photos

    def everyone(self) -> list[Facet]:
        """Those in the most photos first."""
        return facet_table(self._generation()).in_library["person"]

    def of(self, people: Sequence[Facet]) -> list[tuple[Facet, Photo]]:
        """Of equally good photos, the newest."""
        generation, chosen = self._generation(), []
        for person in people:
            if postings := generation.postings("face", exact_key(person.value)):
                ids, weights = postings
                best = ids[weights == weights.max()]
                chosen.append((person, int(best[np.argmax(generation.recency[best])])))
        photos = {photo.id: photo for photo in self._photos.many({photo_id for _, photo_id in chosen})}
        return [(person, photos[photo_id]) for person, photo_id in chosen if photo_id in photos]
