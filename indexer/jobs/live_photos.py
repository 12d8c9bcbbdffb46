"""Gives each Live Photo's clip to its still, so that the two are one hit and the clip costs no analysis."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from indexer.catalog.clips import Clip, Clips
from indexer.catalog.database import Catalog
from indexer.catalog.files import FileRow, Location
from indexer.jobs.survey import Found
from indexer.metadata import Metadata
from indexer.records import Failure, Progress
from indexer.workers.isolation import run_isolated
from indexer.workers.pools import Pool
from indexer.workers.worker import probe_videos

LONGEST_SECONDS = 6.0
"""A clip lasts about three."""
MOST_BYTES = 32 * 2**20
FURTHEST_APART = timedelta(hours=15)
"""Cameras use a name again. But a clip's time may be in UTC, where its still's is local."""


class LivePhotos:
    """For one run."""

    def __init__(self, catalog: Catalog, progress: Progress) -> None:
        self._clips, self._progress = Clips(catalog), progress

    def set_aside(self, folder_ids: Collection[int], found: list[Found]) -> tuple[list[Found], list[Found]]:
        """Splits a scan's files into those to look at and the known clips. Other clips are forgotten."""
        known = self._clips.below(folder_ids)
        clips = {each.location: each for each in found if _is_same(known.get(each.location), each)}
        for place, each in clips.items():
            if known[place].mtime_ns != each.stamp[1]:
                self._clips.attach(place, each.stamp, known[place].still_id)
        # A hidden still's clip may only be on a drive that is away, and must not return as a video.
        self._clips.detach(place for place in known.keys() - clips.keys() if not known[place].still_is_hidden)
        return [each for each in found if each.location not in clips], list(clips.values())

    def orphans(self, clips: Sequence[Found]) -> list[Found]:
        """Those whose stills have gone are videos now. But a hidden still's clip stays out of sight."""
        known = self._clips.below({each.location[0] for each in clips})
        gone = {place for place, clip in known.items() if clip.still_is_gone and not clip.still_is_hidden}
        free = [each for each in clips if each.location in gone]
        self._clips.detach(each.location for each in free)
        return free

    def attach_new(self, videos: Sequence[Found], pool: Pool) -> list[Found]:
        """Returns those that are no clips. Their stills must have been entered."""
        videos, by_id = self._follow_hidden(videos), self._clips.has_live_ids()
        likely = [
            each
            for each in videos
            if each.stamp[0] <= MOST_BYTES and not each.photo_id and (by_id or self._namesakes(each.location))
        ]
        attached: set[Location] = set()

        def report() -> None:
            self._progress("Looking for Live Photos", len(attached), len(likely))

        outcomes = run_isolated(pool, probe_videos, [each.path for each in likely], report)
        for found, outcome in zip(likely, outcomes, strict=True):
            report()
            if isinstance(outcome, Failure) or not 0 < outcome.duration <= LONGEST_SECONDS:
                continue
            if still := self._still_of(found.location, outcome.metadata):
                self._clips.attach(found.location, found.stamp, still.photo_id)
                attached.add(found.location)
        return [each for each in videos if each.location not in attached]

    def _follow_hidden(self, videos: Sequence[Found]) -> list[Found]:
        """A hidden still's clip stays out of sight when it moves without it. Returns the other videos."""
        stills = {
            (size, mark): still_id
            for path, size, mtime_ns, still_id in self._clips.of_hidden_stills()
            for mark in (_name(path), mtime_ns)  # a move or a copy keeps one of them
        }
        others = []
        for found in videos:
            size, mtime_ns, _ = found.stamp
            still_id = stills.get((size, mtime_ns)) or stills.get((size, _name(found.location[1])))
            if still_id and not found.photo_id:
                self._clips.attach(found.location, found.stamp, still_id)
            else:
                others.append(found)
        return others

    def attach_indexed(self) -> None:
        """A clip that arrived before its still has been indexed as a video."""
        for video in self._clips.short_videos(LONGEST_SECONDS):
            if still := self._still_of(video.location, video.metadata):
                self._clips.attach(video.location, video.stamp, still.photo_id)

    def _still_of(self, location: Location, clip: Metadata) -> FileRow | None:
        """By Apple's identifier, or where either has lost that, by name and time."""
        namesakes = self._namesakes(location)
        if clip.live_id and (stills := self._clips.stills_with(clip.live_id)):
            return max(stills, key=lambda still: still in namesakes)
        alike = (still for still in namesakes if not (clip.live_id and still.metadata.live_id))
        return next((still for still in alike if _are_close(still.metadata.taken, clip.taken)), None)

    def _namesakes(self, location: Location) -> list[FileRow]:
        return self._clips.stills_named(location[0], location[1].rpartition(b".")[0])


def _name(path: bytes) -> bytes:
    return path.rpartition(b"/")[2]


def _is_same(clip: Clip | None, found: Found) -> bool:
    if clip is None or clip.size != found.stamp[0]:
        return False
    return clip.mtime_ns == found.stamp[1] or clip.still_is_hidden


def _are_close(one: str | None, other: str | None) -> bool:
    if not (one and other):
        return True
    return abs(datetime.fromisoformat(one) - datetime.fromisoformat(other)) <= FURTHEST_APART
