"""Communities of similar regions, by seed and expansion (Papadopoulos, Kompatsiaris and Vakali, 2010).

A clustering is a list of arrays of row numbers. A row may be in no cluster, in one, or in several.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from annotate.arrays import Array

NEIGHBOURS = 10
EPSILONS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4)
"""The structural similarities above which two neighbours count as close, tried in this order."""
LEAST_MU = 4
"""The fewest close neighbours that make a row the core of a seed set."""
ASSIGNED_SHARE = 0.9
HUB_PERCENTILE = 90
ROWS_AT_ONCE = 1024
ROWS_PER_CLUSTER = 12
MOST_KMEANS_CLUSTERS = 24


def communities(vectors: Array) -> list[Array]:
    graph = neighbour_graph(vectors, min(NEIGHBOURS, max(LEAST_MU, len(vectors) // 4)))
    return [expand(graph, seed) for seed in seed_sets(graph)]


def kmeans_clusters(vectors: Array) -> list[Array]:
    """The plain alternative: every row in exactly one cluster."""
    from annotate.kmeans import Vocabulary, learn_centroids  # loads faiss

    count = min(MOST_KMEANS_CLUSTERS, max(4, len(vectors) // ROWS_PER_CLUSTER))
    nearest = Vocabulary(learn_centroids(vectors, count)).nearest(vectors)
    return [np.flatnonzero(nearest == cluster) for cluster in np.unique(nearest)]


def neighbour_graph(vectors: Array, neighbours: int) -> sparse.csr_array:
    """The symmetric 0/1 matrix that joins each row to its nearest others."""
    count, neighbours = len(vectors), min(neighbours, len(vectors) - 1)
    if neighbours < 1:
        return sparse.csr_array((count, count), dtype=np.int32)
    half_norms = 0.5 * np.square(vectors).sum(axis=1)
    nearest = []
    for start in range(0, count, ROWS_AT_ONCE):
        distances = half_norms - vectors[start : start + ROWS_AT_ONCE] @ vectors.T
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest.append(np.argpartition(distances, neighbours - 1)[:, :neighbours].ravel())
    edges = np.repeat(np.arange(count), neighbours), np.concatenate(nearest)
    graph = sparse.csr_array((np.ones(count * neighbours, np.int32), edges), shape=(count, count))
    return graph.maximum(graph.T).tocsr()


def structural_similarity(graph: sparse.csr_array) -> tuple[Array, Array, Array]:
    """Each edge's two ends, in both orders, and the cosine of their closed neighbourhoods."""
    closed = graph + sparse.eye_array(graph.shape[0], dtype=graph.dtype)
    shared = (closed @ closed).multiply(graph).tocoo()
    sizes = closed.sum(axis=1)
    return shared.row, shared.col, shared.data / np.sqrt(sizes[shared.row] * sizes[shared.col])


def seed_sets(graph: sparse.csr_array) -> list[Array]:
    """Disjoint dense sets, the densest first, from a sweep of (mu, epsilon)-cores."""
    count = graph.shape[0]
    sources, targets, similarity = structural_similarity(graph)
    free = np.ones(count, bool)
    seeds: list[Array] = []
    for epsilon in EPSILONS:
        while free.sum() > (1 - ASSIGNED_SHARE) * count:
            close = (similarity > epsilon) & free[sources] & free[targets]
            support = np.bincount(sources[close], minlength=count)
            # Values of mu that no node reaches would find nothing, so the sweep steps over them.
            if (mu := support.max()) < LEAST_MU:
                break
            for seed in _grow(support == mu, sources[close], targets[close]):
                free[seed] = False
                seeds.append(seed)
    return seeds


def _grow(cores: Array, sources: Array, targets: Array) -> list[Array]:
    """Joined cores form a set. Any other close neighbour goes to the first set that reaches it."""
    count = len(cores)
    spreading = cores[sources] & cores[targets]
    joins = sparse.csr_array(
        (np.ones(spreading.sum()), (sources[spreading], targets[spreading])), shape=(count, count)
    )
    owners = np.where(cores, connected_components(joins, directed=False)[1], count)
    reaching = cores[sources] & ~cores[targets]
    np.minimum.at(owners, targets[reaching], owners[sources[reaching]])
    return [np.flatnonzero(owners == owner) for owner in np.unique(owners[cores])]


def expand(graph: sparse.csr_array, seed: Array) -> Array:
    """Adds neighbours while they raise the ratio of inner to leaving edges. Hubs are never added."""
    degrees = np.diff(graph.indptr)
    member = np.zeros(len(degrees), bool)
    member[seed] = True
    allowed = (degrees <= np.percentile(degrees, HUB_PERCENTILE)) & ~member
    links = graph @ member.astype(np.int32)
    inside, leaving = int(links[member].sum()) // 2, int(links[~member].sum())
    while leaving and len(candidates := np.flatnonzero(allowed & (links > 0))):
        insides = inside + links[candidates]
        leavings = leaving + degrees[candidates] - 2 * links[candidates]
        best = int(np.argmin(leavings / insides))
        if insides[best] * leaving <= inside * leavings[best]:
            break
        node, inside, leaving = candidates[best], int(insides[best]), int(leavings[best])
        member[node], allowed[node] = True, False
        links[graph.indices[graph.indptr[node] : graph.indptr[node + 1]]] += 1
    return np.flatnonzero(member)
