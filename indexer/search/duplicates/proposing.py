"""Which photos may be copies of each other: hashes propose pairs, and miniatures sift them."""

from collections import defaultdict

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from annotate.arrays import Array
from annotate.matching.copies import miniature_distances, near_pairs
from annotate.matching.miniature import MINIATURE_BYTES
from indexer.catalog.identities import Identities

PAIRS_AT_ONCE = 4096

LookAlikes = dict[int, Array]
"""The miniatures, by photo id, of photos that are linked by pairs of close miniatures."""


def look_alikes(identities: Identities, ids: Array, hashes: Array) -> list[LookAlikes]:
    places, pairs = np.unique(near_pairs(hashes), return_inverse=True)
    if not len(places):
        return []
    paired = ids[places].tolist()
    stored = identities.miniatures(paired)
    data = b"".join(stored[each].data if each in stored else bytes(MINIATURE_BYTES) for each in paired)
    miniatures = np.frombuffer(data, np.uint8).reshape(-1, MINIATURE_BYTES)
    parts = np.array_split(pairs, 1 + len(pairs) // PAIRS_AT_ONCE)
    alike = np.concatenate([part[miniature_distances(*miniatures[part.T]) <= 1] for part in parts])
    graph = coo_array((np.ones(len(alike), bool), tuple(alike.T)), shape=(len(paired), len(paired)))
    labels = connected_components(graph, directed=False)[1]
    linked: dict[int, LookAlikes] = defaultdict(dict)
    for row in np.unique(alike):
        linked[labels[row]][paired[row]] = miniatures[row]
    return list(linked.values())
