"""Finds a second in a video: its frame, or the packets from which it goes on."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, dropwhile
from typing import Any

import av
from av.packet import Packet
from av.stream import Stream
from av.video.frame import VideoFrame

from annotate.arrays import Pixels
from annotate.errors import SightwordsError
from indexer.files.reading import Source
from indexer.files.video.opening import JOINABLE, NO_PICTURE, Video, open_video
from indexer.files.video.shaping import Shaper

RUN_UPS = (0, 2, 30, math.inf)
"""Seconds. Without an index, as in an MTS file, a seek may end after the keyframe that is needed."""
NEAR = 0.5
"""Seconds before the wanted one, from which every frame is decoded."""


def picture_at(source: Source, second: float, duration: float, side: int) -> Pixels:
    with open_video(source) as video:
        if has_one_clock(video, duration):
            frame = frame_at(video, second)
        else:
            frame = _decode_to(video, packets_from(video, second, duration), second, is_start=True)
        if frame is None:
            raise SightwordsError(NO_PICTURE)
        return Shaper(video, side).pixels(frame)


def has_one_clock(video: Video, duration: float) -> bool:
    """Seeking is of no use in recordings that were joined. They last longer than their times suggest."""
    return video.format not in JOINABLE or abs(video.stated_duration - duration) < 1


def frame_at(video: Video, second: float) -> VideoFrame | None:
    """The frame that shows then: the last that starts no later, or else the video's first."""
    for run_up in RUN_UPS:
        _seek(video, second - run_up)
        if found := _decode_to(video, video.packets(), second, is_start=run_up > second):
            return found
    return None


def packets_from(video: Video, second: float, duration: float, *others: Stream) -> Iterator[Packet[Any]]:
    """Those that are needed to play from then on. The picture's start with a keyframe."""
    can_seek = has_one_clock(video, duration)
    for run_up in RUN_UPS[1:] if can_seek else [math.inf]:  # sound may be stored before its picture
        if can_seek:
            _seek(video, second - run_up)
        packets = video.packets(*others)
        if (run := _run_up_to(video, packets, second, is_start=run_up > second)) is not None:
            return chain(run, packets)
    return iter(())


def _run_up_to(
    video: Video, packets: Iterator[Packet[Any]], second: float, is_start: bool
) -> list[Packet[Any]] | None:
    """From the last keyframe until just past that second. None if it lies before these packets."""
    pictures, sounds, has_keyframe = list[Packet[Any]](), list[Packet[Any]](), is_start
    for packet in packets:
        starts = (packet.pts or 0) * float(packet.time_base) - video.start
        if packet.stream is not video.stream:
            sounds += [packet] if starts > second - RUN_UPS[1] else []
            continue
        if packet.is_keyframe and starts <= second:
            pictures, has_keyframe = [], True
        pictures.append(packet)
        if starts > second:
            break
    return pictures + sounds if has_keyframe else None


def _seek(video: Video, second: float) -> None:
    with suppress(av.FFmpegError):
        video.container.seek(int((video.start + max(second, -1)) / video.tick), stream=video.stream)


def _decode_to(
    video: Video, packets: Iterator[Packet[Any]], second: float, is_start: bool
) -> VideoFrame | None:
    """None if the next keyframe comes too late, unless nothing earlier is to be had."""
    video.decoder.flush_buffers()
    found = None
    from_keyframe = dropwhile(lambda packet: not packet.is_keyframe, packets)
    for packet in chain(from_keyframe, [None]):
        is_early = packet is not None and video.second_of(packet.pts) < second - NEAR
        video.decoder.skip_frame = "NONREF" if is_early else "DEFAULT"
        for frame in video.decode(packet):
            starts = video.second_of(frame.pts)
            if starts <= second or (found is None and is_start):
                found = frame
            if starts + 0.9 * video.frame_seconds > second:
                return found
    return found
