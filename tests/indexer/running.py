"""Runs the real command in a process of its own, which a test may limit, interrupt or kill."""

import json
import subprocess

from benchmarks.support import SIGHTWORDS


def sightwords(library, *words, status=0, **options):
    """The command's JSON."""
    command = [*SIGHTWORDS, *words, "--json", "--library", library]
    run = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert (run.returncode, "Traceback" in run.stderr) == (status, False), run.stderr
    return json.loads(run.stdout)


def found(library, query):
    return {hit.photo.id for hit in library.search(query, limit=1000).hits}


def counts(report):
    """Those that are not zero, less `unchanged`."""
    return {name: n for name in ("added", "changed", "moved", "removed") if (n := getattr(report, name))}
