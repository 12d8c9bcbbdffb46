"""Products with coded vectors, straight from a mapped file, by faiss's scanners."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import numpy as np

from annotate.arrays import Array

_scanners = threading.local()


def dot_products(codes: Array, query: Array) -> Array:
    """Of contiguous (n, d) codes with a float32 (d,) query of whole numbers."""
    # faiss never frees a scanner, so each thread keeps one for each length of vector.
    scanners: dict[int, Any] = vars(_scanners).setdefault("by_length", {})
    if len(query) not in scanners:
        quantiser: Any = faiss.ScalarQuantizer(len(query), faiss.ScalarQuantizer.QT_8bit_direct_signed)
        scanner = quantiser.select_InvertedListScanner(faiss.METRIC_INNER_PRODUCT, None, False, None)
        scanners[len(query)] = scanner, quantiser
    scanner = scanners[len(query)][0]
    scanner.set_query(faiss.swig_ptr(query))
    return _scan(scanner, codes)


def table_sums(table: Array) -> Callable[[Array], Array]:
    """For contiguous (n, m) byte codes, the sums of their entries in an (m, 256) table.

    To faiss, the table is a product quantiser whose parts have one dimension, and the query is all ones.
    The function is good until this thread asks for another.
    """
    scanners: dict[int, Any] = vars(_scanners).setdefault("by_parts", {})
    if (parts := len(table)) not in scanners:
        index: Any = faiss.IndexIVFPQ(
            faiss.IndexFlatIP(parts), parts, 1, parts, 8, faiss.METRIC_INNER_PRODUCT
        )
        index.by_residual = False
        scanners[parts] = faiss.IndexIVF.get_InvertedListScanner(index), index, np.ones(parts, np.float32)
    scanner, index, ones = scanners[parts]
    faiss.copy_array_to_vector(table.astype(np.float32).ravel(), index.pq.centroids)
    scanner.set_query(faiss.swig_ptr(ones))
    scanner.set_list(0, 0.0)
    return partial(_scan, scanner)


def _scan(scanner: Any, codes: Array) -> Array:
    # A search for all above minus infinity, as faiss 1.16's plainer call has no wheel before macOS 15.
    result = faiss.RangeSearchResult(1)
    found = faiss.RangeSearchPartialResult(result)  # type: ignore[attr-defined]
    unused_ids, products = np.empty(len(codes), np.int64), np.empty(len(codes), np.float32)
    scanner.scan_codes_range(
        len(codes), faiss.swig_ptr(codes), faiss.swig_ptr(unused_ids), -np.inf, found.new_result(0)
    )
    found.copy_range(0, len(codes), faiss.swig_ptr(unused_ids), faiss.swig_ptr(products))
    return products
