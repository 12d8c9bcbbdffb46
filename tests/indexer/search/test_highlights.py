import numpy as np

from annotate.concepts.concept_list import read_concept_list
from indexer.results import Facet
from indexer.search.highlights import telling_tags

PHOTOS = {
    "person": range(100),
    "tree": range(80),
    "tennis": range(30),
    "tennis racket": range(2, 31),
    "Rex": range(40, 60),
    "beach": range(55, 70),
}


def telling(count):
    tags = [Facet(name, len(ids), "") for name, ids in PHOTOS.items()]
    chosen = telling_tags(tags, count, read_concept_list(), lambda name: np.array(PHOTOS[name]), 100)
    return [tag.value for tag in chosen]


def test_commonplace_tags_and_repeats_give_way():
    assert telling(3) == ["tennis", "Rex", "beach"]


def test_they_fill_the_room_that_is_left():
    assert telling(9) == ["tennis", "Rex", "beach", "tennis racket", "person", "tree"]
