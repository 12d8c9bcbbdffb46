from types import SimpleNamespace

import numpy as np
import pytest

from indexer.indexes.documents import MISSING
from indexer.search.ordering import UNDATED_OFFSET, ranked

SIZE = 300


@pytest.mark.parametrize("sort", ["relevance", "newest", "oldest", "rating"])
def test_any_stretch_is_that_of_the_whole_order(sort):
    random = np.random.default_rng(0)
    undated, seconds = random.random(SIZE) < 0.2, random.integers(40, size=SIZE)
    recency = (seconds + UNDATED_OFFSET * undated) * SIZE + np.arange(SIZE)
    columns = {"taken": np.where(undated, MISSING, seconds), "rating": random.integers(6, size=SIZE)}
    generation = SimpleNamespace(size=SIZE, recency=recency, column=columns.get)
    scores, ids = random.integers(1, 9, SIZE) / np.float32(8), np.flatnonzero(random.random(SIZE) < 0.7)
    key = {
        "relevance": lambda each: (-scores[each], -recency[each]),
        "newest": lambda each: -recency[each],
        "oldest": lambda each: (undated[each], recency[each]),
        "rating": lambda each: (-columns["rating"][each], -recency[each]),
    }[sort]
    expected = sorted(ids.tolist(), key=key)
    for wanted in slice(None), *(slice(*ends) for ends in np.sort(random.integers(SIZE, size=(60, 2)))):
        assert ranked(ids, scores, generation, sort, wanted).tolist() == expected[wanted]
