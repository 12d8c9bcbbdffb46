"""Remuxes or converts a video by a recipe. The result holds pictures and sound, and no metadata.

It runs as a program of its own, so that a file which crashes a codec does not take the server with it.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, cast

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.filter import Graph
from av.packet import Packet
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from annotate.errors import SightwordsError
from indexer.files.motion import clip_of
from indexer.files.reading import Source
from indexer.files.video.opening import JOINABLE, NO_PICTURE, Video, open_video
from indexer.files.video.recipes import Recipe, sound_of
from indexer.files.video.seeking import packets_from
from indexer.files.video.shaping import Shaper, filter_graph
from indexer.files.video.sound import SoundEncoder
from indexer.files.video.user_data import SYNTAX, without_user_data

SIDE = 1280
CLOCK = 90_000
FASTEST_RATE = 70
"""Frames a second: 60, with room for a clock that wavers. Screens do not show the 240 of slow motion."""
UNTIMED = ("avi", "asf")
"""These say only when each frame is decoded, and H.264 shows frames in another order."""
KEYFRAME_FRAMES = 60
"""So that seeking is quick."""
WHOLE = {"mp4": {"movflags": "faststart"}, "webm": {}}
FRAGMENTS = {
    "movflags": "empty_moov+default_base_moof+frag_keyframe+skip_trailer",
    "frag_duration": "1000000",  # in microseconds
    "flush_packets": "1",
}
"""A stream is written so that a browser can play it as it grows."""
LONGEST_FRAME = CLOCK // 2
"""A screen recording may hold one frame for minutes. A stream repeats it, or its player would wait."""
LONGEST_HOLD = 3600 * CLOCK
"""A longer one is a damaged time."""
BT709, LIMITED_RANGE = 1, 1
NICENESS = 2


def convert(
    source: Source,
    target: Path,
    recipe: Recipe,
    bits: int,
    progress: Callable[[float], None],
    duration: float = 0,
) -> None:
    """`bits` a second is the most that a converted picture takes. `progress` is given the share done.

    A stream finds its start sooner if it is told the `duration` that the video was found to have.
    """
    options = FRAGMENTS if recipe.is_stream else WHOLE[recipe.container]
    with (
        open_video(source) as video,
        av.open(target, "w", recipe.container, container_options=options) as output,
    ):
        video.decoder.thread_count, video.decoder.thread_type = 0, "AUTO"
        if recipe.keeps_picture:
            writers = {video.stream.index: _copier(video, video.stream, output)}
        else:
            encoder = _PictureEncoder(video, output, recipe, bits, _first_frame(source))
            writers = {video.stream.index: encoder.write}
        sounds = [sound] if (sound := sound_of(video)) else []
        if sound and recipe.keeps_sound:
            writers[sound.index] = _copier(video, sound, output)
        elif sound:
            writers[sound.index] = SoundEncoder(sound, output, video.start + (recipe.start or 0)).write
        start = recipe.start
        for packet in packets_from(video, start, duration, *sounds) if start else video.packets(*sounds):
            writers[packet.stream_index](packet)
            progress(video.file.tell() / video.size)
        for write in writers.values():
            write(None)


Write = Callable[[Packet[Any] | None], None]
"""Takes a stream's packets, and then None."""


def _copier(video: Video, stream: VideoStream | AudioStream, output: OutputContainer) -> Write:
    copy = output.add_stream_from_template(stream, opaque=True)
    copy.metadata.clear()
    if isinstance(copy, VideoStream) and video.stream.sample_aspect_ratio:
        copy.codec_context.sample_aspect_ratio = video.stream.sample_aspect_ratio
    if stream.codec_context.name == "hevc":
        copy.codec_context.codec_tag = "hvc1"  # Safari plays no other
    start = round(video.start / stream.time_base)
    # A recording in another syntax is copied only for a viewer who may have its original.
    syntax = None if video.format in JOINABLE else SYNTAX.get(stream.codec_context.name)
    header = stream.codec_context.extradata or b""

    def write(packet: Packet[Any] | None) -> None:
        if packet is not None and packet.pts is not None:
            packet.pts, packet.dts = packet.pts - start, None if packet.dts is None else packet.dts - start
            if syntax and len(data := without_user_data(bytes(packet), syntax, header)) != packet.size:
                packet = _with_data(packet, data)
            packet.stream = copy
            output.mux(packet)

    return write


def _with_data(packet: Packet[Any], data: bytes) -> Packet[Any]:
    changed: Packet[Any] = Packet(data)
    for name in ("pts", "dts", "duration", "time_base", "is_keyframe"):
        setattr(changed, name, getattr(packet, name))
    return changed


