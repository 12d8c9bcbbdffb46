"""A search is many small products, and library threads that spin between them made it three times slower."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import faiss
from threadpoolctl import ThreadpoolController

_guard = threading.Lock()
_limit = ExitStack()
_searches = 0


@cache
def _blas() -> ThreadpoolController:
    """Finding the loaded libraries takes milliseconds."""
    return ThreadpoolController().select(user_api="blas")


def keep_thread_to_one_core() -> None:
    """OpenMP's limit, unlike BLAS's, is set for each thread."""
    faiss.omp_set_num_threads(1)


@contextmanager
def on_one_core() -> Iterator[None]:
    """BLAS has one limit for the whole process, so it is lifted as soon as the last search has ended."""
    global _searches
    threads = faiss.omp_get_max_threads()
    with _guard:
        if not _searches:
            _limit.enter_context(_blas().limit(limits=1))
        _searches += 1
    keep_thread_to_one_core()
    try:
        yield
    finally:
        with _guard:
            _searches -= 1
            if not _searches:
                _limit.close()
        faiss.omp_set_num_threads(threads)
