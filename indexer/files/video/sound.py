"""Encodes a video's sound so that it keeps time with the picture, whatever gaps it has."""

from fractions import Fraction
from typing import Any, cast

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.packet import Packet

BITS, RATE = 128_000, 48_000
CODECS = {"mp4": "aac", "webm": "libopus"}
KEEPING_TIME = {"async": "1", "min_hard_comp": "0.05", "first_pts": "0"}
"""Browsers play sound without a pause, whatever its times say. So FFmpeg fills gaps and cuts overlaps."""
SAMPLES = "dblp"
"""No decoder gives these. PyAV ignores the options for sound that already has the form that is asked for."""
LONGEST_SILENCE = 60
"""Seconds that are filled in at once, since a damaged time could ask for any number."""


class SoundEncoder:
    def __init__(self, sound: AudioStream, output: OutputContainer, origin: float) -> None:
        """`origin` is the second on the sound's clock at which the result starts."""
        self._sound, self._output, self._origin = sound, output, origin
        codec = CODECS[output.format.name]
        self._stream = cast(AudioStream, output.add_stream(codec, RATE, layout="stereo", bit_rate=BITS))
        self._resamplers: dict[object, av.AudioResampler] = {}
        self._written = 0
        self._resampled_from = 0.0

    def write(self, packet: Packet[Any] | None) -> None:
        for frame in self._decoded(packet):
            for part in self._resampled(frame):
                part.pts, part.time_base = self._written, Fraction(1, RATE)
                self._written += part.samples
                self._output.mux(self._stream.encode(part))
        if packet is None:
            self._output.mux(self._stream.encode(None))

    def _decoded(self, packet: Packet[Any] | None) -> list[av.AudioFrame]:
        """A damaged packet is a moment's silence. Each decoder has error codes of its own."""
        try:
            return self._sound.codec_context.decode(packet)
        except av.FFmpegError:
            return []

    def _resampled(self, frame: av.AudioFrame) -> list[av.AudioFrame]:
        kind, reached = (frame.format.name, frame.layout.name, frame.sample_rate), self._written / RATE
        if kind not in self._resamplers:  # a broadcast goes from stereo to surround and back
            self._resamplers = {kind: av.AudioResampler(SAMPLES, "stereo", RATE, options=KEEPING_TIME)}
            self._resampled_from = reached
        due = reached if frame.pts is None else frame.pts * float(self._sound.time_base) - self._origin
        frame.pts = round((min(due, reached + LONGEST_SILENCE) - self._resampled_from) * frame.sample_rate)
        frame.time_base = Fraction(1, frame.sample_rate)
        return self._resamplers[kind].resample(frame)
