"""Puts what was read in the order in which a person would read it, however the page is turned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.text.quads import direction, length
from annotate.text.recognition import ReadLine

WORD_GAP = 1.0
"""In heights of a line. Pieces of a row that are nearer than this are one line."""
LINE_GAP = 1.0
"""Likewise, a line that is no further below another is in its paragraph."""
LONGEST_VALUE = 16
"""Characters. So short a piece with a digit in it belongs to its row at any distance, as a price does."""


@dataclass(eq=False)
class TextRow:
    """Pieces that stand side by side. Its bounds are measured along and across the page's lines."""

    pieces: list[ReadLine]
    left: float
    top: float
    right: float
    bottom: float

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)

    @property
    def corners(self) -> Array:
        return np.concatenate([piece.quad for piece in self.pieces])


def in_reading_order(readings: Sequence[ReadLine]) -> list[TextRow]:
    if not readings:
        return []
    along = sum(direction(each.quad) * length(each.quad) for each in readings)
    # Again, without the lines that run another way, or they would tilt the page.
    nearest = max((direction(each.quad) for each in readings), key=lambda unit: float(unit @ along))
    along = sum(each.quad[1] - each.quad[0] for each in readings if direction(each.quad) @ nearest > 0.9)
    x, y = np.asarray(along) / np.hypot(*np.asarray(along))
    pieces = []
    for each in readings:
        on_page = each.quad @ np.array([(x, -y), (y, x)])
        pieces.append(TextRow([each], *on_page.min(axis=0).tolist(), *on_page.max(axis=0).tolist()))
    return _by_paragraph(_joined(pieces))


def _joined(pieces: list[TextRow]) -> list[TextRow]:
    rows: list[TextRow] = []
    for piece in sorted(pieces, key=lambda piece: piece.left):
        beside = [row for row in rows if _is_beside(row, piece)]
        row = max(beside, key=lambda row: row.right, default=None)
        is_value = len(piece.text) <= LONGEST_VALUE and any(map(str.isdigit, piece.text))
        if row and (is_value or piece.left - row.right < WORD_GAP * (piece.bottom - piece.top)):
            row.pieces += piece.pieces
            row.top, row.right, row.bottom = piece.top, piece.right, piece.bottom  # paper curls
        else:
            rows.append(piece)
    return rows


def _is_beside(row: TextRow, piece: TextRow) -> bool:
    shared = min(row.bottom, piece.bottom) - max(row.top, piece.top)
    taller = max(row.bottom - row.top, piece.bottom - piece.top)
    return shared > taller / 2 and piece.left > row.right - taller


def _by_paragraph(rows: list[TextRow]) -> list[TextRow]:
    """From the top, but down a column of prose before across to the next."""
    remaining, ordered = sorted(rows, key=lambda row: row.top + row.bottom), list[TextRow]()
    while remaining:
        row = remaining[0]
        if ordered and len(ordered[-1].pieces) == 1:
            row = next((each for each in remaining if _is_below(ordered[-1], each)), row)
        row = min((each for each in remaining if each is row or _is_beside(each, row)), key=lambda r: r.left)
        remaining.remove(row)
        ordered.append(row)
    return ordered


def _is_below(row: TextRow, other: TextRow) -> bool:
    overlaps = min(row.right, other.right) > max(row.left, other.left)
    return overlaps and row.top < other.top < row.bottom + LINE_GAP * (row.bottom - row.top)
