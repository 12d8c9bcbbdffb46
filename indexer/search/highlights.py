"""The tags that say most about a library: what its photos are of, and not what is in every photo."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from annotate.arrays import Array
from annotate.concepts.concept_list import ConceptList
from indexer.results import Facet

CANDIDATES = 4
"""For each tag that is wanted."""
SAME_PHOTOS = 0.7
"""A tag says nothing new if this share of its photos have one tag that is already chosen."""


def telling_tags(
    commonest: Iterable[Facet],
    count: int,
    concepts: ConceptList,
    photos_of: Callable[[str], Array],
    size: int,
) -> list[Facet]:
    """`photos_of` gives the ids, all below `size`, that have a tag. Other tags fill what room is left."""

    def is_commonplace(tag: Facet) -> bool:
        concept = concepts.by_name.get(tag.value)
        return bool(concept and (concept.commonplace or concept.kind == "group"))

    tags = list(commonest)
    chosen: dict[Facet, Array] = {}
    for tag in islice((tag for tag in tags if not is_commonplace(tag)), CANDIDATES * count):
        ids = photos_of(tag.value)
        if len(ids) and all(mask[ids].mean() < SAME_PHOTOS for mask in chosen.values()):
            chosen[tag] = np.zeros(size, bool)
            chosen[tag][ids] = True
            if len(chosen) == count:
                break
    return [*chosen, *sorted((tag for tag in tags if tag not in chosen), key=is_commonplace)][:count]
