"""Decodes a few frames of a video, at a fraction of the cost of decoding them all.

A keyframe can be decoded alone, and encoders put one at a cut. Any other frame costs all those since the
last keyframe. So a large video is decoded past a keyframe only where the size of a packet betrays a cut,
or keyframes are far apart. All other packets are passed over.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from av.packet import Packet
from av.video.frame import VideoFrame

from indexer.files.video.opening import Video

MOST_SAMPLES = 900
CLOSEST = 0.45
"""Seconds between two samples, at least."""
SMALL_PIXELS_A_SECOND = 640 * 480 * 30
"""Decoding all of a video this small takes less than the analysers take for its chosen frames."""
KEYFRAME_SPACING = 1.9
"""In a large video, between samples of keyframes that come by the clock and not at a cut."""
LONGEST_GAP = 10.5
"""Without a sample. x264 puts a keyframe every 250 frames, which is within this."""
FEWEST_SAMPLES = 3
SPIKE = 2.5
"""A frame at a cut cannot be predicted, so its packet is this many times the size of those before it."""
SPIKE_WINDOW = 8
"""Enough packets to include a P-frame, which is always far larger than the B-frames around it."""
RUN_BYTES = 16 * 2**20
"""Packets held at once."""

Sample = tuple[float, VideoFrame]


def expected_duration(video: Video) -> float:
    """Where the file does not state it, or understates it, it is judged by how much has been read."""
    if video.stated_duration >= video.reached - 1 and video.stated_duration:
        return video.stated_duration
    return video.reached * video.size / max(1, video.file.tell())


def samples(video: Video) -> Iterator[Sample]:
    """In order, each with its second. The video is read once, from start to end."""
    plan, wanted = _Plan(video), set[int | None]()
    for run, goes_on in _runs(video):
        places = plan.places(run)
        wanted |= {run[place].pts for place in places}
        # The second field of an interlaced frame may have a packet of its own.
        needed = places[-1] + 1 + (video.decoder.field_order > 1) if places else 0
        for packet in run if goes_on else [*run[:needed], *([None] if wanted else [])]:
            if packet is not None:
                video.decoder.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
            for frame in video.decode(packet):
                if frame.pts in wanted:
                    wanted.remove(frame.pts)
                    yield middle_of(video, frame), frame
        if not goes_on:
            wanted.clear()


def middle_of(video: Video, frame: VideoFrame) -> float:
    """To the millisecond. A player that is sent to a frame's very start may show the one before."""
    return round(video.second_of(frame.pts) + min(video.frame_seconds, 0.1) / 2, 3)


def _runs(video: Video) -> Iterator[tuple[list[Packet[Any]], bool]]:
    """The packets from each keyframe to the next, and whether the next run is the rest of a very long one."""
    run: list[Packet[Any]] = []
    held = 0
    for packet in video.packets():
        if run and (packet.is_keyframe or held > RUN_BYTES):
            yield run, not packet.is_keyframe
            run, held = [], 0
        run.append(packet)
        held += packet.size + 1024  # with what an empty packet takes
    if run:
        yield run, False


class _Plan:
    """Which packets to make samples of."""

    def __init__(self, video: Video) -> None:
        self._video = video
        pixels_a_second = video.decoder.width * video.decoder.height / video.frame_seconds
        self._is_small = pixels_a_second <= SMALL_PIXELS_A_SECOND
        self._last = -math.inf
        self._lengths = 0, 0
        self._owes = False

    def places(self, run: Sequence[Packet[Any]]) -> list[int]:
        video, places = self._video, []
        duration = expected_duration(video)
        closest = max(CLOSEST, duration / MOST_SAMPLES)
        # Skipping pays in a small video too, once its samples are further apart than its keyframes.
        is_walked = self._is_small and closest < KEYFRAME_SPACING
        gap = closest if is_walked else max(closest, min(LONGEST_GAP, duration / FEWEST_SAMPLES))
        is_off_beat = 0 < self._lengths[0] != self._lengths[1]
        self._lengths = self._lengths[1], len(run)
        on_the_way, before = list[int](), self._last
        end = max(video.second_of(packet.pts) for packet in run)
        for place, packet in enumerate(run):
            second = video.second_of(packet.pts)
            since = second - self._last
            # A cut that comes too soon after a sample is made up for a moment later.
            is_cut = (
                is_off_beat if packet.is_keyframe else closest < KEYFRAME_SPACING and _is_spike(run, place)
            )
            self._owes = self._owes or is_cut
            # A clip that was trimmed without being encoded again keeps frames that are never shown.
            if since < closest or packet.is_discard or (place and second < video.second_of(run[0].pts)):
                continue
            if (
                is_walked
                or since == math.inf
                or (self._owes and (packet.is_keyframe or closest < KEYFRAME_SPACING))
                or (packet.is_keyframe and since >= min(KEYFRAME_SPACING, gap))
                or (end - self._last > gap and since >= min(gap, (end - self._last) / 2))
            ):
                places += [*on_the_way, place]
                on_the_way, self._last, before, self._owes = [], second, second, False
            elif second - before >= max(closest, gap / FEWEST_SAMPLES):
                on_the_way.append(place)  # it costs nothing if a later frame must be decoded
                before = second
        return places


def _is_spike(run: Sequence[Packet[Any]], place: int) -> bool:
    """Just after a keyframe there is little to compare it with, so it must outweigh that too."""
    size, earlier = run[place].size, run[max(1, place - SPIKE_WINDOW) : place]
    least = run[0].size / (SPIKE**2 if place > SPIKE_WINDOW else 1)
    return size > least and all(size > SPIKE * packet.size for packet in earlier)
