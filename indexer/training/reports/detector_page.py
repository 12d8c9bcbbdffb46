"""The evaluation of region detectors as one self-contained page."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup
from PIL import Image
from scipy.ndimage import binary_dilation

from annotate.arrays import Array, Pixels
from annotate.errors import SightwordsError
from annotate.regions.maps import stretch
from annotate.regions.segmentation import segment
from indexer.files.decoding import decode
from indexer.jobs.worker import content_of
from indexer.training.detector_evaluation import DetectorEvaluation
from indexer.training.reports.merge_history import History, ShownCluster
from indexer.training.reports.parts import (
    figure,
    figures,
    gallery,
    headlines,
    join,
    left_out,
    page,
    section,
    table,
)

MOST_CONCEPTS = 60
"""Contact sheets take about 130 KB a concept, so with more concepts only the weakest get them."""
TILE = 160
OUTLINE = (235, 110, 40)
REMEMBERED_PHOTOS = 400
COLUMNS = ("concept", "segments", "precision", "recall", "F1", "95% interval", "F1 by pixel", "photo AP")
CURVE = Markup(
    '<svg viewBox="0 0 440 150" width="440" style="max-width:100%" role="img" font-size="11" fill="#5b6068">'
    "<title>Validation F1 after each merge step</title>"
    '<path d="M30 10H430M30 65H430M30 120H430" stroke="#e3e5e8"/>'
    '<g text-anchor="end"><text x="25" y="14">1</text><text x="25" y="69">0.5</text>'
    '<text x="25" y="124">0</text></g><g text-anchor="middle"><text x="40" y="136">1</text>'
    '<text x="{last:.1f}" y="136">{steps}</text>'
    '<text x="230" y="146">validation F1 by clusters merged</text></g>'
    '<polyline points="{points}" fill="none" stroke="#3c96e6" stroke-width="2"/>'
    '<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" fill="#eb6e28"/></svg>'
)

Opener = Callable[[int], tuple[Pixels, Array] | None]
"""A training photo's pixels and segments; None where it has gone or changed."""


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
    return page(
        "Detector evaluation",
        figures(headlines(summary) | {key.title(): training.get(key) for key in ("selection", "recipe")}),
        section(
            "ConceptList",
            "A segment is scored when one label covers more than two thirds of it, as "
            f"{summary['scored_regions']:,} of {summary['regions']:,} are here. F1 by pixel counts every "
            "labelled pixel. Photo AP is the average precision of a search for the concept.",
            table(COLUMNS, rows),
        ),
        section(
            "Selection",
            "How each concept's training regions were chosen, the weakest concept first."
            if histories
            else "Masks labelled the training regions, so there are no clusters and no merge steps.",
        ),
        join(
            _selection(evaluation.model.names[each], histories[each], opener)
            for each in weakest[:MOST_CONCEPTS]
        ),
        left_out(evaluation.marked.failed),
    )


def _strength(row: Mapping[str, Any]) -> tuple[bool, float]:
    return not row["support"], row["f1"]


def _selection(name: str, history: History, opener: Opener) -> Markup:
    kept, merged = history["kept"], history["merged_f1"]
    if merged:
        text = (
            f"Chose {kept} of {history['clusters']} clusters, with a validation F1 of {merged[kept - 1]:.2f}."
        )
    else:
        text = f"No validation regions guided it, so it took the largest of {history['clusters']} clusters."
    sheets = (_sheet(cluster, cluster["rank"] <= kept, opener) for cluster in history["shown"])
    return section(name, text, _curve(merged, kept) if merged else "", join(sheets))


def _curve(merged: Sequence[float], kept: int) -> Markup:
    xs, ys = np.linspace(40, 420, len(merged)), 120 - 110 * np.array(merged)
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
    return CURVE.format(points=points, x=xs[kept - 1], y=ys[kept - 1], last=xs[-1], steps=len(merged))


def _sheet(cluster: ShownCluster, chosen: bool, opener: Opener) -> Markup:
    heading = f"{'Chosen' if chosen else 'Rejected'}: cluster {cluster['rank']}, {cluster['size']} regions"
    if cluster["f1"] is not None:
        heading += f", F1 {cluster['f1']:.2f} alone"
    tiles = [_tile(*found, region) for photo, region in cluster["regions"] if (found := opener(photo))]
    sheet = gallery(tiles) if tiles else "Its photos have moved or changed since training."
    return Markup("<h4>{}</h4>{}").format(heading, sheet)


def _tile(pixels: Pixels, region_map: Array, region: int) -> Markup:
    """The photo, faded but for the region, whose outline keeps a white one visible."""
    inside = stretch(region_map, pixels.shape[:2]) == region
    tile = np.where(inside[..., None], pixels, pixels // 3 + 170)
    tile[binary_dilation(inside) & ~inside] = OUTLINE
    return figure(tile, "")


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
