"""The one reader of the CSV files that people write, whichever spreadsheet or editor saved them."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from annotate.errors import SightwordsError

DELIMITERS = ",;\t|"
MAX_BYTES = 256 * 2**20  # about two million rows of a path and its tags
HEADER_WITHIN = 50  # rows: a title, notes or Excel's "sep=;" may stand above the header
FORMULA = r"""['" ]*[=+\-@\t\r]"""
"""A spreadsheet runs a cell that starts so, unless an apostrophe stands before it."""
CELL_START = r"^|[;\t\r\n]"
"""In many countries a spreadsheet parts cells at semicolons, and then sees no quotation marks either."""
_GUARD = re.compile(f"({CELL_START})'(?={FORMULA})")
_SEMICOLON = re.compile(r"(?<!\\)(\\*);")


class Row(dict[str, str]):
    """A row's trimmed cells by lower-case column name, and the line of the file on which it starts."""

    line: int


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """The text of a file that a person saved."""
    try:
        if path.stat().st_size > max_bytes:
            raise SightwordsError(f"{path} is larger than the limit of {max_bytes // 2**20} MiB.")
        if not path.is_file():  # a named pipe would never end
            raise SightwordsError(f"{path} is not a regular file.")
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise SightwordsError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SightwordsError(f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from error


def split_list(cell: str) -> list[str]:
    """The items between semicolons. A backslash before a semicolon keeps it in its item, and two mean one."""
    items = [""]
    pieces = _SEMICOLON.split(cell)
    for text, backslashes in zip(pieces[::2], pieces[1::2], strict=False):
        pairs, is_kept = divmod(len(backslashes), 2)
        items[-1] += text + "\\" * pairs + ";" * is_kept
        if not is_kept:
            items.append("")
    items[-1] += pieces[-1]
    return items


def join_list(items: Sequence[str]) -> str:
    """The cell from which `split_list` gives these items."""
    escaped = [_SEMICOLON.sub(r"\1\1\\;", item) for item in items]
    closed = [item + "\\" * (len(item) - len(item.rstrip("\\"))) for item in escaped[:-1]]
    return ";".join(closed + escaped[-1:])


def read_table(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the header that names all `columns`, in any order. Other columns come along.

    Neither these nor the `optional` ones may stand twice, since one of the two would be lost.
    """
    text = read_text(path)
    for delimiter in DELIMITERS:
        lines = _lines(path, text, delimiter)
        for _, cells in islice(lines, HEADER_WITHIN):
            header = [cell.casefold() for cell in cells]
            if set(columns) <= set(header):
                break
        else:
            continue
        if repeated := [name for name in (*columns, *optional) if header.count(name) > 1]:
            raise SightwordsError(f'{path} has two columns named "{repeated[0]}". Remove one.')
        return [
            _row(path, line, header, cells, delimiter)
            for line, cells in lines
            if cells and [cell.casefold() for cell in cells] != header
        ]
    raise SightwordsError(f"{path} needs a header row with the columns {', '.join(columns)}.")


def _lines(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number and its cells, less the empty ones at its end."""
    # The csv module closes a quote that is still open at the end, swallowing every row after it.
    # One more line shows that: it comes back as a record of its own only if all quotes were closed.
    end = "\0end"
    reader = csv.reader(io.StringIO(f"{text}\n{end}", newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            if record == [end]:
                return
            if record and record[-1].endswith(end):
                raise csv.Error("a quotation mark is never closed")
            cells = [_cell(cell) for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SightwordsError(f"{path}, line {line}: {error}.") from error


def _cell(text: str) -> str:
    return _GUARD.sub(r"\1", unicodedata.normalize("NFC", text).strip().strip("\0\ufeff\u200b"))


def _row(path: Path, line: int, header: list[str], cells: list[str], delimiter: str) -> Row:
    last = len(header) - 1
    if len(cells) > len(header):
        # Lists are separated by semicolons, so in a file of semicolons the surplus belongs to the last cell.
        if delimiter != ";":
            raise SightwordsError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} columns. Separate the items "
                'of a list with ";", and put a cell that holds a comma in quotation marks.'
            )
        cells = [*cells[:last], ";".join(cells[last:])]
    row = Row(zip(header, cells + [""] * (len(header) - len(cells)), strict=True))
    row.line = line
    return row
