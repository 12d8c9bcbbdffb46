"""From a typed query to a page of hits."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from annotate.arrays import Array, highest
from annotate.concepts.concept_list import ConceptList
from annotate.errors import SightwordsError
from annotate.wording import name_key
from indexer.catalog.photos import Photos
from indexer.catalog.tag_edits import TagEdits
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.indexes.keyword_index import KeywordIndex
from indexer.records import MAX_LIMIT, Completion, Facet, Hit, Photo, Results, Sort
from indexer.search.evaluation import QueryEvaluator
from indexer.search.facets import facet_table
from indexer.search.fields import FACETS
from indexer.search.meaning import Meaning
from indexer.search.query import parse
from indexer.search.reasons import Reasons
from indexer.search.suggestions import complete, respell
from indexer.search.tag_names import TagNames
from indexer.search.tree import And, Node, Plain

FACET_VALUES = 12
NEAREST = 12
EVERY_PHOTO = "*"


class Searcher:
    def __init__(
        self,
        keywords: KeywordIndex,
        photos: Photos,
        concept_list: Callable[[], ConceptList],
        edits: Callable[[], TagEdits],
        meaning: Callable[[], Meaning | None],
    ) -> None:
        """The last three are asked at each search, since any process may change them."""
        self._keywords, self._photos = keywords, photos
        self._concept_list, self._edits, self._meaning = concept_list, edits, meaning

    def _evaluator(self, generation: KeywordGeneration) -> QueryEvaluator:
        return QueryEvaluator(generation, TagNames(self._concept_list(), self._edits()), self._meaning())

    def search(self, query: str, limit: int, offset: int, sort: Sort, facets: bool) -> Results:
        if not 0 <= limit <= MAX_LIMIT or offset < 0:
            raise SightwordsError(f"The limit must be from 0 to {MAX_LIMIT:,}, and the offset 0 or more.")
        tree, generation = parse(query), self._keywords.current()
        evaluation = self._evaluator(generation)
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
        generation = self._keywords.current()
        if not query.strip():
            return generation.visible.copy()
        return self._evaluator(generation).scores(parse(query), generation.visible) > 0

    def ranked_ids(self, query: str, sort: Sort = "relevance") -> Array:
        """Every match in order, for those who need more than a page."""
        generation = self._keywords.current()
        scores = self._evaluator(generation).scores(parse(query), generation.visible)
        ids = np.flatnonzero(scores > 0)
        return _ranked(ids, scores, generation.recency, sort, len(ids))

    def all_hits(self, query: str, sort: Sort = "relevance") -> list[int]:
        """For changing or handing out what a query finds. A blank query is refused as a likely mistake."""
        if query.strip() != EVERY_PHOTO and parse(query) == parse(""):
            raise SightwordsError(f"The query is empty. For every photo, give {EVERY_PHOTO}")
        if not (ids := self.ranked_ids(query, sort).tolist()):
            raise SightwordsError(f"No photo matches {query[:200]}")
        return list(ids)

    def complete(self, text: str, limit: int = 8) -> list[Completion]:
        return complete(text, facet_table(self._keywords.current()), limit)

    def tag_counts(self) -> list[Facet]:
        """Every shown tag, commonest first, with the number of photos that a search for it finds."""
        generation = self._keywords.current()
        evaluation = self._evaluator(generation)
        tags = [
            _recounted(facet, generation.visible, evaluation)
            for facet in facet_table(generation).in_library["tag"]
        ]
        return sorted(tags, key=lambda facet: -facet.count)

    def tag_covers(self, limit: int, among: Sequence[Facet] | None = None) -> list[tuple[Facet, Photo]]:
        """The commonest tags, each with the surest of its photos: if it can, one that no earlier tag took."""
        generation = self._keywords.current()
        evaluation = self._evaluator(generation)
        covers: list[tuple[Facet, int]] = []
        for facet in (facet_table(generation).in_library["tag"] if among is None else among)[:limit]:
            if postings := generation.postings("tag", name_key(facet.value)):
                ids, weights = postings
                taken = np.isin(ids, [photo_id for _, photo_id in covers])
                covers.append(
                    (_recounted(facet, generation.visible, evaluation), int(ids[(weights - taken).argmax()]))
                )
        photos = {photo.id: photo for photo in self._photos.many({photo_id for _, photo_id in covers})}
        return [(facet, photos[photo_id]) for facet, photo_id in covers if photo_id in photos]

    def _hits(self, ids: Array, scores: Array, why: Callable[[Photo], str]) -> tuple[Hit, ...]:
        photos = self._photos.many(ids.tolist())
        return tuple(
            Hit(photo, round(float(scores[photo.id]), 4), why(photo)) for photo in photos if not photo.hidden
        )

    def _facets(
        self, ids: Array, scores: Array, generation: KeywordGeneration, evaluation: QueryEvaluator
    ) -> dict[str, tuple[Facet, ...]]:
        table = facet_table(generation)
        counts = table.counts(ids)
        facets = {}
        for kind, (_, facet) in FACETS.items():
            if facet.listing == "all":
                facets[kind] = sorted(
                    table.commonest(kind, counts), key=lambda each: each.value, reverse=True
                )
            elif facet.listing == "narrowing":
                narrowing = table.commonest(kind, np.where(counts < len(ids), counts, 0), FACET_VALUES)
                facets[kind] = (
                    narrowing or sorted(table.commonest(kind, counts), key=lambda f: len(f.value))[-1:]
                )
            else:
                facets[kind] = table.commonest(kind, counts, FACET_VALUES)
        matched = scores > 0
        recounted = [_recounted(facet, matched, evaluation) for facet in facets["tag"]]
        facets["tag"] = sorted(recounted, key=lambda facet: -facet.count)
        return {kind: tuple(values) for kind, values in facets.items()}

    def _respelt(self, query: str, generation: KeywordGeneration, evaluation: QueryEvaluator) -> str | None:
        def is_known(word: str) -> bool:
            listed = self._concept_list().named(word) or evaluation.is_indexed(word)
            return bool(listed or (evaluation.meaning and evaluation.meaning.is_english(word)))

        return respell(query, lambda: facet_table(generation).spellings, is_known)

    def _nothing_matched(
        self, query: str, tree: Node, generation: KeywordGeneration, evaluation: QueryEvaluator, limit: int
    ) -> Results:
        if not generation.visible.any():
            return Results(0, (), message="The library has no photos yet.")
        suggestion = self._respelt(query, generation, evaluation)
        results = Results(0, (), suggestion=suggestion, message="Nothing matched.")
        parts = tree.parts if isinstance(tree, And) else (tree,)
        phrase = " ".join(part.text for part in parts if isinstance(part, Plain))
        if not (phrase and evaluation.meaning):
            return results
        filters = And(tuple(part for part in parts if not isinstance(part, Plain)))
        allowed = evaluation.unvetoed(phrase, evaluation.scores(filters, generation.visible) > 0)
        ids = np.asarray(evaluation.meaning.nearest(phrase, allowed, min(limit, NEAREST)), np.int64)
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
