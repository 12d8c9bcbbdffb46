"""An annotator's evaluation as one self-contained page."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from annotate.arrays import Array
from indexer.files.decoding import decode
from indexer.training.annotator_evaluation import AnnotatorEvaluation
from indexer.training.reports.parts import (
    PICTURE_SIDE,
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

MISTAKES = 36
LARGEST_MATRIX = 120
"""Classes. A larger matrix cannot be read, so only its fullest cells are listed."""
COLUMNS = {
    "name": "class",
    "support": "photos",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "average_precision": "average precision",
}


def annotator_report(evaluation: AnnotatorEvaluation) -> str:
    summary = evaluation.to_json()
    counted = "each photo's best class" if evaluation.exclusive else "the tags that a library would show"
    mistakes = list(_mistakes(evaluation))
    return page(
        "Annotator evaluation",
        figures(headlines(summary)),
        Markup("<p>{}</p>").format(
            "Accuracy counts a photo whose best class is right. To be tagged rightly, that class must also "
            "score 0.5 or more; below that, the annotator says that the photo is none of these."
        ),
        section(
            "Classes",
            f"Precision and recall count {counted}.",
            table(list(COLUMNS.values()), ([each[key] for key in COLUMNS] for each in summary["classes"])),
        ),
        _confusion(evaluation),
        section(
            "Worst mistakes",
            "The photos with the surest wrong answer come first. Some may be mislabelled."
            if mistakes
            else "None.",
            gallery(mistakes),
        ),
        left_out(evaluation.failed),
    )


def _confusion(evaluation: AnnotatorEvaluation) -> Markup:
    names = evaluation.names
    if evaluation.exclusive:
        counts = evaluation.confusion
        explanation = "A row is a true class, and a column is the class chosen."
    else:
        found, wrong = evaluation.shown & evaluation.truth, evaluation.shown & ~evaluation.truth
        counts = (evaluation.truth.T.astype(np.float32) @ wrong).astype(int) + np.diag(found.sum(axis=0))
        explanation = (
            "A row is a true class. The diagonal counts its photos found; other cells, their wrong tags."
        )
    if len(names) > LARGEST_MATRIX:
        np.fill_diagonal(counts, 0)
        fullest = np.unravel_index(
            np.argsort(-counts, axis=None, kind="stable")[:LARGEST_MATRIX], counts.shape
        )
        pairs = [(names[i], names[j], counts[i, j]) for i, j in zip(*fullest, strict=True) if counts[i, j]]
        return section(
            "Confusion matrix", "Its fullest wrong cells.", table(("true", "chosen", "photos"), pairs)
        )
    head = join(Markup('<th scope="col">{}</th>').format(name) for name in ("", *names))
    rows = join(
        Markup('<tr><th scope="row">{}</th>{}</tr>').format(name, join(_cells(counts[place], place)))
        for place, name in enumerate(names)
    )
    matrix = Markup(
        '<div class="wide"><table class="matrix"><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>'
    )
    return section("Confusion matrix", explanation, matrix.format(head, rows))


def _cells(counts: Array, right: int) -> Iterator[Markup]:
    for place, count in enumerate(counts):
        colour = "60 150 230" if place == right else "235 110 40"
        shade = 0.7 * (count / max(counts.sum(), 1)) ** 0.5
        cell = Markup('<td style="background:rgb({}/{:.2f})">{}</td>')
        yield cell.format(colour, shade, count) if count else Markup("<td></td>")


def _mistakes(evaluation: AnnotatorEvaluation) -> Iterator[Markup]:
    names, truth, scores = evaluation.names, evaluation.truth, evaluation.scores
    if evaluation.exclusive:
        wrong = evaluation.best & ~truth & (evaluation.known[:, None] | evaluation.shown)
    else:
        wrong = evaluation.shown != truth
    errors = np.where(wrong, np.abs(scores - truth), -1)
    for row in np.argsort(-errors.max(axis=1), kind="stable")[: min(MISTAKES, wrong.any(axis=1).sum())]:
        place, photo = errors[row].argmax(), evaluation.photos[row]
        labelled = "; ".join(names[each] for each in np.flatnonzero(truth[row]).tolist()) or "none of these"
        answer = f"{'Missed' if truth[row, place] else 'Taken for'} {names[place]} ({scores[row, place]:.2f})"
        yield figure(decode(photo, PICTURE_SIDE).pixels, f"{answer}\nLabelled {labelled}\n{photo.name}")
