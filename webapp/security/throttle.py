"""The rate limit on signing in."""

import math
import threading
import time
from collections.abc import Callable

from werkzeug.exceptions import TooManyRequests

WINDOW_SECONDS = 300
FAILURES_PER_CLIENT = 5
FAILURES_IN_ALL = 100
"""Bounds guessing from many addresses, and this table's size. Open sessions and tokens are not held up."""


class Throttle:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._attempts: list[tuple[float, str]] = []

    def begin(self, client: str) -> tuple[float, str]:
        """Counts an attempt as failed before it is checked, so that parallel guesses gain nothing."""
        with self._lock:
            now = self._clock()
            self._attempts = [attempt for attempt in self._attempts if now - attempt[0] < WINDOW_SECONDS]
            own = [attempt for attempt in self._attempts if attempt[1] == client]
            for attempts, allowed in (own, FAILURES_PER_CLIENT), (self._attempts, FAILURES_IN_ALL):
                if len(attempts) >= allowed:
                    wait = math.ceil(attempts[0][0] + WINDOW_SECONDS - now)
                    message = f"Too many wrong passwords. Try again in {wait} seconds."
                    raise TooManyRequests(message, retry_after=wait)
            self._attempts.append((now, client))
            return now, client

    def succeed(self, attempt: tuple[float, str]) -> None:
        """Forgives this attempt alone: a viewer cannot sign in to win more guesses at the other password."""
        with self._lock:
            if attempt in self._attempts:
                self._attempts.remove(attempt)
