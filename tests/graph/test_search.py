import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from threadpoolctl import threadpool_limits
from toys import best_similarities, recall, topics, unit

from semgraph import SemanticKNNGraph
from semgraph.graph import _growth, _neighbors, _shortlists
from semgraph.graph._cells import cell_neighbors
from semgraph.graph._index import NeighborIndex, distinct
from semgraph.graph._neighbors import Neighbors, exact_neighbors, overlapping_neighbors, top_k
from semgraph.graph._subset import NodeSubset, in_shares

seeds = st.integers(0, 2**31)


@given(seeds, st.integers(1, 700), st.integers(1, 20), st.booleans())
def test_top_k_equals_a_sort(seed, width, k, has_ties):
    block = np.random.default_rng(seed).normal(size=(5, width))
    block = block.round() if has_ties else block
    indices, values = top_k(block, k)
    np.testing.assert_array_equal(values, -np.sort(-block)[:, :k])
    np.testing.assert_array_equal(np.take_along_axis(block, indices, 1), values)
    assert all(len(set(row)) == len(row) for row in indices)


@given(seeds, st.sampled_from([0.0, 0.002, 0.01, 0.3]), st.integers(1, 6))
def test_overlapping_neighbors_are_the_exact_ones_that_share_a_feature(seed, density, k):
    rng = np.random.default_rng(seed)
    X = unit(rng.random((600, 100)) * (rng.random((600, 100)) < density)).astype(np.float32)
    rows = rng.permutation(600)[:550]
    found = overlapping_neighbors(sparse.csr_array(X), rows, k)
    expected = best_similarities(X, k)[rows]
    np.testing.assert_allclose(found.similarities.clip(min=0), expected, atol=1e-6)
    np.testing.assert_array_equal(found.indices >= 0, expected > 0)
    own, others, similarities = found.pairs()
    assert (rows[own] != others).all()
    np.testing.assert_allclose(np.vecdot(X[rows[own]], X[others]), similarities, atol=1e-6)


def test_exact_search_across_blocks(monkeypatch):
    monkeypatch.setattr(_neighbors, "_BLOCK_ENTRIES", 512 * 100)
    X = unit(topics(700)[0]).astype(np.float32)
    found = exact_neighbors(X, X, 7, selves=np.arange(700))
    np.testing.assert_allclose(found.similarities, best_similarities(X, 7), atol=1e-6)
    np.testing.assert_allclose(
        (X[:, None] * X[found.indices]).sum(2), found.similarities, atol=1e-6
    )


@given(seeds, st.integers(1, 6))
def test_offers_keep_the_best_distinct_candidates(seed, k):
    rng = np.random.default_rng(seed)
    table, lists = rng.uniform(-1, 1, (4, 9)).astype(np.float32), Neighbors.empty(4, k)
    offered = set()
    for _ in range(3):
        rows, columns = rng.integers(0, 4, 8), rng.integers(0, 9, 8)
        lists.offer(rows, columns, table[rows, columns])
        offered |= set(zip(rows, columns, strict=True))
    for row in range(4):
        expected = sorted((c for r, c in offered if r == row), key=lambda c: -table[row, c])
        assert lists.indices[row].tolist() == [*expected, *[-1] * k][:k]


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: topics(4000, 40, 32)[0],
        lambda rng: rng.normal(size=(4000, 64)),
        lambda rng: rng.normal(size=(4000, 3)),
        lambda rng: rng.normal(size=(4000, 32)) + 5,
        lambda rng: rng.permutation(
            np.r_[rng.normal(size=(2000, 32)), rng.normal(1, 0.01, (2000, 32))]
        ),
    ],
    ids=["topics", "no structure", "narrow", "one cone", "near-copies"],
)
def test_cell_search_holds_its_recall(make):
    X = unit(make(np.random.default_rng(0))).astype(np.float32)
    indices, similarities = cell_neighbors(X, 10)
    np.testing.assert_allclose((X[:, None] * X[indices]).sum(2), similarities, atol=1e-5)
    assert all(len({row, *found}) == 11 for row, found in enumerate(indices.tolist()))
    assert (similarities >= best_similarities(X, 10)[:, -1:] - 1e-6).mean() >= 0.98


@pytest.fixture
def narrowed(monkeypatch):
    """Small inputs count as large and wide. The value lists the shortlists' lengths."""
    for name, value in {"_FEWEST_ROWS": 0, "_FEWEST_DIMENSIONS": 0, "_N_DIRECTIONS": 24}.items():
        monkeypatch.setattr(_shortlists, name, value)
    lengths = []

    def best_of(shortlists, *others):
        lengths.append(shortlists.shape[1])
        return _shortlists.best_of(shortlists, *others)

    monkeypatch.setattr("semgraph.graph._cells.best_of", best_of)
    return lengths


def fading(rng, rate, n_rows=4000):
    """Unit vectors whose 96 directions, none of them an axis, matter less and less."""
    turn = np.linalg.qr(rng.normal(size=(96, 96))).Q
    return unit(rng.normal(size=(n_rows, 96)) * rate ** np.arange(96) @ turn).astype(np.float32)


@pytest.mark.parametrize(("rate", "is_narrowed"), [(0.5, True), (0.92, True), (1, False)])
def test_wide_vectors_are_narrowed_only_where_recall_holds(narrowed, rate, is_narrowed):
    X = fading(np.random.default_rng(0), rate)
    indices, similarities = cell_neighbors(X, 10)
    assert bool(narrowed) == is_narrowed
    np.testing.assert_allclose((X[:, None] * X[indices]).sum(2), similarities, atol=1e-5)
    assert (np.diff(similarities) <= 0).all()
    assert all(len({row, *found}) == 11 for row, found in enumerate(indices.tolist()))
    assert (similarities >= best_similarities(X, 10)[:, -1:] - 1e-6).mean() >= 0.98


