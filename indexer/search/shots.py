"""The files of one shot show one picture, though a keyword, a name or a rating may be on only one of them."""

from collections.abc import Callable
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from annotate.arrays import Array
from annotate.wording import words
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.search.choices import type_bounds
from indexer.search.periods import taken_bounds
from indexer.search.stacks import StackIndex
from indexer.search.tree import And, Exactly, Leaf, Node, Not, Or, Phrase, Plain, Within

Matching = Callable[[Node], Array]
"""Gives the mask of the files that match a part of a query."""

_TELLING_VERSIONS_APART = (Within("type", type_bounds("raw")), Within("taken", taken_bounds("none")))

_indexes: WeakKeyDictionary[KeywordGeneration, StackIndex] = WeakKeyDictionary()


def shot_index(generation: KeywordGeneration) -> StackIndex:
    """As `stack_index`, with each shot as a stack."""
    if generation not in _indexes:
        _indexes[generation] = StackIndex(generation.column("shot"), generation.column("merit"))
    return _indexes[generation]


def unwanted(node: Node, matching: Matching, generation: KeywordGeneration) -> Array:
    """The files that NOT takes out. A photo of Anna is one still in its RAW file, which does not name her."""
    match node:
        case Not(part):
            return ~unwanted(part, matching, generation)
        case And(parts) | Or(parts):
            join = np.all if isinstance(node, And) else np.any
            return np.asarray(join([unwanted(part, matching, generation) for part in parts], axis=0))
    found = matching(node)
    return found | shot_index(generation).whole(_by_its_picture(node, found, matching))


def _by_its_picture(leaf: Leaf, found: Array, matching: Matching) -> Array:
    """Those of a leaf's matches that are not owed to the file alone, as those of "dng" and "edited" are."""
    match leaf:
        case Within() | Phrase(field="name" | "folder") | Exactly(field="folder"):
            return np.zeros_like(found)
        case Phrase(field=None):
            return found & ~matching(replace(leaf, field="name"))
        case Plain(text) if words(text):
            return found & ~matching(Phrase(tuple(words(text)), "name"))
    return found


def ruled_out(node: Node, matching: Matching, generation: KeywordGeneration) -> Array:
    """The files that contradict a query, and do not merely lack what it asks for.

    An unrated RAW file goes along with `rating:5`, but a JPEG of five stars does not with `rating:0`.
    """
    match node:
        case And(parts) | Or(parts) if parts:
            join = np.any if isinstance(node, And) else np.all
            return np.asarray(join([ruled_out(part, matching, generation) for part in parts], axis=0))
        case Within("rating"):
            return np.asarray(~matching(node) & (generation.column("rating") > 0))
    if isinstance(node, Not) or node in _TELLING_VERSIONS_APART:
        return ~matching(node)
    return np.zeros(generation.size, bool)
