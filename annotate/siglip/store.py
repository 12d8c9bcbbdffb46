"""Where the converted model lives, and how it gets there: one download and one conversion for each user."""

import hashlib
import io
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_cache_path

from annotate.errors import SightwordsError
from annotate.siglip.models import DEFAULT_MODEL, ImageTextModel

Progress = Callable[[str, int, int], None]
"""Takes the name of a stage, how much of it is done, and its total."""
Precision = Literal["int8", "gpu", "float32"]
"""CUDA has no kernel for the int8 layers, so "gpu" adds a float32 image tower. "float32" is a baseline."""

DOWNLOADING = "Downloading the model"
CONVERTING = "Converting the model"
ALTERNATIVES = "Give --model-dir a copy of it, or use --features sift, which needs no download."


def prepare_model(
    model_dir: Path | None = None,
    progress: Progress | None = None,
    precision: Precision | None = None,
    model: ImageTextModel = DEFAULT_MODEL,
) -> Path:
    """The folder of the converted model, made now if need be. Once it exists this touches no network.

    `model_dir` holds either the published files or a converted model, and is only ever read.
    """
    if model_dir is not None:
        if _is_whole(model_dir, model) and precision in (None, _precision_of(model_dir, model)):
            return model_dir
        if missing := [name for name in model.sha256 if not (model_dir / name).is_file()]:
            raise SightwordsError(
                f"{model_dir} is not a copy of {model.repository}: it lacks {' and '.join(missing)}. "
                f"{ALTERNATIVES}"
            )
    precision = precision or ("gpu" if has_gpu_runtime() else "int8")
    target = cache_folder() / f"{model.build}-{precision}"
    if not _is_whole(target, model):
        try:
            _install(model, model_dir, target, precision, progress or (lambda *_: None))
        except OSError as error:
            raise SightwordsError(
                f"The model could not be converted into {target.parent}: {error}. "
                "Mend that, or use --features sift, which needs no model."
            ) from error
    return target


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
        return bool(files) and all((folder / name).stat().st_size == int(size) for size, name in files)
    except (OSError, ValueError):
        return False


def _install(
    model: ImageTextModel, source: Path | None, target: Path, precision: Precision, progress: Progress
) -> None:
    """Work beside the target and rename, so that an interruption leaves nothing that looks finished."""
    from filelock import FileLock

    from annotate.siglip.conversion import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if _is_whole(target, model):
            return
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
    """Into the Hugging Face cache, which needs no network for a pinned revision that it holds."""
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    stopped: list[Exception] = []
    furthest: dict[int, int] = {}

    class Relay(tqdm):  # type: ignore[misc]
        """Xet gives a file two bars, of bytes received and of bytes written. The one ahead is reported."""

        def __init__(self, **options: Any) -> None:
            self.size = options.get("total") or 0
            super().__init__(total=self.size, initial=options.get("initial", 0), file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            done = furthest[self.size] = max(furthest.get(self.size, 0), min(int(self.n), self.size))
            try:
                progress(DOWNLOADING, done, self.size)
            except Exception as error:  # how a caller cancels
                stopped.append(error)
                raise

    try:
        paths = [
            hf_hub_download(model.repository, name, revision=model.revision, tqdm_class=Relay)
            for name in model.sha256
        ]
    except Exception as error:  # the client raises those of its HTTP library, of Xet and its own
        if stopped:
            raise stopped[0] from None
        reason = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise SightwordsError(
            f"{model.repository} could not be downloaded: {reason}. {ALTERNATIVES}"
        ) from error
    return Path(paths[0]).parent


def _verify(model: ImageTextModel, source: Path) -> None:
    """Stored words and the shipped codebook mean something only with these very weights."""
    for name, expected in model.sha256.items():
        with (source / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise SightwordsError(
                    f"{(source / name).resolve()} is damaged, or is not the {name} of {model.repository} "
                    f"at revision {model.revision[:7]}. Delete it and fetch it again, or use --features sift."
                )
