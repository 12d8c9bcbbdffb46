"""What a worker does with a file. The same functions run in a local process and on a cluster."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotate.codebook import Codebook
from annotate.errors import SightwordsError
from annotate.features.kinds import Extractor, extractor
from indexer.files.metadata.record import Metadata

CONTENT_BYTES = 16
REUSED_BYTES = 30 * 2**20
WHOLE_FILE_BYTES = 64 * 2**20
"""A larger file is streamed, twice, so that memory stays bounded."""

_extractors: dict[str, Extractor] = {}


@dataclass(frozen=True)
class Task:
    path: str
    sidecars: tuple[str, ...]
    codebooks: tuple[str, ...]


@dataclass(frozen=True)
class Described:
    content: bytes
    size: int
    width: int
    height: int
    notes: tuple[str, ...]
    metadata: Metadata
    thumbnail: bytes = field(repr=False)
    records: dict[str, bytes] = field(repr=False)


@dataclass(frozen=True)
class Failure:
    reason: str
    lasting: bool = True
    """Whether the same file would fail again."""


Outcome = Described | Failure


def content_of(source: Path | bytes) -> bytes:
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        return hashlib.file_digest(file, "sha256").digest()[:CONTENT_BYTES]


def unreadable(error: OSError) -> Failure:
    return Failure(f"It cannot be read: {error.strerror or error}.", lasting=False)


def load_extractors(codebooks: Sequence[Codebook], model_dir: Path | None) -> None:
    """Run once in each worker."""
    for codebook in codebooks:
        if codebook.key not in _extractors:
            _extractors[codebook.key] = extractor(codebook, model_dir)
    tune_worker()


def tune_worker() -> None:
    """Parallelism comes from the workers, so each keeps to one thread."""
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)
    # Once a block this large has been freed, glibc reuses smaller ones rather than have the kernel clear
    # new pages for every array. That was a third of the time of dense SIFT.
    bytes(REUSED_BYTES)


def describe_files(tasks: Sequence[Task]) -> list[Outcome]:
    """Each file is read, hashed and decoded once, and its pixels are shared by all that needs them."""
    from indexer.files.decoding import decode
    from indexer.files.metadata.gathering import read_metadata
    from indexer.files.thumbnails import encode_thumbnail

    outcomes: list[Outcome] = []
    wanted = []
    for task in tasks:
        try:
            path = Path(task.path)
            size = path.stat().st_size
            source = path.read_bytes() if size <= WHOLE_FILE_BYTES else path
            decoded = decode(source)
            content = content_of(source)
        except OSError as error:
            outcomes.append(unreadable(error))
        except SightwordsError as error:
            outcomes.append(Failure(str(error)))
        else:
            described = Described(
                content=content,
                size=size,
                width=decoded.width,
                height=decoded.height,
                notes=decoded.notes,
                metadata=read_metadata(source, [Path(sidecar) for sidecar in task.sidecars]),
                thumbnail=encode_thumbnail(decoded.pixels),
                records={},
            )
            outcomes.append(described)
            wanted += [(key, decoded.pixels, described) for key in task.codebooks]
    for key in dict.fromkeys(key for key, _, _ in wanted):
        batch = [(pixels, described) for each, pixels, described in wanted if each == key]
        for (_, described), features in zip(
            batch, _extractors[key].describe([p for p, _ in batch]), strict=True
        ):
            described.records[key] = features.to_bytes()
    return outcomes
