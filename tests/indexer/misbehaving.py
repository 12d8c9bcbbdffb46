"""Work for a worker. It imports nothing slow, or a worker that has just started would seem to hang."""

import os
import threading


def misbehave(tasks):
    for task in tasks:
        if task == "crash":
            os._exit(1)
        if task == "hang":
            threading.Event().wait()
    return tasks
