"""A program that downloads files into the Hugging Face cache, and stops as soon as its input is closed.

Its arguments are a repository, a revision and the files' names. Each line that it prints is a JSON object
with `progress`, or at the end `folder` or `failure`. It imports nothing of Sightwords, to run as a file.
"""

import io
import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download
from tqdm import tqdm

_furthest: dict[int, int] = {}


def _say(**news: Any) -> None:
    sys.stdout.write(json.dumps(news) + "\n")
    sys.stdout.flush()


class _Relay(tqdm):  # type: ignore[misc]
    """Xet gives a file two bars, of bytes received and of bytes written. The one ahead is reported."""

    def __init__(self, **options: Any) -> None:
        self.size = options.get("total") or 0
        super().__init__(total=self.size, initial=options.get("initial", 0), file=io.StringIO())

    def update(self, n: float | None = 1) -> None:
        self.n += n or 0
        done = _furthest[self.size] = max(_furthest.get(self.size, 0), min(int(self.n), self.size))
        _say(progress=[done, self.size])


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _reason(error: Exception) -> str:
    causes = list(_causes(error))
    for cause in causes:
        if status := getattr(getattr(cause, "response", None), "status_code", None):
            verb = "is out of order" if status >= 500 else "is busy" if status == 429 else "refused"
            return f"Hugging Face, or a proxy on the way, {verb} (status {status})"
    if said := next((each.strerror for each in causes if isinstance(each, OSError) and each.strerror), None):
        return f"the system says “{said}”"
    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE forbids it"
    return "the connection to Hugging Face broke off, or went silent"


def _download(repository: str, revision: str, *names: str) -> None:
    try:
        paths = [hf_hub_download(repository, name, revision=revision, tqdm_class=_Relay) for name in names]
    except Exception as error:  # the client raises those of its HTTP library, of Xet and its own
        _say(failure=_reason(error))
    else:
        _say(folder=str(Path(paths[0]).parent))


def _main(repository: str, *rest: str) -> None:
    blobs = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "blobs")
    of_others = set(blobs.glob("*.incomplete"))
    threading.Thread(target=_download, args=(repository, *rest), daemon=True).start()
    with suppress(KeyboardInterrupt):
        while os.read(0, 1):
            pass
    for unfinished in set(blobs.glob("*.incomplete")) - of_others:  # the client never resumes one
        with suppress(OSError):
            unfinished.unlink()
    os._exit(0)  # an orderly exit would wait for Xet's threads


if __name__ == "__main__":
    _main(*sys.argv[1:])
