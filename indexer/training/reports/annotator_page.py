"""An annotator's evaluation as one self-contained page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from indexer.files.decoding import decode
from indexer.training.annotator_evaluation import AnnotatorEvaluation
from indexer.training.reports.rendering import PICTURE_SIDE, data_url, headlines, render_report

MISTAKES = 36
LARGEST_MATRIX = 120
"""Classes. A larger matrix cannot be read, so only its fullest cells are listed."""
COLUMNS = ("name", "support", "precision", "recall", "f1", "average_precision")


@dataclass(frozen=True)
class ShownMistake:
    picture: str
    file_name: str
    labelled: list[str]
    name: str
    """The class whose score is furthest from the truth."""
    score: float
    missed: bool
    """Whether the photo does show that class."""


def annotator_report(evaluation: AnnotatorEvaluation) -> str:
    summary, names, confusion = evaluation.to_json(), evaluation.names, _confusion(evaluation)
    return render_report(
        "annotator.html",
        headlines=headlines(summary),
        exclusive=evaluation.exclusive,
        classes=[[each[key] for key in COLUMNS] for each in summary["classes"]],
        names=names,
        confusion=confusion,
        fullest_cells=_fullest_wrong_cells(names, confusion) if len(names) > LARGEST_MATRIX else None,
        mistakes=list(_mistakes(evaluation)),
        failed=evaluation.failed,
    )


def _confusion(evaluation: AnnotatorEvaluation) -> Array:
    if evaluation.exclusive:
        return evaluation.confusion
    found, wrong = evaluation.shown & evaluation.truth, evaluation.shown & ~evaluation.truth
    counts: Array = (evaluation.truth.T.astype(np.float32) @ wrong).astype(int) + np.diag(found.sum(axis=0))
    return counts


def _fullest_wrong_cells(names: Sequence[str], confusion: Array) -> list[tuple[str, str, int]]:
    wrong = confusion - np.diag(confusion.diagonal())
    fullest = np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:LARGEST_MATRIX], wrong.shape)
    return [(names[i], names[j], wrong[i, j]) for i, j in zip(*fullest, strict=True) if wrong[i, j]]


def _mistakes(evaluation: AnnotatorEvaluation) -> Iterator[ShownMistake]:
    names, truth, scores = evaluation.names, evaluation.truth, evaluation.scores
    if evaluation.exclusive:
        wrong = evaluation.best & ~truth & (evaluation.known[:, None] | evaluation.shown)
    else:
        wrong = evaluation.shown != truth
    errors = np.where(wrong, np.abs(scores - truth), -1)
    for row in np.argsort(-errors.max(axis=1), kind="stable")[: min(MISTAKES, wrong.any(axis=1).sum())]:
        place, photo = errors[row].argmax(), evaluation.photos[row]
        yield ShownMistake(
            picture=data_url(decode(photo, PICTURE_SIDE).pixels),
            file_name=photo.name,
            labelled=[names[each] for each in np.flatnonzero(truth[row]).tolist()],
            name=names[place],
            score=scores[row, place],
            missed=truth[row, place],
        )
