"""The command line."""

import atexit
import gc

# Imports, scans and pages make objects by the thousand. At the usual 700, much of their time is collecting.
gc.set_threshold(10_000)
atexit.register(gc.freeze)  # or Python would spend a fifth of a search on a last collection

from webapp.cli.root import main  # noqa: E402

__all__ = ["main"]
