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
POLL_SECONDS = 0.1
TOO_LONG = "The video is too long to convert in the room that the library's disk has. Download it instead."


@dataclass(frozen=True)
class Playable:
    path: Path | None
    """None while it is being made."""
    container: str
    version: str = ""
    """Differs whenever the file does, and tells nothing about it."""
    done: float = 1
    """The share that has been made."""

    @property
    def media_type(self) -> str:
        return f"video/{self.container}"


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
    ) -> Playable:
        """For a browser that plays these codecs. Ask again until it has a path: asking keeps the work going.

        `convert` is for a browser that has failed to play it. A `bare` file holds no metadata.
        """
        from indexer.files.video.recipes import converting

        path, is_embedded = self._source(photo)
        status, conversions = path.stat(), self._conversions
        stamp = status.st_size, status.st_mtime_ns
        recipe, duration = _plan(path, stamp, is_embedded, frozenset(codecs), bare or is_embedded)
        if recipe.is_original and not convert:
            return _ready(path, recipe, photo)

        def name_for(recipe: "Recipe") -> str:
            return f"{photo.content}-{status.st_size}-{recipe.name}"

        if convert or conversions.failure(name_for(recipe)):
            recipe = converting(codecs)
        for each in (recipe, converting(codecs)):
            if finished := conversions.finished(name_for(each)):
                return _ready(finished, each, photo)
        seconds, room = max(photo.duration or duration, 1) + 2, conversions.room()
        needed = HEADROOM * (status.st_size + seconds * BITS_OF_SOUND / 8)
        bits = min(MOST_BITS, int(8 * room / HEADROOM / seconds) - BITS_OF_SOUND)
        if not recipe.keeps_picture or needed > room:
            recipe, needed = converting(codecs), HEADROOM * seconds * (bits + BITS_OF_SOUND) / 8
        if reason := conversions.failure(name_for(recipe)) or (bits < LEAST_BITS and TOO_LONG):
            raise SightwordsError(reason)
        orders = {"source": str(path), "embedded": is_embedded, "recipe": vars(recipe), "bits": bits}
        done = conversions.work_on(name_for(recipe), orders, int(needed))
        return Playable(None, recipe.container, done=done)

    def bare_file(self, photo: Photo) -> Path:
        """For handing out: an MP4 that holds no metadata. It waits until that has been made."""
        while (path := self.playable(photo, bare=True).path) is None:
            time.sleep(POLL_SECONDS)
        return path

    def _source(self, photo: Photo) -> tuple[Path, bool]:
        """The file, and whether the clip is inside a still."""
        if photo.kind == "video" or photo.metadata.motion:
            return self._pictures.original(photo.id), photo.kind != "video"
        if not photo.live:
            raise NotFoundError(f"Photo {photo.id} is a still, and has no clip.")
        return self._pictures.clip(photo.id), False


def _ready(path: Path, recipe: "Recipe", photo: Photo) -> Playable:
    version = content_of(f"{photo.content} {recipe} {path.stat().st_size}".encode())
    return Playable(path, recipe.container, version.hex())


@lru_cache(256)
def _plan(
    path: Path, stamp: tuple[int, int], is_embedded: bool, codecs: frozenset[str], bare: bool
) -> tuple["Recipe", float]:
    """Remembered, since a player asks for many ranges. Also the stated duration."""
    from indexer.files.motion import clip_of
    from indexer.files.video.opening import open_video
    from indexer.files.video.recipes import recipe_for

    with open_video(clip_of(path) if is_embedded else path) as video:
        return recipe_for(video, codecs, bare), video.stated_duration
