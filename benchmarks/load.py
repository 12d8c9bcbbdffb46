"""Holds 32 clients against `sightwords serve` on loopback while it reindexes, and counts the errors.

The clients search, page, open photos, upload examples and correct tags, and each answer is checked.
The server rebuilds its library over and over. The exit status is 1 if anything went wrong.
"""

import http.client
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from benchmarks.support import SIGHTWORDS, arguments, print_table
from indexer.library import Library
from indexer.records import IndexOptions

QUERIES = ("dog", "a church on a hill", "dog OR ball", "-fish", "tag:load", "gol*", "name:jpeg", "sky -grass")
BOUNDARY = "sightwords-load-benchmark"


class Client:
    def __init__(self, port, ids, uploads, seed):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.ids, self.uploads, self.random, self.tag = ids, uploads, random.Random(seed), f"load {seed}"

    def fetch(self, path, body=None, content_type="application/json"):
        headers = {"Content-Type": content_type} if body else {}
        self.connection.request("POST" if body else "GET", path, body, headers)
        answer = self.connection.getresponse()
        data = answer.read()
        if answer.status >= 300:
            raise ValueError(f"{answer.status} from {path}: {data[:200]!r}")
        return json.loads(data) if answer.getheader("Content-Type") == "application/json" else data

    def search(self):
        found = self.fetch("/api/search?" + urlencode({"q": self.random.choice(QUERIES), "facets": "true"}))
        return len(found["hits"]) == min(found["total"], 50)

    def browse(self):
        """No photo may go missing while the indexes are rebuilt."""
        found = self.fetch(f"/api/search?limit=20&offset={self.random.randrange(len(self.ids))}")
        return found["total"] == len(self.ids)

    def page(self):
        return b"</html>" in self.fetch(f"/photos/{self.random.choice(self.ids)}")

    def thumbnail(self):
        return self.fetch(f"/api/photos/{self.random.choice(self.ids)}/thumbnail").startswith(b"\xff\xd8")

    def upload(self):
        photo_id, data = self.random.choice(self.uploads)
        head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="image"; filename="x"\r\n\r\n'
        body = head.encode() + data + f"\r\n--{BOUNDARY}--\r\n".encode()
        found = self.fetch("/api/similar", body, f"multipart/form-data; boundary={BOUNDARY}")
        return photo_id in [hit["id"] for hit in found["hits"]]

    def correction(self):
        """It must show in the very next search."""
        photo_id = self.random.choice(self.ids)
        change = self.fetch("/api/corrections", json.dumps({"name": self.tag, "photos": [photo_id]}))
        found = self.fetch("/api/search?" + urlencode({"q": f'tag:"{self.tag}"', "limit": 1000}))
        self.fetch("/api/undo", json.dumps(change))
        return photo_id in [hit["id"] for hit in found["hits"]]

    def run(self, until):
        """(action, seconds, error or None) for each action."""
        shares = {self.search: 30, self.browse: 15, self.page: 10, self.thumbnail: 40}
        shares |= {self.upload: 2, self.correction: 3}
        done = []
        with closing(self.connection):
            while (start := time.monotonic()) < until:
                (action,) = self.random.choices(list(shares), list(shares.values()))
                try:
                    error = None if action() else "a wrong answer"
                except (OSError, ValueError, http.client.HTTPException) as failure:
                    error = repr(failure)
                    self.connection.close()
                done.append((action.__name__, time.monotonic() - start, error))
        return done


def keep_reindexing(operator, until):
    """The share of looks at which a job was running."""
    looks = []
    while time.monotonic() < until:
        looks.append(operator.fetch("/api/jobs?limit=1")["busy"])
        # One stays queued behind the running one.
        operator.fetch("/api/jobs", json.dumps({"kind": "rebuild"}))
        time.sleep(1)
    return np.mean(looks)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--folder", default="imagenette/test", help="the photos, below --data")
    parser.add_argument("--features", default="full")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=120)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as home, closing(Library(home)) as library:
        library.index([options.data / options.folder], IndexOptions(features=options.features))
        ids = library.photos.ids()
        chosen = random.Random(0).sample(ids, min(len(ids), 50))
        uploads = [(each, library.pictures.original(each).read_bytes()) for each in chosen]
        log = Path(home, "server.log")
        with log.open("w") as stream:
            command = [*SIGHTWORDS, "serve", "--library", home, "--port", "0"]
            server = subprocess.Popen(command, stderr=stream)
        try:
            while not (address := re.search(r"127\.0\.0\.1:(\d+)/", log.read_text())):
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            operator, *clients = (
                Client(int(address[1]), ids, uploads, n) for n in range(options.clients + 1)
            )
            operator.fetch("/api/jobs", json.dumps({"kind": "rebuild"}))
            until = time.monotonic() + options.seconds
            with ThreadPoolExecutor(len(clients)) as pool:
                runs = pool.map(lambda client: client.run(until), clients)
                busy = keep_reindexing(operator, until)
                done = [entry for run in runs for entry in run]
            jobs = [job for job in library.jobs.history(1000) if job.kind == "rebuild"]
        finally:
            server.terminate()
            server.wait()
        errors = [f"{action}: {error}" for action, _, error in done if error]
        errors += [f"job: {job.error}" for job in jobs if job.state == "failed"]
        if server.returncode or "Traceback" in log.read_text():
            errors.append(log.read_text())

    seconds = defaultdict(list)
    for action, taken, _ in done:
        seconds[action].append(taken)
    rows = [
        (action, len(times), *np.percentile(times, [50, 99]).tolist())
        for action, times in sorted(seconds.items())
    ]
    print_table(("action", "count", "median s", "99th percentile s"), rows)
    finished = sum(job.state == "done" for job in jobs)
    print(f"{len(ids)} photos, {len(clients)} clients, {options.seconds:g} s, {len(done)} actions.")
    print(f"A job ran at {busy:.0%} of the looks; {finished} rebuilds finished. Errors: {len(errors)}.")
    print(*sorted(set(errors))[:20], sep="\n")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
