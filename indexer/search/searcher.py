"""From a typed query to a page of hits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from annotate.arrays import Array, highest
from annotate.errors import SightwordsError
from annotate.wording import name_key
from indexer.records import MAX_LIMIT, Completion, Facet, Hit, Photo, Results, Sort
from indexer.search.evaluation import QueryEvaluator
from indexer.search.generation import Generation
from indexer.search.query import And, Node, Plain, parse
from indexer.search.reasons import Reasons
from indexer.search.suggestions import complete, respell

if TYPE_CHECKING:
    from indexer.library import Library

FACET_VALUES = 12
NEAREST = 12


class Searcher:
    def __init__(self, library: "Library") -> None:
        self._library = library

    def search(self, query: str, limit: int, offset: int, sort: Sort, facets: bool) -> Results:
        if not 0 <= limit <= MAX_LIMIT or offset < 0:
            raise SightwordsError(f"The limit must be from 0 to {MAX_LIMIT:,}, and the offset 0 or more.")
        tree, generation = parse(query), self._library.keywords.current()
        evaluation = QueryEvaluator(self._library, generation)
        scores = evaluation.scores(tree, generation.visible)
        ids = np.flatnonzero(scores > 0)
        if not len(ids):
            return self._nothing_matched(query, tree, generation, evaluation, limit)
        page = _ranked(ids, scores, generation.recency, sort, offset + limit)[offset:]
        return Results(
            total=len(ids),
            hits=self._hits(page, scores, Reasons(tree, evaluation).why),
            facets=self._facets(ids, scores, generation, evaluation) if facets else {},
            suggestion=self._respelt(query, generation, evaluation) if evaluation.is_doubtful else None,
        )

    def warm_up(self) -> None:
        """Load what a first search would have to wait for."""
        self.search("", 0, 0, "relevance", facets=True)
        self.search("a photo of something ordinary", 0, 0, "relevance", facets=False)

    def matching(self, query: str) -> Array:
        """A mask by photo id. It ends at the greatest id in the library, and leaves out hidden photos."""
        generation = self._library.keywords.current()
        if not query.strip():
            return generation.visible.copy()
        return QueryEvaluator(self._library, generation).scores(parse(query), generation.visible) > 0

    def ranked_ids(self, query: str, sort: Sort = "relevance") -> Array:
        """Every match in order, for those who need more than a page."""
        generation = self._library.keywords.current()
        scores = QueryEvaluator(self._library, generation).scores(parse(query), generation.visible)
        ids = np.flatnonzero(scores > 0)
        return _ranked(ids, scores, generation.recency, sort, len(ids))

    def complete(self, text: str, limit: int = 8) -> list[Completion]:
        return complete(text, self._library.keywords.current().facets, limit)

    def tag_counts(self) -> list[Facet]:
        """Every shown tag, commonest first."""
        return self._library.keywords.current().facets.in_library["tag"]

    def tag_covers(self, limit: int, among: Sequence[Facet] | None = None) -> list[tuple[Facet, Photo]]:
        """The commonest tags, each with the surest of its photos that no earlier one took."""
        generation = self._library.keywords.current()
        evaluation = QueryEvaluator(self._library, generation)
        covers: dict[int, Facet] = {}
        for facet in generation.facets.in_library["tag"] if among is None else among:
            if len(covers) == limit:
                break
            if postings := generation.postings("tag", name_key(facet.value)):
                ids, weights = postings
                free = np.flatnonzero(~np.isin(ids, list(covers)))
                if len(free):
                    counted = _recounted(facet, generation.visible, evaluation)
                    covers[int(ids[free[weights[free].argmax()]])] = counted
        return [(covers[photo.id], photo) for photo in self._library.photos.many(covers)]

    def _hits(self, ids: Array, scores: Array, why: Callable[[Photo], str]) -> tuple[Hit, ...]:
        photos = self._library.photos.many(ids.tolist())
        return tuple(
            Hit(photo, round(float(scores[photo.id]), 4), why(photo)) for photo in photos if not photo.hidden
        )

    def _facets(
        self, ids: Array, scores: Array, generation: Generation, evaluation: QueryEvaluator
    ) -> dict[str, tuple[Facet, ...]]:
        table = generation.facets
        counts = table.counts(ids)
        facets = {kind: table.commonest(kind, counts, FACET_VALUES) for kind in ("tag", "place", "camera")}
        matched = scores > 0
        recounted = [_recounted(facet, matched, evaluation) for facet in facets["tag"]]
        facets["tag"] = sorted(recounted, key=lambda facet: -facet.count)
        facets["year"] = sorted(table.commonest("year", counts), key=lambda facet: facet.value, reverse=True)
        # A folder that holds every hit narrows nothing.
        folders = table.commonest("folder", np.where(counts < len(ids), counts, 0), FACET_VALUES)
        facets["folder"] = (
            folders or sorted(table.commonest("folder", counts), key=lambda f: len(f.value))[-1:]
        )
        return {kind: tuple(facets[kind]) for kind in ("tag", "year", "place", "folder", "camera")}

    def _respelt(self, query: str, generation: Generation, evaluation: QueryEvaluator) -> str | None:
        library = self._library

        def is_known(word: str) -> bool:
            listed = library.concept_list.named(word) or evaluation.is_indexed(word)
            return bool(listed) or (evaluation.by_meaning and library.meaning.is_english(word))

        return respell(query, lambda: generation.facets.spellings, is_known)

    def _nothing_matched(
        self, query: str, tree: Node, generation: Generation, evaluation: QueryEvaluator, limit: int
    ) -> Results:
        if not generation.visible.any():
            return Results(0, (), message="The library has no photos yet.")
        suggestion = self._respelt(query, generation, evaluation)
        results = Results(0, (), suggestion=suggestion, message="Nothing matched.")
        parts = tree.parts if isinstance(tree, And) else (tree,)
        phrase = " ".join(part.text for part in parts if isinstance(part, Plain))
        if not (phrase and evaluation.by_meaning):
            return results
        filters = And(tuple(part for part in parts if not isinstance(part, Plain)))
        allowed = evaluation.unvetoed(phrase, evaluation.scores(filters, generation.visible) > 0)
        ids = np.asarray(self._library.meaning.nearest(phrase, allowed, min(limit, NEAREST)), np.int64)
        nearest = self._hits(ids, np.zeros(generation.size), lambda _: f"nearest to “{phrase}”, but no match")
        return replace(results, nearest=nearest)


def _recounted(facet: Facet, within: Array, evaluation: QueryEvaluator) -> Facet:
    """A search for a tag also finds its synonyms and the kinds of it, so its count must too."""
    return Facet(facet.value, evaluation.count_tagged(name_key(facet.value), within), facet.query)


def _ranked(ids: Array, scores: Array, recency: Array, sort: Sort, count: int) -> Array:
    """The first `count` of the ids in order, without sorting the rest. Equal scores go newest first."""
    if not count:
        return ids[:0]
    if sort != "relevance":
        return np.asarray(ids[highest(-recency[ids] if sort == "oldest" else recency[ids], count)])
    if count < len(ids):
        own = scores[ids]
        edge = np.partition(own, -count)[-count]
        above, tied = ids[own > edge], ids[own == edge]
        ids = np.concatenate([above, tied[highest(recency[tied], count - len(above))]])
    return ids[np.lexsort((-recency[ids], -scores[ids]))][:count]
