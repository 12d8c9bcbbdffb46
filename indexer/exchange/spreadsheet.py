"""Writes CSV that a spreadsheet opens as it is meant: in UTF-8, and with no text taken for a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from annotate.tables import CELL_START, FORMULA

_RISKS = re.compile(f"({CELL_START})(?={FORMULA})")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Excel reads a file without a byte-order mark in the computer's old code page.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def as_text(cell: str) -> str:
    """With the apostrophes that `annotate.tables` takes off again."""
    return _RISKS.sub(r"\1'", cell)
