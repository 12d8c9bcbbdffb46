"""`train` and `evaluate`. They work on files alone, and open no library."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotate.errors import SightwordsError
from annotate.features.kinds import DEFAULT_FEATURES, FEATURE_SETS
from annotate.learning.recipes import DEFAULT_RECIPE, RECIPES
from indexer.files.replacing import replacing
from webapp.cli.command import Command, CommandGroup, model_dir
from webapp.cli.output import LISTED_PROBLEMS, emit, note, table
from webapp.cli.progress import progress_bar
from webapp.wording import counted

if TYPE_CHECKING:
    from indexer.training.outcome import Trained

SELECTIONS = ("population", "guided", "guided-plus", "strong")
ZIP_START = b"PK\x03\x04"
HTML_START = b"<"

_PATH = click.Path(path_type=Path)
_FILE = click.Path(dir_okay=False, path_type=Path)
_labels = click.argument("labels", type=_PATH)
_out = click.option("--out", required=True, type=_FILE, metavar="MODEL", help="The model file to write.")
_features = click.option(
    "--features",
    type=click.Choice(FEATURE_SETS),
    default=DEFAULT_FEATURES,
    show_default=True,
    help="The feature set that the tuned recipe reads. Use your library's.",
)
_recipe = click.option(
    "--recipe",
    type=click.Choice(list(RECIPES)),
    default=DEFAULT_RECIPE,
    show_default=True,
    help="The most accurate way, or the paper's, which learns its own vocabulary of DoG SIFT.",
)


@click.group(cls=CommandGroup)
def train() -> None:
    """Train a model or a codebook on your own photos."""


@train.command("annotator")
@_labels
@_out
@_features
@_recipe
def train_annotator(labels: Path, out: Path, features: str, recipe: str) -> None:
    """Train an annotator, which tags whole photos.

    LABELS is a folder of class folders, a folder with a tags.csv, or a COCO JSON file.
    """
    from indexer.training import annotators

    _check_target(out, ZIP_START)
    with progress_bar() as report:
        trained = annotators.train_annotator(
            labels, features=features, recipe=recipe, model_dir=model_dir(), progress=report
        )
    _save(trained, out, recipe)


@train.command("detectors")
@_labels
@_out
@click.option(
    "--validation", type=_PATH, metavar="MASKS", help="A few photos with masks, to guide the selection."
)
@_features
@_recipe
@click.option(
    "--selection",
    type=click.Choice(SELECTIONS),
    help="How each concept's regions are chosen; by default guided with --validation, "
    "else strong where LABELS has masks, else population.",
)
def train_detectors(
    labels: Path, out: Path, validation: Path | None, features: str, recipe: str, selection: str | None
) -> None:
    """Train region detectors, which also say where a concept is.

    LABELS is a folder of class folders or a folder with a tags.csv. MASKS, and LABELS for the strong
    selection, is a folder with images/, masks/ and labelmap.txt, or a COCO JSON file.
    """
    from indexer.training import detectors

    _check_target(out, ZIP_START)
    with progress_bar() as report:
        trained = detectors.train_detectors(
            labels,
            validation,
            features=features,
            recipe=recipe,
            selection=selection,
            model_dir=model_dir(),
            progress=report,
        )
    _save(trained, out, recipe)


@train.command("codebook")
@click.argument("folder", type=_PATH)
@click.option("--out", required=True, type=_FILE, metavar="CODEBOOK", help="The codebook file to write.")
@click.option(
    "--features", type=click.Choice(FEATURE_SETS), help="Learn for this feature set alone, not for both."
)
def train_codebook(folder: Path, out: Path, features: str | None) -> None:
    """Learn visual words from the unlabelled photos in FOLDER, for `index --codebook`."""
    from indexer.training.codebooks import DEFAULT_KINDS, train_codebooks
    from indexer.training.outcome import failures

    _check_target(out, ZIP_START)
    with progress_bar() as report:
        kinds = ("keypoints", features) if features else DEFAULT_KINDS
        learned = train_codebooks(folder, kinds, model_dir=model_dir(), progress=report)
    _write(out, learned.data)
    _note_failures(learned.failed)
    keys = [codebook.key for codebook in learned.codebooks]
    emit(
        {
            "codebook": str(out.absolute()),
            "keys": keys,
            "photos": learned.photos,
            "failed": failures(learned.failed),
        },
        [f"Wrote {out}, learned from {counted(learned.photos, 'photo')}."],
    )


@click.command(cls=Command)
@click.argument("model", type=_PATH)
@_labels
@click.option("--report", "page", type=_FILE, metavar="FILE.html", help="Also write one self-contained page.")
def evaluate(model: Path, labels: Path, page: Path | None) -> None:
    """Measure MODEL on labelled photos that it was not trained on.

    LABELS is what `train annotator` takes or, for detectors, photos with masks.
    """
    from indexer.training.judging import judge
    from indexer.training.reports.rendering import headlines

    if page:
        _check_target(page, HTML_START)
    with progress_bar() as report:
        verdict = judge(model, labels, model_dir=model_dir(), progress=report)
        if page:
            _write(page, verdict.report().encode())
    summary = verdict.summary
    _note_failures({Path(each["path"]): each["reason"] for each in summary["failed"]})
    keys = ("name", "precision", "recall", "f1", "support")
    rows = ([each[key] for key in keys] for each in summary["classes"])
    totals = headlines(summary).items()
    emit(summary, [*table(("class", *keys[1:]), rows), "", *table((), totals)])


def _check_target(path: Path, start: bytes) -> None:
    """Before the work, not after it. A slip of the hand must not overwrite a photo or a table of labels."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise SightwordsError(f"Cannot write {path}: {folder} is not a folder that you may write to.")
    if path.exists():
        with path.open("rb") as file:
            if file.read(len(start)) not in (start, b""):
                raise SightwordsError(f"{path} exists and is another kind of file. Choose another name.")


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(data)


def _save(trained: "Trained", out: Path, recipe: str) -> None:
    from annotate.learning.model_file import model_kind, write_model
    from indexer.training.outcome import failures

    model = trained.model
    _write(out, write_model(model))
    _note_failures(trained.failed)
    facts: dict[str, Any] = {
        "model": str(out.absolute()),
        "kind": model_kind(model),
        "features": model.codebook.kind,
    }
    plain = [
        (key.replace("_", " "), value)
        for key, value in trained.summary.items()
        if isinstance(value, int | float | str)
    ]
    emit(
        {**facts, "recipe": recipe, **trained.summary, "failed": failures(trained.failed)},
        [
            f"Wrote {out}, with {counted(len(model.names), 'tag')}. `sightwords models add` installs it.",
            *table((), plain),
        ],
    )


def _note_failures(failed: Mapping[Path, str]) -> None:
    for path, reason in list(failed.items())[:LISTED_PROBLEMS]:
        note(f"Left out {path}: {reason}")
    if len(failed) > LISTED_PROBLEMS:
        note(f"{len(failed):,} files were left out in all; --json lists them.")
