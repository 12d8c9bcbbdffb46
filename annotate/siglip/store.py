"""Where the converted model lives, and how it gets there: one download and one conversion for each user."""

import hashlib
import io
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_cache_path

from annotate.errors import SightwordsError

Progress = Callable[[str, int, int], None]
"""Takes the name of a stage, how much of it is done, and its total."""
Precision = Literal["int8", "gpu", "float32"]
"""CUDA has no kernel for the int8 layers, so "gpu" adds a float32 image tower. "float32" is a baseline."""

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
SHA256 = {
    "tokenizer.json": "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
    "model.safetensors": "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
}
BUILD = f"siglip-{REVISION[:7]}-1"
"""Its last number rises whenever the graphs change, so that an older conversion is not used."""
RECEIPT = f"{BUILD}.txt"
"""A converted model's precision, then the size and name of each of its files."""
DOWNLOADING = "Downloading the model"
CONVERTING = "Converting the model"
ALTERNATIVES = "Give --model-dir a copy of it, or use --features sift, which needs no download."


def prepare_model(
    model_dir: Path | None = None, progress: Progress | None = None, precision: Precision | None = None
) -> Path:
    """The folder of the converted model, made now if need be. Once it exists this touches no network.

    `model_dir` holds either the published files or a converted model, and is only ever read.
    """
    if model_dir is not None:
        if _is_whole(model_dir) and precision in (None, _precision_of(model_dir)):
            return model_dir
        if missing := [name for name in SHA256 if not (model_dir / name).is_file()]:
            raise SightwordsError(
                f"{model_dir} is not a copy of {REPOSITORY}: it lacks {' and '.join(missing)}. {ALTERNATIVES}"
            )
    precision = precision or ("gpu" if has_gpu_runtime() else "int8")
    target = cache_folder() / f"{BUILD}-{precision}"
    if not _is_whole(target):
        try:
            _install(model_dir, target, precision, progress or (lambda *_: None))
        except OSError as error:
            raise SightwordsError(
                f"The model could not be converted into {target.parent}: {error}. "
                "Mend that, or use --features sift, which needs no model."
            ) from error
    return target


def cache_folder() -> Path:
    return user_cache_path("sightwords", appauthor=False)


def _precision_of(converted: Path) -> str:
    return (converted / RECEIPT).read_text().split()[0]


def has_gpu_runtime() -> bool:
    from importlib import metadata  # slow to import, and every command reads this module's stage names

    return any(metadata.distributions(name="onnxruntime-gpu"))


def _is_whole(folder: Path) -> bool:
    """False too when a cache cleaner or a broken copy has taken or cut one of the files."""
    try:
        files = [line.split() for line in (folder / RECEIPT).read_text().splitlines()[1:]]
        return bool(files) and all((folder / name).stat().st_size == int(size) for size, name in files)
    except (OSError, ValueError):
        return False


def _install(source: Path | None, target: Path, precision: Precision, progress: Progress) -> None:
    """Work beside the target and rename, so that an interruption leaves nothing that looks finished."""
    from filelock import FileLock

    from annotate.siglip.conversion import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if _is_whole(target):
            return
        source = source or _download(progress)
        _verify(source)
        partial = target.with_suffix(".partial")
        for leftover in (partial, target):
            shutil.rmtree(leftover, ignore_errors=True)
        partial.mkdir()
        convert(source, partial, precision, lambda done, total: progress(CONVERTING, done, total))
        sizes = [f"{path.stat().st_size} {path.name}" for path in sorted(partial.iterdir())]
        (partial / RECEIPT).write_text("\n".join([precision, *sizes]))
        partial.rename(target)


def _download(progress: Progress) -> Path:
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
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION, tqdm_class=Relay) for name in SHA256]
    except Exception as error:  # the client raises those of its HTTP library, of Xet and its own
        if stopped:
            raise stopped[0] from None
        reason = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise SightwordsError(f"{REPOSITORY} could not be downloaded: {reason}. {ALTERNATIVES}") from error
    return Path(paths[0]).parent


def _verify(source: Path) -> None:
    """Stored words and the shipped codebook mean something only with these very weights."""
    for name, expected in SHA256.items():
        with (source / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise SightwordsError(
                    f"{(source / name).resolve()} is damaged, or is not the {name} of {REPOSITORY} "
                    f"at revision {REVISION[:7]}. Delete it and fetch it again, or use --features sift."
                )
