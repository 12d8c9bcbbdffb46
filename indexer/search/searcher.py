"""From a typed query to a page of hits."""

from collections.abc import Callable, Sequence
from contextlib import suppress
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
from indexer.records import MAX_LIMIT, Photo, Sort
from indexer.results import Completion, Facet, Hit, Results, Understood
from indexer.search.areas import WORLD, Area, bounds_of
from indexer.search.evaluation import QueryEvaluator, has_plain_words
from indexer.search.facets import facet_table
from indexer.search.highlights import telling_tags
from indexer.search.map_view import Positions
from indexer.search.matches import Matches
from indexer.search.meaning import Meaning
from indexer.search.ordering import ranked, runs_by_date
from indexer.search.reasons import Reasons
from indexer.search.snapshots import snapshot_of
from indexer.search.stacks import StackIndex, stack_index
from indexer.search.suggestions import complete, finish, stump_of
from indexer.search.tag_names import TagNames
from indexer.search.timeline import months
from indexer.search.tree import QueryError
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
        with_versions: Callable[[Sequence[int]], list[int]],
        concept_list: Callable[[], ConceptList],
        edits: Callable[[], TagEdits],
        meaning: Callable[[], Meaning | None],
    ) -> None:
        """The last three are asked at each search, since any process may change them."""
        self._keywords, self._photos, self._with_versions = keywords, photos, with_versions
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
        found = self._matches(question, generation)
        tree, evaluation, scores = found.tree, found.evaluation, found.stacks.collapsed(found.scores)
        ids = np.flatnonzero(scores > 0)
        page = ranked(ids, scores, generation, sort, slice(offset, offset + limit))
        # Guesses follow plain words, and are in no order of date.
        by_date = not (sort == "relevance" and has_plain_words(tree)) and runs_by_date(sort, scores[ids])
        results = Results(
            total=len(ids),
            hits=self._hits(page, scores, Reasons(tree, evaluation)),
            facets=_menus(found) if facets and len(ids) else {},
            suggestion=self._suggestion(query, generation, evaluation.is_doubtful, bool(len(ids))),
            message=" ".join(filter(None, ("Nothing matched." * (not len(ids)), question.remark))) or None,
            understood=question.understood,
            months=months(ids, generation, sort == "oldest") if by_date else (),
            snapshot=snapshot_of(ids),
        )
        if guesses and offset + limit >= len(ids):
            wanted = slice(max(offset - len(ids), 0), offset + limit - len(ids))
            count, further = self._guesses(found, scores, wanted)
            return replace(results, hits=results.hits + further, guesses=count)
        if not len(ids):
            wanted = slice(0, min(limit, NEAREST))
            return replace(results, nearest=self._guesses(found, scores, wanted)[1])
        return results

    def warm_up(self) -> None:
        """Load what a first search would have to wait for."""
        self.search("", 0, 0, "relevance", facets=True)
        self._question("dogs in the UK last summer, not 5 stars", self._keywords.current())
        self.search("a photo of something ordinary", 0, 0, "relevance", facets=False)

    def matches(self, query: str) -> Matches:
        generation = self._keywords.current()
        return self._matches(self._question(query, generation), generation)

    def _matches(self, question: Question, generation: KeywordGeneration) -> Matches:
        return Matches(question.tree, generation, self._evaluator(generation), self._with_versions)

    def matching(self, query: str) -> Array:
        """A mask of files, by photo id. It ends at the greatest id, and leaves out hidden photos."""
        return self.matches(query).files if query.strip() else self._keywords.current().visible.copy()

    def ranked_ids(self, query: str, sort: Sort = "relevance") -> Array:
        return self.matches(query).ranked_ids(sort)

    def positions(self, query: str, area: Area = WORLD) -> Positions:
        """Of the hits that a search for this area finds."""
        found = self.matches(query)
        # The edit that leads a stack may have lost its position.
        placed = found.files & found.generation.within(bounds_of(area))
        return Positions.of(np.flatnonzero(found.stacks.collapsed(placed)), found.generation)

    def facet(self, kind: str, query: str = "") -> list[Facet]:
        """Every value of one kind among a query's hits, where a search gives only the commonest."""
        found = self.matches(query)
        table = facet_table(found.generation)
        values = table.listed(kind, table.counts(np.flatnonzero(found.files), found.stacks))
        return _recounted(values, found.files, found.stacks, found.evaluation) if kind == "tag" else values

    def all_tiles(self, query: str, sort: Sort = "relevance") -> list[int]:
        """For showing others what a query finds. One that asks for nothing is refused as a likely mistake."""
        return list(self._meant(query).ranked_ids(sort).tolist())

    def all_hits(self, query: str, sort: Sort = "relevance") -> list[int]:
        """As `all_tiles`, with the files behind each: for changing them or taking them away."""
        found = self._meant(query)
        return found.fitting_files_behind(found.ranked_ids(sort).tolist())

    def _meant(self, query: str) -> Matches:
        generation = self._keywords.current()
        question = self._question(query, generation)
        if query.strip() != EVERY_PHOTO and question.asks_for_nothing:
            raise SightwordsError(f"The query rules out no photo. For every photo, give {EVERY_PHOTO}")
        if not (found := self._matches(question, generation)).files.any():
            raise SightwordsError(f"No photo matches {query[:200]}")
        return found

    def complete(self, text: str, limit: int = 8) -> list[Completion]:
        return complete(text, facet_table(self._keywords.current()), limit)

    def finish(self, text: str) -> Understood | None:
        """The likeliest end of a text's last word, unless that word is whole or is understood as it is."""
        if not (stump := stump_of(text)):
            return None
        generation = self._keywords.current()
        end = finish(text, stump, facet_table(generation), Lexicon(generation, self._concept_list()))
        with suppress(QueryError):
            if end and any(
                each.text.endswith(end.text) for each in self._question(text, generation).understood
            ):
                return None
        return end

    def tag_counts(self) -> list[Facet]:
        """Every shown tag, commonest first, with the number of photos that a search for it finds."""
        generation = self._keywords.current()
        tags = facet_table(generation).in_library["tag"]
        return _recounted(tags, None, stack_index(generation), self._evaluator(generation))

    def tag_covers(self, limit: int, among: Sequence[Facet] | None = None) -> list[tuple[Facet, Photo]]:
        """The most telling tags, or these, each with its surest photo that no earlier tag took."""
        generation = self._keywords.current()
        evaluation, stacks = self._evaluator(generation), stack_index(generation)
        covers: list[tuple[Facet, int]] = []
        taken = np.zeros(generation.size, bool)
        if among is None:
            among = telling_tags(
                facet_table(generation).in_library["tag"],
                limit,
                self._concept_list(),
                lambda name: generation.holders("tag", (name_key(name),)),
                generation.size,
            )
        for facet in among[:limit]:
            if postings := generation.postings("tag", name_key(facet.value)):
                ids, weights = postings
                cover = int(ids[(weights - taken[ids]).argmax()])
                taken[stacks.files_with(cover)] = True
                covers += [(each, cover) for each in _recounted([facet], None, stacks, evaluation)]
        photos = {photo.id: photo for photo in self._photos.many({photo_id for _, photo_id in covers})}
        return [(facet, photos[photo_id]) for facet, photo_id in covers if photo_id in photos]

    def _hits(self, ids: Array, scores: Array, reasons: Reasons) -> tuple[Hit, ...]:
        photos = [photo for photo in self._photos.many(ids.tolist(), reasons.need_hints) if not photo.hidden]
        moments = reasons.moments(photos)
        boxes = reasons.boxes(photos, {photo_id: seconds[0] for photo_id, seconds in moments.items()})
        return tuple(
            Hit(
                photo,
                round(float(scores[photo.id]), 4),
                reasons.why(photo),
                box=boxes.get(photo.id),
                moments=moments.get(photo.id, ()),
                gist=reasons.gist(photo),
            )
            for photo in photos
        )

    def _guesses(self, found: Matches, scores: Array, wanted: slice) -> tuple[int, tuple[Hit, ...]]:
        """How many photos follow the hits, which have these scores, and some of them, likeliest first."""
        tree, generation, strict = found.tree, found.generation, found.evaluation
        if not (strict.plain_words and has_plain_words(tree)):
            return 0, ()
        evaluation, is_hit, stacks = strict.guessing(), scores > 0, found.stacks
        chances = stacks.collapsed(evaluation.scores(tree, generation.visible & ~stacks.whole(is_hit)))
        ids = np.flatnonzero(chances > 0)
        page = ranked(ids, chances, generation, "relevance", wanted)
        # One thing of two may be sure, which gives a guess a higher product than a hit with two likely ones.
        shown = np.minimum(chances, scores[is_hit].min(initial=1))
        hits = self._hits(page, shown, Reasons(tree, evaluation))
        return len(ids), tuple(replace(hit, why="a guess", guess=True) for hit in hits)

    def _suggestion(
        self, query: str, generation: KeywordGeneration, is_doubtful: bool, has_hits: bool
    ) -> str | None:
        is_unknown = Lexicon(generation, self._concept_list()).may_be_mistyped
        return with_true_fields(query) or respelt(
            query, lambda: facet_table(generation).spellings, is_unknown, is_doubtful, has_hits
        )


def _menus(found: Matches) -> dict[str, tuple[Facet, ...]]:
    facets = facet_table(found.generation).menus(np.flatnonzero(found.files), found.stacks)
    facets["tag"] = _recounted(facets["tag"], found.files, found.stacks, found.evaluation)
    return {kind: tuple(values) for kind, values in facets.items()}


def _recounted(
    tags: Sequence[Facet], within: Array | None, stacks: StackIndex, evaluation: QueryEvaluator
) -> list[Facet]:
    """Commonest first. A search for a tag also finds its synonyms and its kinds, so its count must too."""
    counted = []
    for tag in tags:
        ids = evaluation.tagged(key := name_key(tag.value))
        finds_more = len(ids) != len(evaluation.tagged_just_so(key))
        counted.append(Facet(tag.value, stacks.count(ids, within), tag.query) if finds_more else tag)
    return sorted(counted, key=lambda tag: -tag.count)