def test_shortlists_grow_with_what_narrowing_loses(narrowed):
    for rate in (0.8, 0.92):
        cell_neighbors(fading(np.random.default_rng(0), rate), 10)
    assert 10 <= narrowed[0] < narrowed[1]


def test_a_narrowed_graph_is_the_same_on_any_threads_and_in_any_order(narrowed):
    rng = np.random.default_rng(0)
    X, order = fading(rng, 0.9, 9000), rng.permutation(9000)
    X[0] = 0
    with threadpool_limits(1):
        single = SemanticKNNGraph().fit(X).graph_
    assert (single[order][:, order] != SemanticKNNGraph().fit(X[order]).graph_).nnz == 0
    assert len(narrowed) == 2


def test_an_exact_graph_is_the_same_on_any_number_of_threads():
    X, graphs = topics(700, width=384)[0], []
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            graphs.append(SemanticKNNGraph().fit(X).graph_.toarray())
    np.testing.assert_array_equal(*graphs)


def test_a_large_graph_is_the_same_on_any_number_of_threads():
    X, _ = topics(9000, 30)
    with threadpool_limits(1):
        single = SemanticKNNGraph().fit(X)
    np.testing.assert_array_equal(single.kneighbors()[1], SemanticKNNGraph().fit(X).kneighbors()[1])
    assert (single.fit_transform(X) != single.transform(X)).nnz == 0


@given(seeds, st.lists(st.integers(1, 25), min_size=2, max_size=6))
def test_a_grown_graph_equals_a_fitted_one(seed, sizes):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 5))[rng.integers(0, 60, sum(sizes))]  # with duplicates
    graph = SemanticKNNGraph(4)
    for block in np.split(X, np.cumsum(sizes)[:-1]):
        graph.partial_fit(block)
    expected = best_similarities(X, min(4, len(X) - 1))
    np.testing.assert_allclose(1 - graph.kneighbors()[0], expected, atol=1e-5)
    assert recall(graph, X) == 1


@pytest.mark.parametrize("hnsw_start", [100, 10**9])
def test_recall_survives_five_vectors_repeated_200_times(hnsw_start, monkeypatch):
    monkeypatch.setattr(_growth, "HNSW_START", hnsw_start)
    X, _ = topics(4000, 20, 24)
    X = np.random.default_rng(0).permutation(np.r_[X, np.repeat(X[:5], 200, axis=0)])
    graph = SemanticKNNGraph()
    for block in np.split(X, 20):
        graph.partial_fit(block)
    assert (graph._fitted.index.workspace.n_indexed > 3000) == (hnsw_start == 100)
    assert recall(graph, X) >= 0.99


def test_shallow_copies_grow_apart():
    X, _ = topics(120)
    first = SemanticKNNGraph(3).fit(X[:90]).partial_fit(X[90:100])
    second = copy.copy(first)
    first.partial_fit(X[100:110])
    second.partial_fit(X[110:])
    assert first.kneighbors(X[100:110], 1)[1].ravel().tolist() == list(range(100, 110))
    np.testing.assert_allclose(first.to_pyg().x, unit(X[:110]), atol=1e-6)
    np.testing.assert_allclose(second.to_pyg().x[100:], unit(X[110:]), atol=1e-6)


@pytest.mark.parametrize("n_distinct", [100, 90, 5])
def test_distinct_rows_may_take_over_the_memory_that_they_fill(n_distinct):
    X = np.resize(np.random.default_rng(0).normal(size=(n_distinct, 150)), (100, 150)).astype("f")
    expected, found = distinct(X), distinct(spare := X.copy(), overwrite=True)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert np.shares_memory(found[0], spare) == (n_distinct > 5)
    assert not np.shares_memory(expected[0], X)


def test_a_query_finds_its_own_node_also_after_growth():
    X = unit(topics(90)[0]).astype("f")
    index, _ = _growth.extend(NeighborIndex.build(X[:40], 5), X[30:70])
    assert index.nodes_of(X).tolist() == [*np.delete(index.node_of_row, range(40, 50)), *[-1] * 20]


@pytest.mark.parametrize("share", [1, 0.8, 0.3])
def test_the_graph_stands_in_for_a_search_where_it_lists_enough(share, monkeypatch):
    monkeypatch.setattr("semgraph.graph._subset.BUDGET", 50)
    rng = np.random.default_rng(0)
    X = unit(rng.normal(size=(420, 32))).astype("f")
    index, nodes = NeighborIndex.build(X[:400], 15), np.flatnonzero(rng.random(400) < share)
    subset = NodeSubset(index, nodes, np.zeros(400, int), X[:1])
    found = subset.around(X, 40)
    for row, query in enumerate(X):
        reached = set(nodes)
        if row < 400 and len(reached & set(listed := index.indices[index.node_of_row[row]])) >= 12:
            reached &= {index.node_of_row[row], *listed, *index.indices[listed[:5]].ravel()}
        expected = sorted(index.vectors[list(reached)] @ query, reverse=True)[:40]
        for lists in ([part[row] for part in found], np.squeeze(subset.around(query[None], 40))):
            indices, similarities = (part[: len(expected)] for part in lists)
            assert len(reached & set(indices)) == np.count_nonzero(lists[0] >= 0) == len(expected)
            np.testing.assert_allclose(similarities, expected, atol=1e-5)
            np.testing.assert_allclose(
                index.vectors[np.int64(indices)] @ query, expected, atol=1e-5
            )


@pytest.mark.parametrize("n_rows", [1, 64, 65, 1001])
def test_threads_share_the_rows_out(n_rows):
    assert in_shares(np.arange(n_rows).__getitem__, n_rows).tolist() == list(range(n_rows))
