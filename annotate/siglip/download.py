"""Downloads a model in a process of its own, since nothing else interrupts a download that has stalled."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from annotate.errors import SightwordsError
from annotate.siglip.models import ImageTextModel

REPORT_SECONDS = 0.25


class DownloadError(SightwordsError):
    pass


def download(model: ImageTextModel, progress: Callable[[int, int], None]) -> Path:
    """Into the Hugging Face cache, which needs no network for a pinned revision that it holds.

    `progress` is called while nothing arrives, too, and cancels the download by raising.
    """
    program = [sys.executable, "-P", str(Path(__file__).with_name("fetch.py"))]
    lines: SimpleQueue[dict[str, Any]] = SimpleQueue()
    with subprocess.Popen(
        [*program, model.repository, model.revision, *model.sha256],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        assert process.stdin and process.stdout
        reader = threading.Thread(target=_read, args=(process.stdout, lines), daemon=True)
        reader.start()
        news: dict[str, Any] = {"progress": (0, 0)}
        try:
            while "progress" in news:
                progress(*news["progress"])
                with suppress(Empty):
                    news = lines.get(timeout=REPORT_SECONDS)
        finally:
            process.stdin.close()
            reader.join()
    if "failure" in news:
        raise DownloadError(f"The model {model.title} could not be downloaded: {news['failure']}.")
    return Path(news["folder"])


def _read(output: Iterable[bytes], lines: SimpleQueue[dict[str, Any]]) -> None:
    for line in output:
        with suppress(ValueError):  # the client may print notices of its own
            lines.put(json.loads(line))
    lines.put({"failure": "the program that fetches it was stopped"})
