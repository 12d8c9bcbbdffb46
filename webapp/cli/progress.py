"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from time import monotonic

from annotate.siglip.store import DOWNLOADING
from webapp.cli.output import note, printable

LOG_SECONDS = 10


@dataclass
class _Stage:
    name: str
    first: int
    """The count when the stage was first seen, since a download or a job may resume midway."""
    began: float
    logged: float = float("-inf")

    def figures(self, done: int, total: int) -> str:
        if not total:
            return f"{done:,}" if done else ""
        seconds = monotonic() - self.began
        if done <= self.first or seconds <= 0:
            return f"{done:,}/{total:,}"
        rate = (done - self.first) / seconds
        left = timedelta(seconds=round(max(total - done, 0) / rate))
        return f"{done:,}/{total:,}, {rate:,.1f}/s, {left} left"


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `report(stage, done, total)`; a total of 0 is unknown."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[figures]}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    stage: _Stage | None = None

    def report(name: str, done: int, total: int) -> None:
        nonlocal stage
        if name == DOWNLOADING:
            name, done, total = f"{name}, MB", done // 10**6, total // 10**6
        now = monotonic()
        if stage is None or stage.name != name:
            stage = _Stage(name, done, now)
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(printable(name), total=None, figures="")
        figures = stage.figures(done, total)
        bar.update(bar.task_ids[0], completed=done, total=total or None, figures=figures)
        if bar.disable and (now - stage.logged >= LOG_SECONDS or 0 < total == done):
            stage.logged = now
            note(f"{name} {figures}".rstrip())

    with bar:
        yield report
