"""From a typed query to a page of hits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from annotate.arrays import Array
from annotate.concepts.concept_list import ConceptList
from annotate.errors import SightwordsError
from annotate.wording import name_key
from indexer.catalog.photos import Photos
from indexer.catalog.tag_edits import TagEdits
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.indexes.keyword_index import KeywordIndex
from indexer.records import MAX_LIMIT, Completion, Facet, Hit, Photo, Results, Sort, Understood
from indexer.search.evaluation import QueryEvaluator, has_plain_words
from indexer.search.facets import facet_table
from indexer.search.map_view import Positions
from indexer.search.meaning import Meaning
from indexer.search.ordering import ranked, runs_by_date
from indexer.search.query import parse
from indexer.search.reasons import Reasons
from indexer.search.suggestions import complete, finish
from indexer.search.tag_names import TagNames
from indexer.search.timeline import months
from indexer.search.tree import Node
from indexer.search.understanding.hints import respelt, with_true_fields
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.question import Question, understand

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

    def _question(self, query: str, generation: KeywordGeneration) -> Question:
        return understand(query, Lexicon(generation, self._concept_list()), date.today())

    def search(
        self, query: str, limit: int, offset: int, sort: Sort, facets: bool, guesses: bool = False
    ) -> Results:
        if not 0 <= limit <= MAX_LIMIT or offset < 0:
            raise SightwordsError(f"The limit must be from 0 to {MAX_LIMIT:,}, and the offset 0 or more.")
        generation = self._keywords.current()
        question = self._question(query, generation)
        if not generation.visible.any():
            return Results(0, (), message="The library has no photos yet.")
        tree = question.tree
        evaluation = self._evaluator(generation)
        scores = evaluation.scores(tree, generation.visible)
        ids = np.flatnonzero(scores > 0)
        page = ranked(ids, scores, generation, sort, offset + limit)[offset:]
        results = Results(
            total=len(ids),
            hits=self._hits(page, scores, Reasons(tree, evaluation)),
            facets=self._facets(ids, scores, generation, evaluation) if facets and len(ids) else {},
            suggestion=self._suggestion(query, generation, evaluation.is_doubtful, bool(len(ids))),
            message=" ".join(filter(None, ("Nothing matched." * (not len(ids)), question.remark))) or None,
            understood=question.understood,
            months=months(ids, generation, sort == "oldest") if facets and runs_by_date(query, sort) else (),
        )
        if guesses and offset + limit >= len(ids):
            wanted = slice(max(offset - len(ids), 0), offset + limit - len(ids))
            count, further = self._guesses(tree, generation, evaluation, scores, wanted)
            return replace(results, hits=results.hits + further, guesses=count)
        if not len(ids):
            wanted = slice(0, min(limit, NEAREST))
            return replace(results, nearest=self._guesses(tree, generation, evaluation, scores, wanted)[1])
        return results

    def warm_up(self) -> None:
        """Load what a first search would have to wait for."""
        self.search("", 0, 0, "relevance", facets=True)
        self._question("dogs in the UK last summer, not 5 stars", self._keywords.current())
        self.search("a photo of something ordinary", 0, 0, "relevance", facets=False)

    def matching(self, query: str) -> Array:
        """A mask by photo id. It ends at the greatest id in the library, and leaves out hidden photos."""
        generation = self._keywords.current()
        if not query.strip():
            return generation.visible.copy()
        return (
            self._evaluator(generation).scores(self._question(query, generation).tree, generation.visible) > 0
        )

    def ranked_ids(self, query: str, sort: Sort = "relevance") -> Array:
        """Every match in order, for those who need more than a page."""
        generation = self._keywords.current()
        scores = self._evaluator(generation).scores(
            self._question(query, generation).tree, generation.visible
        )
        ids = np.flatnonzero(scores > 0)
        return ranked(ids, scores, generation, sort, len(ids))

    def positions(self, query: str) -> Positions:
        generation = self._keywords.current()
        tree = self._question(query, generation).tree
        matched = self._evaluator(generation).scores(tree, generation.visible) > 0
        return Positions.of(np.flatnonzero(matched), generation)

    def facet(self, kind: str, query: str = "") -> list[Facet]:
        """Every value of one kind among a query's matches, where a search gives only the commonest."""
        generation = self._keywords.current()
        table, evaluation = facet_table(generation), self._evaluator(generation)
        matched = evaluation.scores(self._question(query, generation).tree, generation.visible) > 0
        values = table.listed(kind, table.counts(np.flatnonzero(matched)))
        if kind == "tag":
            values = sorted(
                (_recounted(each, matched, evaluation) for each in values), key=lambda f: -f.count
            )
        return values

    def all_hits(self, query: str, sort: Sort = "relevance") -> list[int]:
        """For changing or handing out what a query finds. A blank query is refused as a likely mistake."""
        if query.strip() != EVERY_PHOTO and parse(query) == parse(""):
            raise SightwordsError(f"The query is empty. For every photo, give {EVERY_PHOTO}")
        if not (ids := self.ranked_ids(query, sort).tolist()):
            raise SightwordsError(f"No photo matches {query[:200]}")
        return list(ids)

    def complete(self, text: str, limit: int = 8) -> list[Completion]:
        return complete(text, facet_table(self._keywords.current()), limit)

    def finish(self, text: str) -> Understood | None:
        generation = self._keywords.current()
        return finish(text, facet_table(generation), Lexicon(generation, self._concept_list()))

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

    def _hits(self, ids: Array, scores: Array, reasons: Reasons) -> tuple[Hit, ...]:
        photos = [photo for photo in self._photos.many(ids.tolist()) if not photo.hidden]
        moments = reasons.moments(photos)
        boxes = reasons.boxes(photos, {photo_id: seconds[0] for photo_id, seconds in moments.items()})
        return tuple(
            Hit(
                photo,
                round(float(scores[photo.id]), 4),
                reasons.why(photo),
                box=boxes.get(photo.id),
                moments=moments.get(photo.id, ()),
            )
            for photo in photos
        )

    def _guesses(
        self, tree: Node, generation: KeywordGeneration, strict: QueryEvaluator, scores: Array, wanted: slice
    ) -> tuple[int, tuple[Hit, ...]]:
        """How many photos follow the hits, which have these scores, and some of them, likeliest first."""
        if not (strict.plain_words and has_plain_words(tree)):
            return 0, ()
        evaluation, is_hit = strict.guessing(), scores > 0
        chances = evaluation.scores(tree, generation.visible & ~is_hit)
        ids = np.flatnonzero(chances > 0)
        page = ranked(ids, chances, generation, "relevance", wanted.stop)[wanted]
        # One thing of two may be sure, which gives a guess a higher product than a hit with two likely ones.
        shown = np.minimum(chances, scores[is_hit].min(initial=1))
        hits = self._hits(page, shown, Reasons(tree, evaluation))
        return len(ids), tuple(replace(hit, why="a guess", guess=True) for hit in hits)

    def _facets(
        self, ids: Array, scores: Array, generation: KeywordGeneration, evaluation: QueryEvaluator
    ) -> dict[str, tuple[Facet, ...]]:
        facets = facet_table(generation).menus(ids)
        matched = scores > 0
        recounted = [_recounted(facet, matched, evaluation) for facet in facets["tag"]]
        facets["tag"] = sorted(recounted, key=lambda facet: -facet.count)
        return {kind: tuple(values) for kind, values in facets.items()}

    def _suggestion(
        self, query: str, generation: KeywordGeneration, is_doubtful: bool, has_hits: bool
    ) -> str | None:
        is_unknown = Lexicon(generation, self._concept_list()).may_be_mistyped
        return with_true_fields(query) or respelt(
            query, lambda: facet_table(generation).spellings, is_unknown, is_doubtful, has_hits
        )


def _recounted(facet: Facet, within: Array, evaluation: QueryEvaluator) -> Facet:
    """A search for a tag also finds its synonyms and the kinds of it, so its count must too."""
    return Facet(facet.value, evaluation.count_tagged(name_key(facet.value), within), facet.query)
