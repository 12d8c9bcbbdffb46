"""Runs analysers over the photos that are due, and commits what they find as it comes."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from indexer.analysers.analyser import Plan, shared_key
from indexer.analysers.describers import stored_version
from indexer.analysers.table import ANALYSERS
from indexer.catalog.database import Catalog
from indexer.catalog.files import FileRow
from indexer.catalog.identities import Identities, KnownPhoto
from indexer.catalog.store import FeatureStore
from indexer.files.naming import is_video_name
from indexer.one_core import blas_on_one_core
from indexer.pictures.originals import Pictures, is_untouched
from indexer.pictures.thumbnail_cache import ThumbnailCache
from indexer.records import Failure, IndexOptions, Progress
from indexer.workers.isolation import run_isolated
from indexer.workers.pools import Pool, open_pool
from indexer.workers.worker import Described, Task, describe_files, extra_seconds

FIRST_COMMIT_SECONDS = 0.25
COMMIT_SECONDS = 4.0
"""Commits start frequent, so that a first run shows photos at once, and slow to this, which costs little."""
MOST_A_COMMIT = 256
CHANGED = Failure("The file has changed since it was indexed.", "machine")

Keys = Mapping[str, str]
"""For each key to run, the name of its analyser."""
Batch = list[tuple[int, Described | Failure]]
"""Outcomes, each with the number of its task."""


def by_priority(keys: Keys) -> list[Keys]:
    """One for each pass, in order."""
    priorities = sorted({ANALYSERS[name].priority for name in keys.values()})
    return [
        {key: name for key, name in keys.items() if ANALYSERS[name].priority == each} for each in priorities
    ]


class Passes:
    """For one run."""

    def __init__(
        self,
        catalog: Catalog,
        store: FeatureStore,
        pictures: Pictures,
        thumbnails: ThumbnailCache,
        model_dir: Path | None,
        options: IndexOptions,
        progress: Progress,
    ) -> None:
        self._catalog, self._store, self._identities = catalog, store, Identities(catalog)
        self._pictures, self._thumbnails = pictures, thumbnails
        self._model_dir, self._options, self._progress = model_dir, options, progress
        self._tried: set[tuple[int, str]] = set()

    def urgent(self, keys: Keys) -> Keys:
        """Those that need the originals. On a cluster all do, since its workers need not see the library."""
        return {
            key: name
            for key, name in keys.items()
            if self._options.cluster or not ANALYSERS[name].on_thumbnails
        }

    @contextmanager
    def pool(self, keys: Keys, files: int) -> Iterator[Pool]:
        versions = [stored_version(self._store, name, key) for key, name in sorted(keys.items())]
        jobs, cluster = self._options.jobs, self._options.cluster
        pool = open_pool(versions, self._model_dir, files, self._progress, jobs, cluster)
        pool.batch = min(ANALYSERS[name].batch or pool.batch for name in keys.values())
        with closing(pool), blas_on_one_core():
            yield pool

    def batches(self, pool: Pool, stage: str, tasks: Sequence[Task]) -> Iterator[Batch]:
        """Outcomes in batches to commit."""
        done = 0
        batch: Batch = []
        interval, committed = FIRST_COMMIT_SECONDS, time.monotonic()

        def report() -> None:
            self._progress(stage, done, len(tasks))

        report()
        for outcome in run_isolated(pool, describe_files, tasks, report, extra_seconds):
            batch.append((done, outcome))
            done += 1
            if time.monotonic() - committed > interval or len(batch) == MOST_A_COMMIT or done == len(tasks):
                yield batch
                batch, interval, committed = [], min(2 * interval, COMMIT_SECONDS), time.monotonic()
            report()

    def complete(
        self,
        keys: Keys,
        stage: str,
        first: bool,
        committed: Callable[[], None],
        plans: Mapping[int, Plan] | None = None,
        gives_way: Callable[[], bool] = bool,
    ) -> None:
        """One pass over the known photos that are due. `committed` is called after each batch.

        `plans` says which of them to take, in what order and at what size. The pass ends early if,
        after a batch, it `gives_way`.

        The `first` pass also renews thumbnails. Where an original is offline it makes do with the
        thumbnail, so that a change of features loses no photo.
        """
        due: dict[int, list[str]] = {}
        provisional: dict[int, list[str]] = {}
        for key in keys:
            for wanted, ids in ((due, self._store.due(key)), (provisional, self._store.provisional(key))):
                for photo_id in ids:
                    if (photo_id, key) not in self._tried:
                        wanted.setdefault(photo_id, []).append(key)
        photos, tasks = [], []
        waiting = {*due, *provisional}
        order = sorted(waiting) if plans is None else [each for each in plans if each in waiting]
        known = map(self._identities.get, order)
        for photo in sorted(known, key=lambda photo: photo.duration is not None):  # videos last
            photo_id, lacking = photo.id, due.get(photo.id, [])
            own = {key: keys[key] for key in (*lacking, *provisional.get(photo_id, []))}
            if first and self._thumbnail_serves(photo, own):
                tasks.append(Task(self._thumbnail(photo), tuple(own), with_thumbnail=False))
            elif file := next(self._pictures.reachable(photo_id), None):
                side, seconds = plans[photo_id][1:] if plans else (None, ())
                task = Task(file.path, tuple(own), None, photo.orientation, with_thumbnail=first, side=side)
                # An import may have brought a video that has never been read.
                is_video = photo.duration is not None or is_video_name(file.path)
                tasks.append(self._for_video(task, photo, file, seconds) if is_video else task)
            elif first and lacking and self._thumbnails.read(photo.identity.content):
                tasks.append(Task(self._thumbnail(photo), tuple(lacking), with_thumbnail=False))
            else:
                continue
            photos.append(photo)
        if not tasks:
            return
        self._tried |= {
            (photo.id, key) for photo, task in zip(photos, tasks, strict=True) for key in task.keys
        }
        added_to = [shared_key(ANALYSERS[name], key) for key, name in keys.items() if ANALYSERS[name].adds_to]
        with self.pool({key: keys[key] for task in tasks for key in task.keys}, len(tasks)) as pool:
            for batch in self.batches(pool, stage, tasks):
                with self._catalog.write():
                    for number, outcome in batch:
                        self._enter(photos[number], tasks[number], outcome, keys)
                        for key in added_to:
                            self._store.log_again(photos[number].id, key)
                committed()
                if gives_way():
                    return

    def _for_video(self, task: Task, video: KnownPhoto, file: FileRow, planned: Sequence[float]) -> Task:
        """A later pass seeks to the frames that the first one chose, if the file has not been touched."""
        task = replace(task, video_bytes=video.identity.size)
        if (
            task.with_thumbnail
            or not is_untouched(file)
            or not (seconds := planned or self._store.seconds(video.id))
        ):
            return task
        return replace(task, seconds=tuple(seconds), known=video)

    def _thumbnail(self, photo: KnownPhoto) -> str:
        return str(self._thumbnails.path(photo.identity.content))

    def _thumbnail_serves(self, photo: KnownPhoto, keys: Keys) -> bool:
        is_enough = photo.duration is None and not self.urgent(keys)
        return is_enough and self._thumbnails.read(photo.identity.content) is not None

    def _enter(self, photo: KnownPhoto, task: Task, outcome: Described | Failure, keys: Keys) -> None:
        if task.path == self._thumbnail(photo):
            is_final = self._thumbnail_serves(photo, {key: keys[key] for key in task.keys})
            if isinstance(outcome, Described):
                self._store.put(photo.id, outcome.records, provisional=not is_final)
            elif is_final and outcome.cause == "file":  # the next run then reads the original
                self._thumbnails.discard(photo.identity.content)
        elif isinstance(outcome, Failure):
            # The fault may be that of other bytes, which the next scan will find at this path.
            is_own = outcome.cause != "file" or self._pictures.verified_paths(photo.id)
            self._store.fail(photo.id, task.keys, outcome if is_own else CHANGED)
        elif outcome.identity.content != photo.identity.content:
            self._store.fail(photo.id, task.keys, CHANGED)
        else:
            self._store.put(photo.id, outcome.records)
            if task.with_thumbnail:
                self._identities.save(
                    photo.id,
                    outcome.identity,
                    outcome.notes,
                    outcome.miniature,
                    task.orientation,
                    outcome.duration,
                )
                self._thumbnails.keep_frames(photo.identity.content, outcome.frame_thumbnails)
                self._thumbnails.keep(photo.identity.content, outcome.thumbnail)
