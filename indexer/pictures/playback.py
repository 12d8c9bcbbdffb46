"""A video, or a Live Photo's clip, as a file that a browser plays."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.errors import NotFoundError, SightwordsError
from indexer.files.content import content_of
from indexer.pictures.conversions import Conversions
from indexer.pictures.originals import Pictures
from indexer.records import Photo

if TYPE_CHECKING:
    from indexer.files.video.recipes import Recipe

CODECS = ("h264", "hevc", "av1", "vp9", "vp8", "aac", "mp3", "opus", "vorbis")
"""Those that some browser plays."""
COMMON_CODECS = ("h264", "aac", "mp3")
MOST_BITS, LEAST_BITS = 5_000_000, 200_000
"""A second, of a converted picture."""
BITS_OF_SOUND = 160_000
HEADROOM = 1.05
"""For the container's own tables."""
SPARE_SECONDS = 2
"""An encoder may run ahead of its rate by this much."""
POLL_SECONDS = 0.1
SHORTEST_STREAM = 15
"""Seconds. A shorter video is soon converted whole, and is then kept for every start."""
STREAM_BYTES = 2**20
STREAM_TYPES = ('video/mp4; codecs="avc1.640028"', 'video/mp4; codecs="avc1.640028,mp4a.40.2"')
"""Without sound, and with it."""
TOO_LONG = "The video is too long to convert in the room that the library's disk has. Download it instead."


@dataclass(frozen=True)
class Stream:
    """What a player must know before the first byte."""

    type: str
    duration: float


@dataclass(frozen=True)
class Playable:
    path: Path | None
    """None while it is being made."""
    container: str
    version: str = ""
    """Differs whenever the file does, and tells nothing about it."""
    done: float = 1
    """The share that has been made."""
    stream: Stream | None = None
    """With one, nothing is being made: the player is to ask for `Playback.streamed`."""

    @property
    def media_type(self) -> str:
        return f"video/{self.container}"


@dataclass(frozen=True)
class _Source:
    path: Path
    is_embedded: bool
    """The clip is inside a still."""
    content: str
    size: int
    modified: int

    def name_for(self, recipe: "Recipe") -> str:
        return f"{self.content}-{self.size}-{recipe.name}"


class Playback:
    def __init__(self, pictures: Pictures, conversions: Conversions) -> None:
        self._pictures, self._conversions = pictures, conversions

    def playable(
        self,
        photo: Photo,
        codecs: Collection[str] = COMMON_CODECS,
        *,
        convert: bool = False,
        bare: bool = False,
        streams: bool = False,
    ) -> Playable:
        """For a browser that plays these codecs. Ask again until it has a path: asking keeps the work going.

        `convert` is for a browser that has failed to play it. A `bare` file holds no metadata.
        One that `streams` is told to do so, where it would else wait for a long conversion.
        """
        from indexer.files.video.recipes import converting

        source, conversions = self._source(photo), self._conversions
        recipe, seconds, has_sound = _plan(source, frozenset(codecs), bare or source.is_embedded)
        if recipe.is_original and not convert:
            return _ready(source.path, recipe, photo)
        if convert or conversions.failure(source.name_for(recipe)):
            recipe = converting(codecs)
        for each in (recipe, converting(codecs)):
            if finished := conversions.finished(source.name_for(each)):
                return _ready(finished, each, photo)
        seconds = photo.duration or seconds
        if recipe.keeps_picture and _most_bytes(source.size, seconds) > conversions.room():
            recipe = converting(codecs)
        if streams and not recipe.keeps_picture and recipe.container == "mp4" and seconds > SHORTEST_STREAM:
            return Playable(None, recipe.container, done=0, stream=Stream(STREAM_TYPES[has_sound], seconds))
        return Playable(None, recipe.container, done=self._work_on(source, recipe, seconds))

    def streamed(self, photo: Photo, start: int, offset: int) -> tuple[bytes, int | None] | None:
        """What there is so far, from byte `offset`, of the bare stream that begins at second `start`.

        Also its length, once it is whole. None if it was stopped: another would have other bytes.
        """
        from indexer.files.video.recipes import Recipe

        if start >= (seconds := photo.duration or 0):
            raise NotFoundError("The video has no such second.")
        source, recipe = self._source(photo), Recipe("mp4", start=start)
        part = self._conversions.read(source.name_for(recipe), offset, STREAM_BYTES)
        if part is None and not offset:
            self._work_on(source, recipe, seconds)
            return b"", None
        if part is None and (reason := self._conversions.failure(source.name_for(recipe))):
            raise SightwordsError(reason)
        return part

    def bare_file(self, photo: Photo) -> Path:
        """For handing out: an MP4 that holds no metadata. It waits until that has been made."""
        while (path := self.playable(photo, bare=True).path) is None:
            time.sleep(POLL_SECONDS)
        return path

    def _work_on(self, source: _Source, recipe: "Recipe", seconds: float) -> float:
        """Returns the share that is done."""
        name, left = source.name_for(recipe), max(seconds - (recipe.start or 0), 1) + SPARE_SECONDS
        bits = min(MOST_BITS, int(8 * self._conversions.room() / HEADROOM / left) - BITS_OF_SOUND)
        if reason := self._conversions.failure(name) or (bits < LEAST_BITS and TOO_LONG):
            raise SightwordsError(reason)
        needed = _most_bytes(source.size if recipe.keeps_picture else left * bits / 8, left)
        orders = {"source": str(source.path), "embedded": source.is_embedded, "duration": seconds}
        orders |= {"recipe": vars(recipe), "bits": bits}
        return self._conversions.work_on(name, orders, needed, recipe.is_stream)

    def _source(self, photo: Photo) -> _Source:
        is_own = photo.kind == "video" or photo.metadata.motion
        if not (is_own or photo.live):
            raise NotFoundError(f"Photo {photo.id} is a still, and has no clip.")
        path = self._pictures.original(photo.id) if is_own else self._pictures.clip(photo.id)
        status = path.stat()
        return _Source(
            path, is_own and photo.kind != "video", photo.content, status.st_size, status.st_mtime_ns
        )


def _most_bytes(of_picture: float, seconds: float) -> int:
    return int(HEADROOM * (of_picture + seconds * BITS_OF_SOUND / 8))


def _ready(path: Path, recipe: "Recipe", photo: Photo) -> Playable:
    version = content_of(f"{photo.content} {recipe} {path.stat().st_size}".encode())
    return Playable(path, recipe.container, version.hex())


@lru_cache(256)
def _plan(source: _Source, codecs: frozenset[str], bare: bool) -> tuple["Recipe", float, bool]:
    """Remembered, since a player asks for many ranges. Also the stated duration, and whether it has sound."""
    from indexer.files.motion import clip_of
    from indexer.files.video.opening import open_video
    from indexer.files.video.recipes import recipe_for, sound_of

    with open_video(clip_of(source.path) if source.is_embedded else source.path) as video:
        return recipe_for(video, codecs, bare), video.stated_duration, sound_of(video) is not None
