"""A stack is one hit: the best of its files that the query matches."""

from collections.abc import Callable, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from annotate.arrays import Array
from indexer.indexes.documents import MISSING
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.records import Photo, StackFile
from indexer.search.tree import Bounds, Node, QueryError, Within, leaves

STACK_HELP = "open (every file is a hit), any, none, or the id of a photo whose stack to open"
OPEN_STACKS = "stack:open"
_ANY, _NONE = (("files", 2, 2**62),), (("files", 1, 2),)
_PRECEDENCE_BITS, _RATING_BITS = 32, 3
_SCORE_STEP = 1e-4


def merit(photo: Photo) -> int | None:
    """The greatest of a stack leads it."""
    if (place := photo.stacking) is None:
        return None
    return (((place.leads << _RATING_BITS) + (photo.rating or 0)) << _PRECEDENCE_BITS) + place.precedence


def files_of_stack(photos: Sequence[Photo]) -> list[StackFile]:
    best = max(photos, key=lambda photo: merit(photo) or 0, default=None)
    return [StackFile(photo, photo.stacking.role, photo is best) for photo in photos if photo.stacking]


COLUMNS: dict[str, Callable[[Photo], int | None]] = {
    "stack": lambda photo: photo.stacking.stack if photo.stacking else None,
    "shot": lambda photo: photo.stacking.shot if photo.stacking else None,
    "stack_position": lambda photo: photo.stacking.position if photo.stacking else None,
    "merit": merit,
}


def stack_bounds(text: str) -> Bounds:
    """These are no columns of the index: `StackIndex.within` reads them."""
    if text.isascii() and text.isdigit() and len(text) < 19:
        return (("with", int(text), int(text) + 1),)
    if (bounds := {"open": (), "any": _ANY, "none": _NONE}.get(text.lower())) is None:
        raise QueryError(f"stack: needs {STACK_HELP}.")
    return bounds


class StackIndex:
    """Masks and scores are by photo id."""

    def __init__(self, stacks: Array, merits: Array) -> None:
        stacked = np.flatnonzero(stacks != MISSING)
        self._members = stacked[np.lexsort((-merits[stacked], stacks[stacked]))]
        """Stack after stack, each with its leader first."""
        self._size = len(stacks)
        starts = _opens_a_run(stacks[self._members])
        self._leaders = self._members[starts][starts.cumsum() - 1]
        """For each of the members."""

    @property
    def has_any(self) -> bool:
        return bool(len(self._members))

    @cached_property
    def leader(self) -> Array:
        """By photo id. A photo that is in no stack leads itself."""
        leader = np.arange(self._size)
        leader[self._members] = self._leaders
        return leader

    def collapsed(self, scores: Array) -> Array:
        """Of each stack, only the best file that has a score keeps one: the highest of them all."""
        matching = np.flatnonzero(scores[self._members] > 0)
        if not len(matching):
            return scores
        members, starts = self._members[matching], np.flatnonzero(_opens_a_run(self._leaders[matching]))
        shown = scores.copy()
        shown[members] = 0
        shown[members[starts]] = np.maximum.reduceat(scores[members], starts)
        return shown

    def whole(self, mask: Array) -> Array:
        """With every other file of these photos' stacks."""
        whole: Array = self._led(np.flatnonzero(mask))[self.leader]
        return whole

    def files_with(self, photo_id: int) -> Array:
        """The ids of its stack's files, or its own."""
        return np.append(self._members[self._leaders == self.leader[photo_id]], photo_id)

    def count(self, photo_ids: Array, within: Array | None = None) -> int:
        """Of the hits that these files make, or those of them that a mask has."""
        if not self.has_any:
            return len(photo_ids) if within is None else int(np.count_nonzero(within.take(photo_ids)))
        chosen = photo_ids if within is None else photo_ids.compress(within.take(photo_ids))
        return int(np.count_nonzero(self._led(chosen)))

    def parted(self, photo_ids: Array) -> tuple[Array, Array, Array]:
        """Those of these files that are in no stack; the others, stack after stack; and where each starts."""
        given = np.zeros(self._size, bool)
        given[photo_ids] = True
        matching = np.flatnonzero(given[self._members])
        stacked = self._members[matching]
        given[stacked] = False
        return np.flatnonzero(given), stacked, np.flatnonzero(_opens_a_run(self._leaders[matching]))

    def _led(self, photo_ids: Array) -> Array:
        leaders = np.zeros(self._size, bool)
        leaders[self.leader.take(photo_ids)] = True
        return leaders

    @cached_property
    def files(self) -> Array:
        """By photo id: how many its stack has."""
        counts: Array = np.bincount(self.leader, minlength=self._size)[self.leader]
        return counts

    def within(self, bounds: Bounds) -> Array:
        mask = np.ones(self._size, bool)
        for name, least, beyond in bounds:
            if name == "files":
                mask &= (self.files >= least) & (self.files < beyond)
            else:
                mask &= self.leader == (self.leader[least] if least < self._size else -1)
        return mask


_indexes: WeakKeyDictionary[KeywordGeneration, StackIndex] = WeakKeyDictionary()


def stack_index(generation: KeywordGeneration) -> StackIndex:
    """One for each generation, made when first needed. Hidden photos are in none of its stacks."""
    if generation not in _indexes:
        _indexes[generation] = StackIndex(generation.column("stack"), generation.column("merit"))
    return _indexes[generation]


def stack_scores(bounds: Bounds, generation: KeywordGeneration) -> Array:
    """One opened stack runs in the order of its frames, which their dates are too coarse to give."""
    scores = stack_index(generation).within(bounds).astype(np.float32)
    if bounds and bounds[0][0] == "with":
        scores /= 1 + _SCORE_STEP * np.maximum(generation.column("stack_position"), 0)
    return scores


def opens_stacks(tree: Node) -> bool:
    return any(
        isinstance(leaf, Within) and leaf.field == "stack" and leaf.bounds not in (_ANY, _NONE)
        for leaf in leaves(tree)
    )


def stacks_for(tree: Node, generation: KeywordGeneration) -> StackIndex:
    """As a query wants them. Where it opens them, there are none."""
    if not opens_stacks(tree):
        return stack_index(generation)
    nothing = np.full(generation.size, MISSING)
    return StackIndex(nothing, nothing)


def _opens_a_run(values: Array) -> Array:
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts
