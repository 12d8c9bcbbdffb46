"""The tagger that a library learns for itself."""

from typing import TYPE_CHECKING

import numpy as np

from annotate.concepts.phrases import phrase_vectors
from annotate.concepts.tagger import LibraryTagger
from indexer.records import Progress

if TYPE_CHECKING:
    from indexer.library import Library


def starter(library: "Library") -> LibraryTagger:
    concepts = library.vocabulary
    numbers = {name: number for number, name in enumerate(concepts.names)}
    owners = [numbers.get(concept.name, len(numbers)) for concept in concepts.all for _ in concept.phrases]
    phrases = [phrase for concept in concepts.all for phrase in concept.phrases]
    vectors = phrase_vectors(phrases, library.meaning.embed)
    return LibraryTagger(library.store.codebook, concepts.names, vectors, np.array(owners))


def learn(library: "Library", progress: Progress) -> LibraryTagger | None:
    return starter(library) if library.store.features == "full" else None
