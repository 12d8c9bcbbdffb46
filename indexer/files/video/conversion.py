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
from indexer.files.video.shaping import Shaper, filter_graph
from indexer.files.video.user_data import SYNTAX, without_user_data

SIDE = 1280
CLOCK = 90_000
FASTEST_RATE = 70
"""Frames a second: 60, with room for a clock that wavers. Screens do not show the 240 of slow motion."""
UNTIMED = ("avi", "asf")
"""These say only when each frame is decoded, and H.264 shows frames in another order."""
KEYFRAME_FRAMES = 60
"""So that seeking is quick."""
SOUND_BITS, SOUND_RATE = 128_000, 48_000
SOUND_CODECS = {"mp4": "aac", "webm": "libopus"}
BT709, LIMITED_RANGE = 1, 1
NICENESS = 2


def convert(
    source: Source, target: Path, recipe: Recipe, bits: int, progress: Callable[[float], None]
) -> None:
    """`bits` a second is the most that a converted picture takes. `progress` is given the share done."""
    options = {"movflags": "faststart"} if recipe.container == "mp4" else {}
    with (
        open_video(source) as video,
        av.open(f"file:{target}", "w", recipe.container, container_options=options) as output,
    ):
        sound = sound_of(video)
        video.decoder.thread_count, video.decoder.thread_type = 0, "AUTO"
        write_picture = _copier(video, video.stream, output) if recipe.keeps_picture else None
        write_picture = (
            write_picture or _PictureEncoder(video, output, recipe, bits, _first_frame(source)).write
        )
        write_sound = sound and (_copier if recipe.keeps_sound else _sound_encoder)(video, sound, output)
        for packet in video.packets(*([sound] if sound else [])):
            (write_sound if write_sound and packet.stream is sound else write_picture)(packet)
            progress(video.file.tell() / video.size)
        for write in filter(None, (write_picture, write_sound)):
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
            if syntax and len(data := without_user_data(bytes(packet), syntax, header)) != packet.size:
                packet = _with_data(packet, data)
            packet.pts, packet.dts = packet.pts - start, None if packet.dts is None else packet.dts - start
            packet.stream = copy
            output.mux(packet)

    return write


def _with_data(packet: Packet[Any], data: bytes) -> Packet[Any]:
    changed: Packet[Any] = Packet(data)
    for name in ("pts", "dts", "duration", "time_base", "is_keyframe"):
        setattr(changed, name, getattr(packet, name))
    return changed


def _decoded_sound(sound: AudioStream, packet: Packet[Any] | None) -> list[av.AudioFrame]:
    """A damaged packet is a moment's silence. Each decoder has error codes of its own."""
    try:
        return sound.codec_context.decode(packet)
    except av.FFmpegError:
        return []


def _sound_encoder(video: Video, sound: AudioStream, output: OutputContainer) -> Write:
    codec = SOUND_CODECS[output.format.name]
    stream = cast(AudioStream, output.add_stream(codec, SOUND_RATE, layout="stereo", bit_rate=SOUND_BITS))
    resamplers: dict[object, av.AudioResampler] = {}
    written = 0

    def write(packet: Packet[Any] | None) -> None:
        nonlocal written
        for frame in _decoded_sound(sound, packet):
            kind = frame.format.name, frame.layout.name, frame.sample_rate
            if kind not in resamplers:
                resamplers[kind] = av.AudioResampler(stream.codec_context.format, "stereo", SOUND_RATE)
            due = round(((frame.pts or 0) * float(sound.time_base) - video.start) * SOUND_RATE)
            written = due if due - written > SOUND_RATE // 20 else written  # after a gap
            frame.pts = None
            for part in resamplers[kind].resample(frame):
                part.pts, part.time_base = written, Fraction(1, SOUND_RATE)
                written += part.samples
                output.mux(stream.encode(part))
        if packet is None:
            output.mux(stream.encode(None))

    return write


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
        self._latest, self._next_pts = -CLOCK, 0
        shaped = self._shaper.for_encoder(first)
        limits = {"maxrate": str(bits), "bufsize": str(2 * bits), "g": str(KEYFRAME_FRAMES)}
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
            stamp = round(max(0, (frame.time or 0) - self._video.start) * CLOCK)
            if stamp - self._latest >= CLOCK / FASTEST_RATE:
                shaped = self._shaper.for_encoder(frame)
                shaped.pts = self._latest = stamp
                shaped.time_base, shaped.pict_type = Fraction(1, CLOCK), 0  # the encoder chooses
                self._output.mux(self._stream.encode(shaped))
        if packet is None:
            self._output.mux(self._stream.encode(None))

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
        )
    except SightwordsError as error:
        print(error)
        sys.exit(1)


if __name__ == "__main__":
    main()
