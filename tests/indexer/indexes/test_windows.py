import numpy as np

from indexer.indexes.segments import Generation, Segment
from indexer.indexes.windows import SCAN_PHOTOS, best_windows, build_windows


def test_the_best_of_any_number_of_windows_is_that_of_plain_numpy():
    random = np.random.default_rng(0)
    photos = [
        random.integers(0, 256, (count, 48), np.uint8) for count in random.integers(0, 70, 3 * SCAN_PHOTOS)
    ]
    halves = np.array_split(np.arange(len(photos)), 2)
    generation = Generation(
        [Segment(0, 0, {"ids": ids, **build_windows([photos[each] for each in ids])}) for ids in halves]
    )
    for table in random.standard_normal((2, 48, 256)).astype(np.float32):
        ids = random.permutation(len(photos))[:700]
        for photo_id, highest, code in zip(ids, *best_windows(generation, table, ids), strict=True):
            sums = table[np.arange(48), photos[photo_id]].sum(axis=1)
            assert abs(highest - (sums.max() if len(sums) else 0)) < 1e-4
            assert (code == (photos[photo_id][sums.argmax()] if len(sums) else 0)).all()
