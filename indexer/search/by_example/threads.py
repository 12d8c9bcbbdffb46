"""A search is many small products, and library threads that spin between them made it three times slower."""

from collections.abc import Iterator
from contextlib import contextmanager

import faiss

from indexer.one_core import blas_on_one_core


def keep_thread_to_one_core() -> None:
    """OpenMP's limit, unlike BLAS's, is set for each thread."""
    faiss.omp_set_num_threads(1)


@contextmanager
def on_one_core() -> Iterator[None]:
    threads = faiss.omp_get_max_threads()
    with blas_on_one_core():
        keep_thread_to_one_core()
        try:
            yield
        finally:
            faiss.omp_set_num_threads(threads)
