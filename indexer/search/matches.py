"""All that one query matches, for those who need more than a page of it."""

from collections.abc import Callable, Sequence

import numpy as np

from annotate.arrays import Array
from indexer.indexes.keyword_generation import KeywordGeneration
from indexer.records import Sort
from indexer.search.evaluation import QueryEvaluator
from indexer.search.ordering import ranked
from indexer.search.shots import ruled_out, shot_index
from indexer.search.stacks import stacks_for
from indexer.search.tree import Node


class Matches:
    def __init__(
        self,
        tree: Node,
        generation: KeywordGeneration,
        evaluation: QueryEvaluator,
        with_versions: Callable[[Sequence[int]], list[int]],
    ) -> None:
        self.tree, self.generation, self.evaluation = tree, generation, evaluation
        self._with_versions = with_versions
        self.stacks = stacks_for(tree, generation)
        self.scores = evaluation.scores(tree, generation.visible)
        """By photo id, for every file."""
        self.files: Array = self.scores > 0

    def ranked_ids(self, sort: Sort = "relevance") -> Array:
        """Every hit in order, one for each stack."""
        scores = self.stacks.collapsed(self.scores)
        ids = np.flatnonzero(scores > 0)
        return ranked(ids, scores, self.generation, sort, slice(None))

    def files_behind(self, hits: Sequence[int]) -> list[int]:
        """These hits, the other files of their stacks that match, and the other versions of all those.

        So a RAW file goes with its JPEG, but the search for a burst's worst frames does not take its best.
        """
        if not self.stacks.has_any:
            return list(hits)
        chosen = np.isin(np.arange(len(self.scores)), hits)
        return self._with_versions([*hits, *np.flatnonzero(self.stacks.whole(chosen) & self.files).tolist()])

    def fitting_files_behind(self, hits: Sequence[int]) -> list[int]:
        """Without the versions that contradict the query: `type:raw` must not take the JPEG along."""
        files, generation = self.files_behind(hits), self.generation
        if not shot_index(generation).has_any:
            return files
        out = ruled_out(
            self.tree, lambda node: self.evaluation.scores(node, generation.visible) > 0, generation
        )
        unwanted = set(np.flatnonzero(out).tolist())
        return [photo_id for photo_id in files if photo_id not in unwanted]
