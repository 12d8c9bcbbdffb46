import math
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from annotate.regions.communities import (
    communities,
    expand,
    kmeans_clusters,
    neighbour_graph,
    seed_sets,
    structural_similarity,
)


def graph_of(count, edges):
    matrix = np.zeros((count, count), np.int32)
    for first, second in edges:
        matrix[first, second] = matrix[second, first] = 1
    return sparse.csr_array(matrix)


def clique(nodes):
    return list(combinations(nodes, 2))


def blobs(count=3, size=40):
    random = np.random.default_rng(0)
    return (10 * np.eye(8)[:count].repeat(size, axis=0) + random.normal(size=(count * size, 8))).astype("f4")


def test_the_graph_joins_each_row_to_its_nearest(monkeypatch):
    monkeypatch.setattr("annotate.regions.communities.ROWS_AT_ONCE", 50)
    vectors = blobs()
    nearest = np.linalg.norm(vectors[:, None] - vectors, axis=2).argsort(axis=1)[:, 1:5]
    expected = graph_of(
        len(vectors), [(row, other) for row, others in enumerate(nearest) for other in others]
    )
    assert (neighbour_graph(vectors, 4) != expected).nnz == 0


def test_structural_similarity_equals_its_definition():
    graph = neighbour_graph(blobs(), 5)
    closed = [{node, *np.flatnonzero(row)} for node, row in enumerate(graph.toarray())]
    sources, targets, similarity = structural_similarity(graph)
    assert len(sources) == graph.nnz
    pairs = [(closed[u], closed[v]) for u, v in zip(sources, targets, strict=True)]
    assert similarity == pytest.approx([len(a & b) / math.sqrt(len(a) * len(b)) for a, b in pairs])


def test_cliques_are_seeds_and_a_chain_is_noise():
    graph = graph_of(18, clique(range(6)) + clique(range(6, 14)) + [(14, 15), (15, 16), (16, 17)])
    assert [seed.tolist() for seed in seed_sets(graph)] == [list(range(6, 14)), list(range(6))]


def test_a_node_between_two_communities_joins_both():
    graph = graph_of(13, clique(range(6)) + clique(range(6, 12)) + [(12, 0), (12, 1), (12, 6), (12, 7)])
    assert expand(graph, np.arange(6)).tolist() == [*range(6), 12]
    assert expand(graph, np.arange(6, 12)).tolist() == [*range(6, 13)]


def test_expansion_leaves_out_a_node_that_lowers_modularity():
    graph = graph_of(12, [*clique(range(6)), *clique(range(6, 12)), (0, 6)])
    assert expand(graph, np.arange(6)).tolist() == list(range(6))


def test_expansion_never_adds_a_hub():
    ring = [(node, 7 + (node - 6) % 20) for node in range(7, 27)]
    graph = graph_of(27, clique(range(7)) + ring + [(6, 7)])
    assert 6 not in expand(graph, np.arange(6))
    assert 5 in expand(graph, np.arange(5))


@pytest.mark.parametrize("cluster", [communities, kmeans_clusters])
def test_no_cluster_mixes_two_blobs(cluster):
    found = cluster(blobs())
    assert all(len(set(rows // 40)) == 1 for rows in found)
    assert len(np.unique(np.concatenate(found))) >= 100


@pytest.mark.parametrize("count", [0, 1, 2, 4])
def test_a_graph_too_small_for_a_core_has_no_community(count):
    assert communities(blobs()[:count]) == []


def test_graphs_without_edges_and_equal_rows_terminate():
    assert seed_sets(graph_of(50, [])) == []
    assert all(0 < len(rows) <= 39 for rows in communities(np.ones((39, 4), np.float32)))
