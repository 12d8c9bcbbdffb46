"""One frame of a video, by its second."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, dropwhile
from typing import Any

import av
from av.packet import Packet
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
        frame = frame_at(video, second) if has_one_clock(video, duration) else _walk_to(video, second)
        if frame is None:
            raise SightwordsError(NO_PICTURE)
        return Shaper(video, side).pixels(frame)


def has_one_clock(video: Video, duration: float) -> bool:
    """Seeking is of no use in recordings that were joined. They last longer than their times suggest."""
    return video.format not in JOINABLE or abs(video.stated_duration - duration) < 1


def frame_at(video: Video, second: float) -> VideoFrame | None:
    """The frame that shows then: the last that starts no later, or else the video's first."""
    for run_up in RUN_UPS:
        start = video.start + max(second - run_up, -1)
        with suppress(av.FFmpegError):
            video.container.seek(int(start / video.tick), stream=video.stream)
            if found := _decode_to(video, video.packets(), second, is_start=run_up > second):
                return found
    return None


def _walk_to(video: Video, second: float) -> VideoFrame | None:
    packets, run = video.packets(), list[Packet[Any]]()
    for packet in packets:
        is_past = video.second_of(packet.pts) > second
        run = [packet] if packet.is_keyframe and not is_past else [*run, packet]
        if is_past:
            break
    return _decode_to(video, chain(run, packets), second, is_start=True)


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
