"""What a worker does with a file. The same functions run in a local process and on a cluster."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from annotate.arrays import Pixels
from annotate.errors import SightwordsError
from indexer.analysers.analyser import Analyser, Describer, Version
from indexer.analysers.table import ANALYSERS
from indexer.catalog.identities import Identity, KnownPhoto, Miniature
from indexer.files.content import content_of, held
from indexer.metadata import Metadata
from indexer.records import Failure

REUSED_BYTES = 30 * 2**20
SLOWEST_BYTES_A_SECOND = 2 * 2**20
"""At which a video is read, as from a share over a weak wireless link."""
FRAMES_SECONDS, LEAST_FRAME_BYTES = 900, 10_000
"""A video also gets a second for each so many bytes, up to what its frames can take on a slow machine."""

Result = TypeVar("Result")

_loaded: dict[str, tuple[Describer, Analyser]] = {}
"""By the key of each version."""


@dataclass(frozen=True)
class Task:
    path: str
    keys: tuple[str, ...]
    """The versions of analysers to run."""
    sidecars: tuple[str, ...] | None = None
    """Given for a new file, whose metadata is then read too."""
    orientation: int | None = None
    """For a known file, as its metadata has it."""
    with_thumbnail: bool = True
    video_bytes: int = 0
    """The file's size, if it is expected to be a video. Its content has the last word."""
    seconds: tuple[float, ...] = ()
    """A known video's chosen frames, the cover first. They are found by seeking."""
    known: KnownPhoto | None = None
    """Given with `seconds`, since hashing the video would read all of it again."""
    side: int | None = None
    """The longer side of the picture for this photo, in place of what its analysers ask for."""


@dataclass(frozen=True)
class Described:
    identity: Identity
    notes: tuple[str, ...]
    metadata: Metadata
    """Only its orientation, unless the task gave sidecars."""
    thumbnail: bytes = field(default=b"", repr=False)
    miniature: Miniature | None = field(default=None, repr=False)
    records: dict[str, bytes] = field(default_factory=dict, repr=False)
    duration: float | None = None
    """None for a still."""
    frame_thumbnails: dict[float, bytes] = field(default_factory=dict, repr=False)
    """A video's, by second. `thumbnail` is its cover's."""


@dataclass(frozen=True)
class Probed:
    """What a video's header says."""

    duration: float
    metadata: Metadata


def attempt(work: Callable[..., Result], *arguments: object) -> Result | Failure:
    """The result of work on a file, or why there is none.

    Only a fault of the file itself counts against it.
    """
    try:
        return work(*arguments)
    except MemoryError:
        return Failure("There was too little memory to read it. The next update tries again.", "machine")
    except OSError as error:
        return Failure(f"It cannot be read: {str(error.strerror or error).rstrip('.')}.", "machine")
    except SightwordsError as error:
        return Failure(str(error))


def load_analysers(versions: Sequence[Version], model_dir: Path | None) -> None:
    """Run once in each worker. Parallelism comes from the workers, so each keeps to one thread."""
    import cv2
    from threadpoolctl import threadpool_limits

    for version in versions:
        if version.key not in _loaded:
            analyser = ANALYSERS[version.analyser]
            _loaded[version.key] = analyser.load(version, model_dir), analyser
    cv2.setNumThreads(1)
    threadpool_limits(1)
    # Once a block this large has been freed, glibc reuses smaller ones rather than have the kernel clear
    # new pages for every array. That was a third of the time of dense SIFT.
    bytes(REUSED_BYTES)


def loaded_describer(key: str) -> Describer:
    return _loaded[key][0]


def describe_files(tasks: Sequence[Task]) -> list[Described | Failure]:
    """Each file is read and hashed once, and decoded once for each size that its analysers need."""
    outcomes = [attempt(_read, task) for task in tasks]
    readable = [outcome for outcome in outcomes if not isinstance(outcome, Failure)]
    for key in dict.fromkeys(key for _, pictures in readable for key in pictures):
        batch = [(described, pictures[key]) for described, pictures in readable if key in pictures]
        found = loaded_describer(key).describe([pixels for _, pixels in batch])
        for (described, _), findings in zip(batch, found, strict=True):
            described.records[key] = findings.to_bytes()
    return [outcome if isinstance(outcome, Failure) else outcome[0] for outcome in outcomes]


def _read(task: Task) -> tuple[Described, dict[str, Pixels]]:
    """All but the records, and the picture for each key. A video is described on the way, and has none."""
    from indexer.files.decoding import WORKING_SIDE, decode
    from indexer.files.metadata.gathering import read_metadata
    from indexer.files.reading import is_video
    from indexer.files.thumbnails import encode_thumbnail

    path = Path(task.path)
    source = path if (moves := bool(task.video_bytes) and is_video(path, by_name=True)) else held(path)
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    metadata = Metadata(orientation=task.orientation)
    if task.sidecars is not None:
        metadata = read_metadata(source, [Path(sidecar) for sidecar in task.sidecars], task.path)
    sides = {key: task.side or _loaded[key][1].side or WORKING_SIDE for key in task.keys}
    if moves or is_video(source):
        return _describe_video(task, sides, metadata), {}
    wanted = {*sides.values(), *([WORKING_SIDE] if task.with_thumbnail else [])}
    decoded = {side: decode(source, side, metadata.orientation) for side in wanted}
    smallest = decoded[min(wanted)]
    identity = Identity(content_of(source), size, smallest.width, smallest.height)
    described = Described(identity, smallest.notes, metadata)
    pictures = {key: decoded[side].pixels for key, side in sides.items()}
    if task.with_thumbnail:
        thumbnail = encode_thumbnail(pixels := decoded[WORKING_SIDE].pixels)
        described = _with_thumbnail(described, thumbnail, pixels)
        # So that a record is the same whether it is made now, or later from the stored thumbnail.
        pictures |= {key: decode(thumbnail).pixels for key in sides if _loaded[key][1].on_thumbnails}
    return described, pictures


def _describe_video(task: Task, sides: Mapping[str, int], metadata: Metadata) -> Described:
    from indexer.files.decoding import decode
    from indexer.workers.videos import revisit, watch

    describers = {key: (loaded_describer(key), side) for key, side in sides.items()}
    if task.known:
        records = revisit(Path(task.path), task.seconds, task.known.duration or 0, describers)
        return Described(task.known.identity, (), metadata, records=records)
    video = watch(Path(task.path), describers)
    described = Described(
        video.identity,
        video.notes,
        metadata,
        records=video.records,
        duration=video.duration,
        frame_thumbnails=video.thumbnails,
    )
    return _with_thumbnail(described, cover := video.thumbnails[video.cover], decode(cover).pixels)


def _with_thumbnail(described: Described, thumbnail: bytes, pixels: Pixels) -> Described:
    from annotate.matching.miniature import miniature

    small = Miniature(miniature(pixels).tobytes(), content_of(thumbnail))
    return replace(described, thumbnail=thumbnail, miniature=small)


def probe_videos(paths: Sequence[str]) -> list[Probed | Failure]:
    from indexer.files.metadata.gathering import read_metadata
    from indexer.files.video.opening import open_video

    def probe(path: str) -> Probed:
        with open_video(Path(path)) as video:
            return Probed(video.stated_duration, read_metadata(Path(path), (), path))

    return [attempt(probe, path) for path in paths]


def extra_seconds(task: Task) -> float:
    """How much longer than a photo a task may take before it counts as hung."""
    return task.video_bytes / SLOWEST_BYTES_A_SECOND + min(
        task.video_bytes / LEAST_FRAME_BYTES, FRAMES_SECONDS
    )
