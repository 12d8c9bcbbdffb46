"""EXIF's eight codes for the turn, or mirroring, that makes a stored picture upright."""

Corners = tuple[float, float, float, float]
"""A box's left, top, right and bottom."""

SIDEWAYS = (5, 6, 7, 8)
"""The orientations that swap width and height."""
STEPS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
"""Whether to swap the axes, then to mirror left and right, then to mirror top and bottom."""
_LOPSIDED_BOX = (0.0, 0.125, 0.25, 0.5)  # no two orientations put it in the same place


def known_orientation(value: object) -> int | None:
    return value if isinstance(value, int) and value in STEPS else None


def upright_box(box: Corners, orientation: int) -> Corners:
    """From fractions of the stored picture to fractions of the upright one."""
    swap, mirror_across, mirror_down = STEPS[orientation]
    left, top, right, bottom = (box[1], box[0], box[3], box[2]) if swap else box
    if mirror_across:
        left, right = 1 - right, 1 - left
    if mirror_down:
        top, bottom = 1 - bottom, 1 - top
    return left, top, right, bottom


def then(first: int, second: int) -> int:
    """The one orientation that does both."""
    moved = upright_box(upright_box(_LOPSIDED_BOX, first), second)
    return next(code for code in STEPS if upright_box(_LOPSIDED_BOX, code) == moved)


def remaining(done: int, wanted: int) -> int:
    """What is left to do to a picture that has been turned one way and should have been turned another."""
    return next(code for code in STEPS if then(done, code) == wanted)
