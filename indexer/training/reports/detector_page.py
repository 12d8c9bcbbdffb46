"""The evaluation of region detectors as one self-contained page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.ndimage import binary_dilation

from annotate.arrays import Array, Pixels
from annotate.errors import SightwordsError
from annotate.regions.maps import stretch
from annotate.segmentation import segment
from indexer.files.content import content_of
from indexer.files.decoding import decode
from indexer.training.detector_evaluation import DetectorEvaluation
from indexer.training.reports.merge_history import History, ShownCluster
from indexer.training.reports.rendering import data_url, headlines, render_report

MOST_CONCEPTS = 60
"""Contact sheets take about 130 KB a concept, so with more concepts only the weakest get them."""
TILE = 160
OUTLINE = (235, 110, 40)
REMEMBERED_PHOTOS = 400

Opener = Callable[[int], tuple[Pixels, Array] | None]
"""A training photo's pixels and region map; None where it has gone or changed."""


@dataclass(frozen=True)
class ShownSelection:
    name: str
    history: History
    curve: list[list[float]]
    """The validation F1 after each merge step, as points in the template's drawing."""
    sheets: list[tuple[ShownCluster, list[str]]]
    """Each cluster with the pictures of its regions."""


def detector_report(evaluation: DetectorEvaluation) -> str:
    summary, training = evaluation.to_json(), evaluation.model.training
    rows = [
        (
            *(each[key] for key in ("name", "support", "precision", "recall", "f1")),
            "{:.2f} to {:.2f}".format(*each["f1_interval"]),
            each["pixel_f1"],
            each["average_precision"],
        )
        for each in summary["classes"]
    ]
    histories: Sequence[History] = training.get("histories", ())
    weakest = sorted(range(len(histories)), key=lambda concept: _strength(summary["classes"][concept]))
    opener = _opener(training.get("photos", ()))
    return render_report(
        "detectors.html",
        headlines=headlines(summary) | {key.title(): training.get(key) for key in ("selection", "recipe")},
        summary=summary,
        concepts=rows,
        selections=[
            _selection(evaluation.model.names[each], histories[each], opener)
            for each in weakest[:MOST_CONCEPTS]
        ],
        failed=evaluation.marked.failed,
    )


def _strength(row: Mapping[str, Any]) -> tuple[bool, float]:
    return not row["support"], row["f1"]


def _selection(name: str, history: History, opener: Opener) -> ShownSelection:
    f1 = np.array(history["merged_f1"])
    curve = np.column_stack([np.linspace(40, 420, len(f1)), 120 - 110 * f1]).round(1).tolist()
    sheets = [
        (cluster, [_tile(*found, region) for photo, region in cluster["regions"] if (found := opener(photo))])
        for cluster in history["shown"]
    ]
    return ShownSelection(name, history, curve, sheets)


def _tile(pixels: Pixels, region_map: Array, region: int) -> str:
    """The photo, faded but for the region, whose outline keeps a white one visible."""
    inside = stretch(region_map, pixels.shape[:2]) == region
    tile = np.where(inside[..., None], pixels, pixels // 3 + 170)
    tile[binary_dilation(inside) & ~inside] = OUTLINE
    return data_url(tile)


def _opener(photos: Sequence[tuple[str, str]]) -> Opener:
    @lru_cache(REMEMBERED_PHOTOS)
    def open_photo(number: int) -> tuple[Pixels, Array] | None:
        path, content = Path(photos[number][0]), photos[number][1]
        try:
            if not path.is_file() or content_of(path).hex() != content:
                return None
            pixels = decode(path).pixels
        except (OSError, SightwordsError):
            return None
        small = Image.fromarray(pixels)
        small.thumbnail((TILE, TILE))
        return np.asarray(small), segment(pixels)

    return open_photo
