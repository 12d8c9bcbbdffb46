"""What the keyword index holds of a photo."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import IntEnum

from annotate.wording import name_key, words
from indexer.records import Photo

WORD_FIELDS = {"keyword": 1.0, "text": 0.9, "name": 0.9, "place": 0.9, "folder": 0.8, "camera": 0.8}
"""Fields of words with positions, and how sure a match in each is. A keyword weighs what its tag scores."""
WHOLE_FIELDS = ("tag", "hint", "rejected", "facet")
"""Fields whose terms are whole names."""
MOST_WORDS = 2000
"""Of one value: a description can be a whole article."""


class State(IntEnum):
    ABSENT = 0
    """Hidden, or without a file. Such a document only overrules older ones."""
    UNDATED = 1
    DATED = 2


@dataclass(frozen=True)
class Document:
    photo_id: int
    state: State
    moment: int
    phrases: dict[str, list[tuple[list[str], float]]]
    """For each word field, its values' words with their weight."""
    terms: dict[str, dict[str, float]]


def absent(photo_id: int) -> Document:
    return Document(photo_id, State.ABSENT, 0, {}, {})


def texts(photo: Photo) -> dict[str, list[str | None]]:
    """The word fields that come from the file, not from tags."""
    metadata = photo.metadata
    return {
        "text": [metadata.title, metadata.description, metadata.creator],
        "name": [path.rpartition(os.sep)[2] for path in photo.paths],
        "place": [", ".join(filter(None, (metadata.town, metadata.country)))],
        "folder": list(photo.folders),
        "camera": [metadata.camera],
    }


def document(photo: Photo, concepts: Collection[str]) -> Document:
    """A tag whose key is among the `concepts` is matched whole, so that "dog" does not find "hot dog"."""
    if photo.hidden:
        return absent(photo.id)
    phrases = {
        field: [(words(value)[:MOST_WORDS], WORD_FIELDS[field]) for value in dict.fromkeys(values) if value]
        for field, values in texts(photo).items()
    }
    phrases["keyword"] = [
        (key.split(), tag.score)
        for tag in photo.tags
        if " " in (key := name_key(tag.name)) and key not in concepts
    ]
    terms = {
        "tag": {name_key(tag.name): tag.score for tag in photo.tags},
        "hint": {name_key(tag.name): tag.score for tag in photo.hints if tag.score > 0},
        "rejected": dict.fromkeys(map(name_key, photo.rejected), 1.0),
        "facet": {
            f"{kind}:{_text(value)}": 1.0 for kind, value in _facets(photo) if value and name_key(value)
        },
    }
    return Document(photo.id, State.DATED if photo.taken else State.UNDATED, photo.moment, phrases, terms)


def _facets(photo: Photo) -> Iterator[tuple[str, str | None]]:
    yield from (("tag", tag.name) for tag in photo.tags)
    yield "year", photo.taken and photo.taken[:4]
    yield "place", photo.metadata.town
    yield "place", photo.metadata.country
    yield "camera", photo.metadata.camera
    for folder in photo.folders:
        while folder:
            yield "folder", folder
            folder = folder.rpartition("/")[0]


def _text(value: str) -> str:
    """Whoosh terms are UTF-8, which a file name need not be."""
    return value.encode(errors="replace").decode()
