"""Keeps NumPy's products to one core. Their idle threads spin, and take time from whatever else runs."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_guard = threading.Lock()
_limit = ExitStack()
_holders = 0


@cache
def _blas() -> Any:
    """Finding the loaded libraries takes milliseconds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def blas_on_one_core() -> Iterator[None]:
    """BLAS has one limit for the whole process, so it is lifted when the last who wants it has ended."""
    global _holders
    with _guard:
        if not _holders:
            _limit.enter_context(_blas().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _guard:
            _holders -= 1
            if not _holders:
                _limit.close()
