"""Evaluates a model file, whichever kind of model it holds."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotate.errors import SightwordsError
from annotate.learning.annotator import Annotator
from annotate.learning.model_file import model_kind, read_model_file
from indexer.records import Progress, no_progress
from indexer.training.annotator_evaluation import evaluate_annotator
from indexer.training.reports.annotator_page import annotator_report


@dataclass(frozen=True)
class Assessment:
    summary: dict[str, Any]
    report: Callable[[], str]
    """Makes the HTML page."""


def judge(
    path: Path, labels: Path, *, model_dir: Path | None = None, progress: Progress = no_progress
) -> Assessment:
    model = read_model_file(path)
    if isinstance(model, Annotator):
        tags = evaluate_annotator(model, labels, model_dir=model_dir, progress=progress)
        return Assessment(tags.to_json(), lambda: annotator_report(tags))
    from annotate.regions.detectors import Detectors
    from indexer.training.detectors import evaluate_detectors
    from indexer.training.reports.detector_page import detector_report

    if isinstance(model, Detectors):
        regions = evaluate_detectors(model, labels, model_dir=model_dir, progress=progress)
        return Assessment(regions.to_json(), lambda: detector_report(regions))
    raise SightwordsError(
        f'Annotators and detectors can be evaluated, but {path} is a "{model_kind(model)}" model.'
    )
