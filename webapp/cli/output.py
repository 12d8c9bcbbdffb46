"""What commands print. Names and keywords come from files, so none of them may steer the terminal."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TextIO

import click

from annotate.errors import SightwordsError
from indexer.records import Problem

LISTED_PROBLEMS = 20
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control characters, those that reorder a line, and the stand-ins for bytes that are not UTF-8."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(_escape, text)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    is_stray_byte = 0xDC80 <= code <= 0xDCFF
    return f"\\x{code - 0xDC00:02x}" if is_stray_byte else match[0].encode("unicode_escape").decode()


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def emit(value: object, lines: Iterable[str]) -> None:
    """Prints a command's result, once: `value` under `--json`, else `lines`, as plain text."""
    if wants_json():
        click.echo(json.dumps(value, indent=2, allow_nan=False))
    else:
        for line in lines:
            _write(line, sys.stdout)


def emit_paths(paths: Iterable[str], print0: bool) -> None:
    """For other programs, so a pipe gets each name's own bytes."""
    if wants_json():
        emit(list(paths), [])
        return
    for path in paths:
        if print0:
            click.echo(os.fsencode(path) + b"\0", nl=False)
        elif sys.stdout.isatty():
            _write(path, sys.stdout)
        elif "\n" in path or "\r" in path:
            # Its reader would take it for two paths, and the second may name another file.
            raise SightwordsError(f"{path} holds a line break. Use --print0.")
        else:
            click.echo(os.fsencode(path))


def emit_change(token: int, message: str, **facts: object) -> None:
    emit({**facts, "undo": token}, [f"{message} To undo: sightwords tag undo {token}"])


def note(line: str) -> None:
    """A remark on stderr, which is no part of the result."""
    _write(line, sys.stderr)


def _write(line: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    click.echo(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Lines of aligned columns. The last is not padded, so it suits a path."""
    cells = [[printable(_cell(value)) for value in row] for row in (header, *rows) if row]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else str(value)


def _width(text: str) -> int:
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)


def problem_lines(what: str, problems: Sequence[Problem]) -> list[str]:
    if not problems:
        return []
    lines = [f"{len(problems):,} {what}:"]
    lines += [f"  {problem.path}: {problem.reason}" for problem in problems[:LISTED_PROBLEMS]]
    if len(problems) > LISTED_PROBLEMS:
        lines.append(f"  and {len(problems) - LISTED_PROBLEMS:,} more, which --json lists")
    return lines
