"""The one way to open a video. FFmpeg gets an open file and the name of a reader, and can open nothing else.

Left to itself it guesses the format, and follows a playlist to whatever files and URLs that names.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import av
from av.container import InputContainer
from av.packet import Packet
from av.stream import Discard, Disposition, Stream
from av.video.frame import VideoFrame

from annotate.errors import SightwordsError
from indexer.files.content import HashingReader
from indexer.files.reading import ShortOfMemoryError, Source, opened
from indexer.files.signatures import HEAD_BYTES, container_of

MAX_FRAME_PIXELS = 8192 * 4608  # a little over 8K
OPTIONS = {"protocol_whitelist": "none", "max_pixels": str(MAX_FRAME_PIXELS)}
BUFFER_BYTES = 256 * 2**10
JOINABLE = ("mpegts", "mpeg")
"""Recordings in these are joined end to end, and the clock starts afresh in each."""
LONGEST_STEP = 10.0
"""In seconds. A clock that steps further, or back, has started afresh."""

NOT_A_VIDEO = "This is not a video of a kind that can be read, such as MP4, MOV, MKV, WebM, AVI or MTS."
NO_PICTURE = "The video is damaged: none of its frames can be decoded."


class Video:
    """Its times are seconds from its start, as a player counts them."""

    def __init__(self, container: InputContainer, format: str, file: HashingReader, size: int) -> None:
        self.container, self.format, self.file, self.size = container, format, file, size
        moving = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
        if not moving:
            holds = "sound, but no picture" if container.streams.audio else "no picture"
            raise SightwordsError(f"The file holds {holds}.")
        best = container.streams.best("video")
        self.stream = next((each for each in moving if each is best), moving[0])
        if self.stream.codec_context is None:
            raise SightwordsError("The video is encrypted, or in a codec that cannot be read.")
        self.decoder = self.stream.codec_context
        if self.decoder.width * self.decoder.height > MAX_FRAME_PIXELS:
            raise SightwordsError("The video's frames are larger than the limit of 8K.")
        self.decoder.thread_count = 1  # indexing already runs a worker a core
        self.decoder.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        self.start = (container.start_time or 0) / av.time_base
        self.tick = float(self.stream.time_base)
        self.frame_seconds = 1 / float(self.stream.guessed_rate or self.stream.average_rate or 25)
        own = (self.stream.duration or 0) * self.tick or _tagged_duration(self.stream)
        self.stated_duration = max(0.0, own or (container.duration or 0) / av.time_base)
        """0 if the file does not say, as in a browser's recording."""
        self.reached = 0.0
        """The end of the latest frame that has been read."""
        self.is_damaged = False

    def second_of(self, stamp: int | None) -> float:
        return max(0.0, (stamp or 0) * self.tick - self.start)

    def packets(self, *others: Stream) -> Iterator[Packet[Any]]:
        """Those of the picture and of `others`, on one clock, up to the end or to damage that stops them."""
        wanted = (self.stream, *others)
        for stream in self.container.streams:
            stream.discard = Discard.default if stream in wanted else Discard.all
        shift, last = 0.0, dict[int, float]()
        try:
            for packet in self.container.demux(*wanted):
                if not packet.size:
                    continue
                if self.format not in JOINABLE:
                    self.is_damaged |= packet.is_corrupt
                elif packet.dts is not None:
                    shift = _rejoin(packet, shift, last)
                if packet.pts is None:  # AVI states only the order of decoding
                    packet.pts = packet.dts
                if packet.stream is self.stream:
                    lasts = (packet.duration or 0) * self.tick or self.frame_seconds
                    self.reached = max(self.reached, self.second_of(packet.pts) + lasts)
                yield packet
        except av.FFmpegError as error:
            self._note_damage(error)

    def decode(self, packet: Packet[Any] | None) -> list[VideoFrame]:
        """None gives the frames that are held back. A damaged packet costs itself alone."""
        try:
            frames = self.decoder.decode(packet)
        except av.FFmpegError as error:
            self._note_damage(error)
            frames = []
        if packet is None:
            self.decoder.flush_buffers()
        return frames

    def _note_damage(self, error: av.FFmpegError) -> None:
        if isinstance(error, MemoryError):
            raise error
        self.is_damaged = True


def _tagged_duration(stream: Stream) -> float:
    """Matroska's own is that of the longest stream, which may be the sound."""
    match = re.fullmatch(r"(\d{1,4}):(\d\d):(\d\d\.?\d*)", stream.metadata.get("DURATION", ""), re.ASCII)
    return 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3]) if match else 0


def _rejoin(packet: Packet[Any], shift: float, last: dict[int, float]) -> float:
    """Moves a packet onto the first recording's clock. `last` has where each stream's latest packet ended."""
    assert packet.dts is not None
    tick = float(packet.time_base)
    lasts, now = (packet.duration or 1) * tick, packet.dts * tick + shift
    expected = last.get(packet.stream_index, now)
    if not -2 * lasts <= now - expected <= LONGEST_STEP:
        shift, now = shift + expected - now, expected
    last[packet.stream_index] = now + lasts
    packet.dts += round(shift / tick)
    if packet.pts is not None:
        packet.pts += round(shift / tick)
    return shift


def _refuse(url: str, flags: int, options: dict[str, str]) -> NoReturn:
    raise SightwordsError("The video names other files or addresses, and those are never opened.")


@contextmanager
def open_video(source: Source) -> Iterator[Video]:
    """Like `reading`, it turns whatever the decoder raises into a `SightwordsError`."""
    with opened(source) as file:
        head, size = file.read(HEAD_BYTES), file.seek(0, os.SEEK_END)
        if (format := container_of(head)) is None:
            raise SightwordsError(NOT_A_VIDEO if size else "The file is empty.")
        file.seek(0)
        hashing = HashingReader(file)
        try:
            with av.open(
                hashing,
                "r",
                format,
                options=OPTIONS,
                container_options={"export_xmp": "1"} if format == "mov" else {},
                buffer_size=BUFFER_BYTES,
                io_open=_refuse,
            ) as container:
                yield Video(container, format, hashing, size)
        except MemoryError as error:
            raise ShortOfMemoryError from error
        except av.FFmpegError as error:
            raise SightwordsError(f"The video is damaged or cut short: {error.strerror}.") from error
