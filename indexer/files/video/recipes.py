"""What must be done to a video before a browser can play it: nothing, remuxing, or converting."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from av.audio.stream import AudioStream

from indexer.files.video.opening import JOINABLE, Video

Container = Literal["mp4", "webm"]

HOLDS: dict[Container, tuple[str, ...]] = {
    "mp4": ("h264", "hevc", "av1", "vp9", "aac", "mp3", "opus"),
    "webm": ("vp8", "vp9", "av1", "opus", "vorbis"),
}
"""The codecs that browsers play in each, if they play them at all."""
READER = {"mp4": "mov", "webm": "matroska"}
REMUXABLE = ("mov", "matroska", "mpegts", "flv")
"""The others do not say when each frame is shown."""
EIGHT_BITS, TEN_BITS = ("yuv420p", "yuvj420p"), ("yuv420p10le",)
PROGRESSIVE = (0, 1)
"""FFmpeg's field orders: unknown, and none."""
LATEST_START = 0.25
"""Seconds. A player would count from 0 a video that starts later."""


@dataclass(frozen=True)
class Recipe:
    container: Container
    keeps_picture: bool = False
    keeps_sound: bool = False
    is_original: bool = False
    """The file plays as it is."""
    start: int | None = None
    """Makes a stream: a conversion from this second on, which can be played while it grows."""

    @property
    def is_stream(self) -> bool:
        return self.start is not None

    @property
    def name(self) -> str:
        """Of the result, in a cache."""
        if self.is_stream:
            return f"from-{self.start}.{self.container}"
        return f"{'remuxed' if self.keeps_picture else 'converted'}-{self.keeps_sound:d}.{self.container}"


def sound_of(video: Video) -> AudioStream | None:
    """The first that can be decoded: an iPhone adds spatial sound in a codec of its own."""
    return next((each for each in video.container.streams.audio if each.codec_context), None)


def converting(codecs: Collection[str]) -> Recipe:
    """Some builds of browsers lack H.264."""
    return Recipe("webm" if "h264" not in codecs and "vp9" in codecs else "mp4")


def recipe_for(video: Video, codecs: Collection[str], bare: bool = False) -> Recipe:
    """The least work for a browser that plays these codecs. `bare`: the result must hold no metadata."""
    picture, sound = video.decoder.codec.canonical_name, sound_of(video)
    is_shown = (
        picture in codecs
        and video.decoder.pix_fmt in (EIGHT_BITS if picture == "h264" else EIGHT_BITS + TEN_BITS)
        and video.decoder.field_order in PROGRESSIVE
    )
    # AVCHD keeps the position inside the picture's own stream.
    if not is_shown or video.format not in REMUXABLE or (bare and video.format in JOINABLE):
        return converting(codecs)
    heard = sound.codec_context.codec.canonical_name if sound else None
    recipes = []
    for container, held in HOLDS.items():
        keeps_sound = heard is None or (heard in held and heard in codecs)
        is_whole = video.format == READER[container] and video.stated_duration and video.start <= LATEST_START
        if picture in held:
            recipes.append(Recipe(container, True, keeps_sound, bool(keeps_sound and is_whole and not bare)))
    return max(recipes, key=lambda each: (each.is_original, each.keeps_sound), default=converting(codecs))
