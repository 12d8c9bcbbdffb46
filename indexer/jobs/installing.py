"""Adds a model file to a library, or takes a model out. The tags follow afterwards."""

from pathlib import Path

from annotate.errors import SightwordsError
from annotate.learning.model_file import read_model_file
from annotate.siglip.store import download_notice, prepare_model
from indexer.catalog.models import LEARNED, Models
from indexer.catalog.store import FeatureStore
from indexer.records import Progress


def install_model(
    models: Models,
    store: FeatureStore,
    path: Path,
    model_dir: Path | None,
    download: bool,
    progress: Progress,
) -> str:
    """Returns its name, which is the file's."""
    name = models.name_to_install(path.stem.encode(errors="replace").decode())
    tagger = read_model_file(path, store.codebooks.by_key)
    if tagger.codebook.model and tagger.codebook.key != store.active.get("scene"):
        if not download and (needed := download_notice(model_dir, tagger.codebook.model)):
            raise SightwordsError(f"That model needs {needed}. Allow the download to add it.")
        # First, since a stored model whose image-text model cannot be had would stop every later job.
        prepare_model(model_dir, progress, model=tagger.codebook.model)
    models.store(name, "installed", tagger)
    return name


def uninstall_model(models: Models, name: str) -> None:
    if name == LEARNED:
        raise SightwordsError(
            "The library's own model cannot be removed. Hide the tags that you do not want."
        )
    for model in models.named(name):
        models.discard(model.id)
