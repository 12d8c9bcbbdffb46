"""What the keyword index holds of a photo: its tags, and what the table of fields declares."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache

from annotate.concepts.concept_list import ConceptList
from annotate.wording import name_key, words
from indexer.catalog.photos import Photos
from indexer.indexes.documents import Document, Schema
from indexer.records import Photo
from indexer.search.fields import FACETS, FIELDS
from indexer.search.ordering import sorting_moment
from indexer.search.portraits import face_weights
from indexer.search.text_terms import indexed_text

LAYOUT = 5
"""Raise it when a field's values change, or a segment's arrays. A new field needs no such step."""
MOST_WORDS = 2000
"""Of one value: a description can be a whole article."""
RECURRING_VALUES = 1024
"""Photos that follow each other have much the same folders, places, cameras and tags."""

SCHEMA = Schema(
    # "keyword" has the words of tags that are no concept, each weighing what its tag scores.
    word_fields=("keyword", *(each.name for each in FIELDS if each.values)),
    whole_fields=("tag", "hint", "rejected", "facet", "face"),
    columns=("moment", *(name for each in FIELDS for name in each.columns)),
    version=f"{LAYOUT} {' '.join(FACETS)}",
    spelt_fields=("text",),
)


def documents(
    photos: Photos, concept_list: Callable[[], ConceptList], photo_ids: Sequence[int]
) -> Iterator[Document]:
    concepts = set(map(name_key, concept_list().names))
    shown = {photo.id: photo for photo in photos.many(photo_ids, hints=True) if not photo.hidden}
    return (_document(shown[each], concepts) if each in shown else Document() for each in photo_ids)


def _document(photo: Photo, concepts: Collection[str]) -> Document:
    """A tag whose key is among the `concepts` is matched whole, so that "dog" does not find "hot dog"."""
    phrases = {
        each.name: [(_words(value), each.weight) for value in dict.fromkeys(each.values(photo)) if value]
        for each in FIELDS
        if each.values
    }
    phrases["text"] = indexed_text(photo)
    phrases["keyword"] = [
        (key.split(), tag.score)
        for tag in photo.tags
        if " " in (key := name_key(tag.name)) and key not in concepts
    ]
    terms = {
        "tag": {name_key(tag.name): tag.score for tag in photo.tags},
        "hint": {name_key(tag.name): tag.score for tag in photo.hints if tag.score > 0},
        "rejected": dict.fromkeys(map(name_key, photo.rejected), 1.0),
        "face": face_weights(photo),
        "facet": {
            term: 1.0
            for kind, (_, facet) in FACETS.items()
            for value in facet.values(photo)
            if value and (term := _facet_term(kind, value))
        },
    }
    numbers = {name: number_of(photo) for each in FIELDS for name, number_of in each.columns.items()}
    return Document(phrases, terms, {"moment": sorting_moment(photo), **numbers})


@lru_cache(RECURRING_VALUES)
def _words(value: str) -> list[str]:
    return words(value)[:MOST_WORDS]


@lru_cache(RECURRING_VALUES)
def _facet_term(kind: str, value: str) -> str | None:
    """Whoosh terms are UTF-8, which a file name need not be."""
    return f"{kind}:{value.encode(errors='replace').decode()}" if name_key(value) else None
