"""Whole-number dot products straight from a mapped file, by faiss's scanner."""

import threading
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
    # A search for all above minus infinity, as faiss 1.16's plainer call has no wheel before macOS 15.
    result = faiss.RangeSearchResult(1)
    found = faiss.RangeSearchPartialResult(result)  # type: ignore[attr-defined]
    unused_ids, products = np.empty(len(codes), np.int64), np.empty(len(codes), np.float32)
    scanner.scan_codes_range(
        len(codes), faiss.swig_ptr(codes), faiss.swig_ptr(unused_ids), -np.inf, found.new_result(0)
    )
    found.copy_range(0, len(codes), faiss.swig_ptr(unused_ids), faiss.swig_ptr(products))
    return products
