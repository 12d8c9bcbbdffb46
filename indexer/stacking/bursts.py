"""Which shots are one burst: a camera took them moments apart, and each carries on from the one before."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from indexer.stacking.shots import Shot
from indexer.stacking.sights import Sights
from indexer.stacking.stills import SERIES_GAP, KnownStill

LEAST_CONTINUITY = (0.55, 0.65, 0.8)
"""By the seconds between two frames. Unrelated photos seldom reach 0.4."""
LONGEST_GAP = len(LEAST_CONTINUITY) - 1
LONGEST_BURST = 30
"""In seconds. A camera that fires for longer is making a timelapse."""
LONGEST_SERIES = 60
"""In a longer one, a burst needs two frames in one second: an interval of 2.5 seconds reads as 2, 3, 2, 3."""
MOST_A_SECOND = 60
FRAMES_BACK = 2
"""A frame may carry on from this far back, since one may be spoilt or out of order."""


def bursts_among(shots: Sequence[Shot], sights: Sights) -> Iterator[list[Shot]]:
    """Every shot once: with the others of its burst, in order, or else alone."""
    by_camera = defaultdict(list)
    for shot in shots:
        if _may_be_frame(shot[0]):
            by_camera[shot[0].camera].append(shot)
        else:
            yield [shot]
    for own in by_camera.values():
        for series in _runs(sorted(own, key=_order), SERIES_GAP):
            for run in _runs(series, LONGEST_GAP):
                is_quick = len({_second(shot) for shot in run}) < len(run)
                is_timelapse = _span(run) > LONGEST_BURST or (_span(series) > LONGEST_SERIES and not is_quick)
                yield from (
                    ([shot] for shot in run) if is_timelapse or _is_misdated(run) else _alike(run, sights)
                )


def _may_be_frame(still: KnownStill) -> bool:
    is_from_camera = bool(still.camera) or still.said.taken_source == "exif"
    return still.moment is not None and is_from_camera and not (still.is_scan or still.said.screenshot)


def _second(shot: Shot) -> int:
    return shot[0].moment or 0


def _span(run: Sequence[Shot]) -> int:
    return _second(run[-1]) - _second(run[0])


def _order(shot: Shot) -> tuple[int, str]:
    return _second(shot), re.sub(r"\d+", lambda digits: digits[0].zfill(20), shot[0].names[0].stem)


def _runs(shots: Sequence[Shot], gap: int) -> list[list[Shot]]:
    runs: list[list[Shot]] = []
    for shot in shots:
        if runs and _second(shot) - _second(runs[-1][-1]) <= gap:
            runs[-1].append(shot)
        else:
            runs.append([shot])
    return runs


def _is_misdated(run: Sequence[Shot]) -> bool:
    """Somebody gave them one time, as to a box of scans: it is on the hour, or no camera is so quick."""
    is_on_the_hour = _second(run[0]) % 3600 == 0 and not run[0][0].camera
    return (is_on_the_hour and not _span(run)) or len(run) > MOST_A_SECOND * (_span(run) + 1)


def _alike(run: Sequence[Shot], sights: Sights) -> list[list[Shot]]:
    bursts: list[list[Shot]] = []
    burst_of: dict[int, list[Shot]] = {}
    for number, shot in enumerate(run):
        earlier = range(number - 1, max(number - FRAMES_BACK, 0) - 1, -1)
        before = next((each for each in earlier if _carries_on(run[each], shot, sights)), None)
        if before is None:
            bursts.append([])
        burst_of[number] = bursts[-1] if before is None else burst_of[before]
        burst_of[number].append(shot)
    return bursts


def _carries_on(earlier: Shot, later: Shot, sights: Sights) -> bool:
    one, other, gap = earlier[0], later[0], _second(later) - _second(earlier)
    if one.burst and one.burst == other.burst:
        return True
    return (
        gap <= LONGEST_GAP
        and not sights.are_pages(one, other)
        and sights.continuity(one, other) >= LEAST_CONTINUITY[gap]
    )
