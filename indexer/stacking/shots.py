"""Which files hold one shot: a RAW file and its JPEG, an original and its edits.

A name or a second that two files share proposes them, and their pictures decide.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from indexer.records import StackRole
from indexer.stacking.sights import Sights
from indexer.stacking.stills import CORRECTED_CLOCKS, LAG, KnownStill, is_zone_apart

MOST_ALIKE = 100
"""No camera saves more files in a second. More than this under one date or name were given it afterwards."""
TRIES = 2
"""How many others a file is compared with, where no name tells which."""
NAMED_AGREEMENT, UNNAMED_AGREEMENT = 0.6, 0.75

Shot = list[KnownStill]
"""The original first. Where there is a RAW file, the original is the picture that the camera made from it."""


def shots_among(stills: Sequence[KnownStill], sights: Sights) -> list[Shot]:
    shot_of = {still.id: [still] for still in stills}
    tries: dict[int, int] = defaultdict(int)
    for original, later in _proposed(stills, sights):
        one, other = shot_of[original.id], shot_of[later.id]
        if one is other or any(_exclude_each_other(*pair) for pair in product(one, other)):
            continue
        if not (_are_twins(original, later) or _is_named_edit(original, later)):
            if tries[later.id] >= TRIES:
                continue
            tries[later.id] += 1
        if _are_versions(original, later, sights):
            one += other
            shot_of |= {still.id: one for still in other}
    return [sorted(shot, key=_originality) for photo_id, shot in shot_of.items() if shot[0].id == photo_id]


def role_of(still: KnownStill, shot: Shot, sights: Sights) -> StackRole:
    if still.said.raw:
        return "raw"
    if still.is_marked_as_edit:
        return "edit"
    if still is shot[0]:
        return "original"
    return "copy" if sights.is_copy(shot[0], still) else "edit"


def _originality(still: KnownStill) -> tuple[object, ...]:
    """Least for the file that is likeliest to be the camera's own picture."""
    is_called_original = any(name.stem.endswith("original") for name in still.names)
    added = min(len(name.stem) - len(name.shot) for name in still.names)
    return (
        still.is_marked_as_edit,
        still.said.raw,
        not still.camera,
        not is_called_original,
        not any(name.is_from_camera for name in still.names),
        added,
        -still.pixels,
        still.modified,
        still.paths,
    )


def _proposed(stills: Sequence[KnownStill], sights: Sights) -> Iterator[tuple[KnownStill, KnownStill]]:
    """Each pair has its likelier original first. Those of one name come before those of one second."""
    by_name, by_second = defaultdict(list), defaultdict(list)
    for still in sorted(stills, key=_originality):
        for key in still.keys:
            by_name[key].append(still)
        if still.moment is not None:
            by_second[still.moment].append(still)
    for alike in by_name.values():
        if len(alike) <= MOST_ALIKE:
            yield from combinations(alike, 2)
    for alike in by_second.values():
        if len(alike) <= MOST_ALIKE:
            pairs = (
                (one, other)
                for one, other in combinations(alike, 2)
                if not (one.keys & other.keys or _exclude_each_other(one, other))
            )
            yield from sorted(pairs, key=lambda p: (not _are_namesakes(*p), -sights.layout_likeness(*p)))


def _are_namesakes(one: KnownStill, other: KnownStill) -> bool:
    return any(first.shot == second.shot for first, second in product(one.names, other.names))


def _are_twins(one: KnownStill, other: KnownStill) -> bool:
    return any(a.stem == b.stem and a.extension != b.extension for a, b in product(one.names, other.names))


def _is_named_edit(original: KnownStill, later: KnownStill) -> bool:
    return later.is_marked_as_edit and _are_namesakes(original, later)


def _exclude_each_other(one: KnownStill, other: KnownStill) -> bool:
    """They are from two cameras, or are two frames that were saved side by side and in one way."""
    if one.camera and other.camera and one.camera != other.camera:
        return True
    return (
        sorted(one.size) == sorted(other.size)
        and one.is_marked_as_edit == other.is_marked_as_edit
        and not _are_namesakes(one, other)
        and any(
            (a.folder, a.extension) == (b.folder, b.extension) for a, b in product(one.names, other.names)
        )
    )


def _are_versions(original: KnownStill, later: KnownStill, sights: Sights) -> bool:
    is_edit, is_twin = _is_named_edit(original, later), _are_twins(original, later)
    is_raw_twin = is_twin and original.said.raw != later.said.raw
    is_one_cameras = bool(original.camera and later.camera)
    is_one_exposure = original.camera and original.moment is not None and original.moment == later.moment
    if not (is_raw_twin or ((is_edit or is_twin) and is_one_exposure)) and sights.are_pages(original, later):
        return (is_edit or is_twin) and sights.is_same_page(original, later)
    if original.moment is None or later.moment is None:
        if is_edit or is_raw_twin:
            return sights.is_same_view(original, later, NAMED_AGREEMENT)
    elif abs(original.moment - later.moment) > LAG:
        is_corrected = {original.said.taken_source, later.said.taken_source} & set(CORRECTED_CLOCKS)
        if not (is_edit or is_corrected or is_zone_apart(original.moment, later.moment)):
            return False
    elif is_raw_twin and is_one_cameras and original.keys & later.keys:
        return True  # even where the camera made a square, black and white JPEG
    elif is_edit or is_raw_twin or is_one_cameras:
        least = NAMED_AGREEMENT if _are_namesakes(original, later) else UNNAMED_AGREEMENT
        return sights.is_same_view(original, later, least)
    return sights.is_same_picture(original, later)
