"""Work for a worker. It imports nothing slow, or a worker that has just started would seem to hang."""

import os
import threading
import time

HOARD = []


def misbehave(tasks):
    for task in tasks:
        if task == "crash":
            os._exit(1)
        if task == "hang":
            threading.Event().wait()
    return tasks


def grow(tasks):
    """The pool weighs a worker after its first task, and again when a second has passed."""
    HOARD.append(b"x" * 350 * 2**20)
    time.sleep(1.1)
    return tasks


def process_id(tasks):
    return os.getpid()
