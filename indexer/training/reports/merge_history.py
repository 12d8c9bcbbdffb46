"""What a model remembers of its selection, for its report. It names training photos, and holds none."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from annotate.description import first_regions
from annotate.regions.fitting import DetectorTrainer
from annotate.regions.selection import ClusterChoice
from indexer.files.content import content_of

SHOWN_CLUSTERS = 3
"""Of the chosen ones, and of the rejected ones."""
SHOWN_REGIONS = 6


class ShownCluster(TypedDict):
    rank: int
    size: int
    f1: float | None
    regions: list[tuple[int, int]]
    """A place in the model's list of training photos, and a region of that photo."""


class History(TypedDict):
    clusters: int
    kept: int
    merged_f1: list[float]
    shown: list[ShownCluster]


def merge_histories(
    trainer: DetectorTrainer, choices: Sequence[ClusterChoice], photos: Sequence[Path]
) -> dict[str, Any]:
    """A `History` for each concept, and the path and content hash of each photo that they show."""
    owners, starts = trainer.photos.photo_of_region, first_regions(trainer.photos.descriptions)
    places: dict[int, int] = {}

    def show(concept: int, choice: ClusterChoice, rank: int) -> ShownCluster:
        rows = trainer.group(concept)[choice.clusters[rank]]
        regions = [
            (places.setdefault(int(owners[row]), len(places)), int(row - starts[owners[row]]))
            for row in rows[_evenly(0, len(rows), SHOWN_REGIONS)]
        ]
        f1 = choice.own_f1[rank] if choice.own_f1 else None
        return ShownCluster(rank=rank + 1, size=len(rows), f1=f1, regions=regions)

    histories = [
        History(
            clusters=len(choice.clusters),
            kept=choice.kept,
            merged_f1=list(choice.merged_f1),
            shown=[
                show(concept, choice, rank)
                for first, after in ((0, choice.kept), (choice.kept, len(choice.clusters)))
                for rank in _evenly(first, after, SHOWN_CLUSTERS)
            ],
        )
        for concept, choice in enumerate(choices)
    ]
    shown = [(str(photos[photo].absolute()), content_of(photos[photo]).hex()) for photo in places]
    return {"histories": histories, "photos": shown}


def _evenly(first: int, after: int, most: int) -> list[int]:
    spaced: list[int] = np.linspace(first, after - 1, min(most, after - first)).astype(int).tolist()
    return spaced