def _first_frame(source: Source) -> VideoFrame:
    """Only a frame says how the video is turned, and the encoder must know before any sound is written."""
    with open_video(source) as video:
        for packet in chain(video.packets(), [None]):
            for frame in video.decode(packet):
                return frame
    raise SightwordsError(NO_PICTURE)


class _PictureEncoder:
    def __init__(
        self, video: Video, output: OutputContainer, recipe: Recipe, bits: int, first: VideoFrame
    ) -> None:
        self._video, self._output, self._shaper = video, output, Shaper(video, SIDE, multiple=2)
        self._deinterlacers: dict[object, Graph] = {}
        self._origin, self._is_stream = video.start + (recipe.start or 0), recipe.is_stream
        self._latest, self._next_pts = -CLOCK, 0
        self._showing: VideoFrame | None = None
        shaped = self._shaper.for_encoder(first)
        limits = {"maxrate": str(bits), "bufsize": str(2 * bits), "g": str(KEYFRAME_FRAMES)}
        if recipe.is_stream:
            limits["bf"] = "0"  # frames out of order would delay the picture against the sound
        codec, options = {
            "mp4": ("libx264", {"preset": "veryfast", "crf": "22"}),
            "webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "30", "b": str(bits)}),
        }[recipe.container]
        rate = min(FASTEST_RATE, max(1, round(1 / video.frame_seconds)))
        self._stream = cast(VideoStream, output.add_stream(codec, rate, limits | options))
        encoder = self._stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = shaped.width, shaped.height, "yuv420p"
        encoder.time_base, encoder.thread_type = Fraction(1, CLOCK), "AUTO"
        encoder.colorspace = encoder.color_primaries = encoder.color_trc = BT709
        encoder.color_range = LIMITED_RANGE

    def write(self, packet: Packet[Any] | None) -> None:
        for frame in self._deinterlaced(self._timed(self._video.decode(packet)), is_last=packet is None):
            stamp = round(((frame.time or 0) - self._origin) * CLOCK)
            if stamp > 0:
                self._hold_until(stamp, self._showing or (frame if self._is_stream else None))
            if stamp >= 0 and stamp - self._latest >= CLOCK / FASTEST_RATE:
                self._encode(frame, stamp)
            self._showing = frame
        if packet is None:
            self._hold_until(0, self._showing)
            self._output.mux(self._stream.encode(None))

    def _hold_until(self, stamp: int, frame: VideoFrame | None) -> None:
        """The frame that shows at the start may have begun before it."""
        if frame and self._latest < 0:
            self._encode(frame, 0)
        while frame and self._is_stream and LONGEST_FRAME * 1.5 < stamp - self._latest < LONGEST_HOLD:
            self._encode(frame, self._latest + LONGEST_FRAME)

    def _encode(self, frame: VideoFrame, stamp: int) -> None:
        shaped = self._shaper.for_encoder(frame)
        shaped.pts = self._latest = stamp
        shaped.time_base, shaped.pict_type = Fraction(1, CLOCK), 0  # the encoder chooses
        self._output.mux(self._stream.encode(shaped))

    def _timed(self, frames: list[VideoFrame]) -> list[VideoFrame]:
        """A decoder gives frames in the order of showing, each with the time at which it let it go."""
        for frame in frames if self._video.format in UNTIMED else ():
            frame.pts = self._next_pts if frame.dts is None else frame.dts
            self._next_pts = frame.pts + round(self._video.frame_seconds / self._video.tick)
        return frames

    def _deinterlaced(self, frames: list[VideoFrame], is_last: bool) -> Iterator[VideoFrame]:
        for frame in frames:
            kind = frame.width, frame.height, frame.format.name
            if frame.interlaced_frame and kind not in self._deinterlacers:
                self._deinterlacers = {kind: filter_graph(self._video, frame, ("bwdif", "send_frame"))}
            yield from _through(graph, frame) if (graph := self._deinterlacers.get(kind)) else [frame]
        for graph in self._deinterlacers.values() if is_last else ():
            yield from _through(graph, None)


def _through(graph: Graph, frame: VideoFrame | None) -> Iterator[VideoFrame]:
    graph.vpush(frame)
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()


def main() -> None:
    """Takes its orders as JSON, and prints each percent done. A failure's cause is its last line."""
    orders, done = json.loads(sys.argv[1]), -1
    if hasattr(os, "nice"):
        os.nice(NICENESS)

    def progress(share: float) -> None:
        nonlocal done
        if done != (done := int(100 * share)):
            print(done, flush=True)  # it fails, and so ends this process, once the server has gone

    try:
        path, recipe = Path(orders["source"]), Recipe(**orders["recipe"])
        convert(
            clip_of(path) if orders["embedded"] else path,
            Path(orders["target"]),
            recipe,
            orders["bits"],
            progress,
            orders["duration"],
        )
    except SightwordsError as error:
        print(error)
        sys.exit(1)


if __name__ == "__main__":
    main()
