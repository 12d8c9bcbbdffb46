"""Where the converted model lives, and how it gets there: one download and one conversion for each user."""

import hashlib
import logging
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from annotate.errors import SightwordsError
from annotate.siglip.models import DEFAULT_MODEL, MODELS, ImageTextModel, Precision

Progress = Callable[[str, int, int], None]
"""Takes the name of a stage, how much of it is done, and its total."""

LOOKING = "Looking for the model"
DOWNLOADING = "Downloading the model"
CONVERTING = "Converting the model"
WAITING = "Waiting for the model, which another run is fetching"
ALTERNATIVES = "Give --model-dir a copy of it, or use --features sift, which needs no download."

_log = logging.getLogger(__name__)


def prepare_model(
    model_dir: Path | None = None,
    progress: Progress | None = None,
    precision: Precision | None = None,
    model: ImageTextModel = DEFAULT_MODEL,
) -> Path:
    """The folder of the converted model, made now if need be. Once it exists this touches no network.

    `model_dir`, or a folder in it, holds the published files or a converted model, and is only ever read.
    """
    source = _copy_in(model_dir, model) if model_dir else None
    if source and _is_whole(source, model) and precision in (None, _precision_of(source, model)):
        return source
    precision = precision or _best_precision()
    target = _cached(model, precision)
    if not _is_whole(target, model):
        try:
            _install(model, source, target, precision, progress or (lambda *_: None))
        except OSError as error:
            raise SightwordsError(
                f"The model could not be converted into {target.parent}: {error.strerror or error}."
            ).with_advice("Mend that, or use --features sift, which needs no model.") from error
    return target


def is_cached(model: ImageTextModel) -> bool:
    """For a processor or a GPU. Finding out which is needed takes far longer."""
    return any(_is_whole(_cached(model, precision), model) for precision in ("int8", "gpu"))


def refuse_download(model_dir: Path | None, model: ImageTextModel | None) -> None:
    """For whatever nobody expects a download of, such as a search or a rescan."""
    if model and (needed := download_notice(model_dir, model)):
        raise SightwordsError(
            f"The model is not on this computer. The operator can download {needed} on the Library page."
        ).with_advice("So does `sightwords index`. Or give --model-dir a copy of it.")


def download_notice(model_dir: Path | None, model: ImageTextModel) -> str | None:
    """What `prepare_model` would download, in words for the user, or None if it would download nothing."""
    with suppress(SightwordsError):  # a wrong folder is reported when the model is needed
        if model_dir and _copy_in(model_dir, model):
            return None
    if _is_whole(_cached(model, _best_precision()), model):
        return None
    from huggingface_hub import try_to_load_from_cache

    lacking = sum(
        size
        for name, size in model.sizes.items()
        if not isinstance(try_to_load_from_cache(model.repository, name, revision=model.revision), str)
    )
    return (
        f"{model.title} ({model.repository}, {lacking / 1e6:,.0f} MB) from Hugging Face" if lacking else None
    )


def _copy_in(model_dir: Path, model: ImageTextModel) -> Path | None:
    """None if the folder has only another of the models, as one that was set up for release 0.1.0 does."""
    folders = [model_dir, *sorted(model_dir.glob("*/"))]
    for holds in (_is_whole, _is_published):
        if found := next((folder for folder in folders if holds(folder, model)), None):
            return found
    if any(
        _is_whole(folder, other) or _is_published(folder, other)
        for folder in folders
        for other in MODELS.values()
    ):
        return None
    if missing := [name for name in model.sha256 if not (model_dir / name).is_file()]:
        raise SightwordsError(
            f"{model_dir} is not a copy of {model.repository}: it lacks {' and '.join(missing)}."
        ).with_advice(ALTERNATIVES)
    return model_dir  # its files have the wrong sizes, and checking them will say which is damaged


def _is_published(folder: Path, model: ImageTextModel) -> bool:
    return _has_sizes(folder, model.sizes)


def _has_sizes(folder: Path, sizes: Mapping[str, int]) -> bool:
    try:
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except OSError:
        return False


def _best_precision() -> Precision:
    return "gpu" if has_gpu_runtime() else "int8"


def _cached(model: ImageTextModel, precision: Precision) -> Path:
    return cache_folder() / f"{model.build}-{precision}"


def cache_folder() -> Path:
    return user_cache_path("sightwords", appauthor=False)


def _receipt(folder: Path, model: ImageTextModel) -> Path:
    """It holds a converted model's precision, then the size and name of each of its files."""
    return folder / f"{model.build}.txt"


def _precision_of(converted: Path, model: ImageTextModel) -> str:
    return _receipt(converted, model).read_text().split()[0]


def has_gpu_runtime() -> bool:
    from importlib import metadata  # slow to import, and every command reads this module's stage names

    return any(metadata.distributions(name="onnxruntime-gpu"))


def _is_whole(folder: Path, model: ImageTextModel) -> bool:
    """False too when a cache cleaner or a broken copy has taken or cut one of the files."""
    try:
        files = [line.split() for line in _receipt(folder, model).read_text().splitlines()[1:]]
        return bool(files) and _has_sizes(folder, {name: int(size) for size, name in files})
    except (OSError, ValueError):
        return False


def _install(
    model: ImageTextModel, source: Path | None, target: Path, precision: Precision, progress: Progress
) -> None:
    """Work beside the target and rename, so that an interruption leaves nothing that looks finished."""
    from filelock import FileLock, Timeout

    from annotate.siglip.conversion import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(target.with_suffix(".lock"))
    held = None
    while held is None:
        try:
            held = lock.acquire(timeout=0.25)
        except Timeout:
            progress(WAITING, 0, 0)  # which is also where a job can be cancelled
    with held:
        if _is_whole(target, model):
            return
        if not source and (notice := download_notice(None, model)):
            _log.warning("About to download %s.", notice)
        source = source or _download(model, progress)
        _verify(model, source)
        partial = target.with_suffix(".partial")
        for leftover in (partial, target):
            shutil.rmtree(leftover, ignore_errors=True)
        partial.mkdir()
        convert(model, source, partial, precision, lambda done, total: progress(CONVERTING, done, total))
        sizes = [f"{path.stat().st_size} {path.name}" for path in sorted(partial.iterdir())]
        _receipt(partial, model).write_text("\n".join([precision, *sizes]))
        partial.rename(target)


def _download(model: ImageTextModel, progress: Progress) -> Path:
    from annotate.siglip.download import DownloadError, download

    try:
        return download(
            model, lambda done, total: progress(DOWNLOADING if done or total else LOOKING, done, total)
        )
    except DownloadError as error:
        raise error.with_advice(ALTERNATIVES) from None


def _verify(model: ImageTextModel, source: Path) -> None:
    """Stored words and the shipped codebook mean something only with these very weights."""
    for name, expected in model.sha256.items():
        with (source / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise SightwordsError(
                    f"{(source / name).resolve()} is damaged, or is not the {name} of {model.repository} "
                    f"at revision {model.revision[:7]}. Delete it and fetch it again."
                ).with_advice("Or use --features sift.")
