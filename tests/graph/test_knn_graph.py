import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from toys import best_similarities, topics, unit

from semgraph import SemanticKNNGraph


def papers_graph(X, k):
    S = unit(X) @ unit(X).T
    np.fill_diagonal(S, -np.inf)
    linked = np.zeros(S.shape, bool)
    np.put_along_axis(linked, np.argsort(-S)[:, :k], True, axis=1)
    return np.where(linked | linked.T, S, 0)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("mode", ["similarity", "distance"])
def test_graph_is_the_papers(container, mode):
    X, _ = topics(80)
    graph = SemanticKNNGraph(6, mode=mode).fit(container(X)).graph_
    assert graph.format == "csr"
    assert (graph != graph.T).nnz == 0
    np.testing.assert_allclose(graph.toarray(), papers_graph(X, 6), atol=1e-6)


def test_distance_mode_equals_scikit_learns_transformer():
    (X, y), (new, _) = topics(100, noise=0.5), topics(30, noise=0.5, seed=1)
    ours = SemanticKNNGraph(5, mode="distance").fit(X).transform(new)
    theirs = KNeighborsTransformer(n_neighbors=5, metric="cosine").fit(X).transform(new)
    np.testing.assert_array_equal(ours.indices, theirs.indices)
    np.testing.assert_allclose(ours.data, theirs.data, atol=1e-6)

    chain = make_pipeline(
        SemanticKNNGraph(5, mode="distance"), KNeighborsClassifier(metric="precomputed")
    )
    direct = KNeighborsClassifier(metric="cosine").fit(X, y)
    np.testing.assert_array_equal(chain.fit(X, y).predict(new), direct.predict(new))


@pytest.mark.parametrize("mode", ["similarity", "distance", "connectivity"])
def test_fit_transform_equals_fit_then_transform(mode):
    X = topics(50)[0][np.r_[0:50, [0] * 10]]
    graph = SemanticKNNGraph(4, mode=mode)
    once, twice = graph.fit_transform(X), graph.transform(X)
    np.testing.assert_array_equal(once.indices, twice.indices)
    np.testing.assert_array_equal(once.data, twice.data)
    assert set(np.diff(once.indptr)) == {5}
    assert once.data[0] == (0 if mode == "distance" else 1)


@pytest.mark.parametrize("k", [1, 3, 12, 500])
def test_kneighbors_with_duplicates(k):
    X = topics(30)[0][np.r_[0:30, [0] * 8, [1] * 2]]
    graph = SemanticKNNGraph(3).fit(X)
    distances, indices = graph.kneighbors(n_neighbors=k)
    assert not (indices == np.arange(40)[:, None]).any()
    np.testing.assert_allclose(1 - distances, best_similarities(X, min(k, 39)), atol=1e-6)
    np.testing.assert_allclose(
        1 - distances, (unit(X)[:, None] * unit(X)[indices]).sum(2), atol=1e-6
    )
    new = topics(5, seed=1)[0]
    np.testing.assert_allclose(
        1 - graph.kneighbors(new, k)[0], best_similarities(X, k, new), atol=1e-6
    )


def test_zero_and_opposite_vectors_keep_their_edges():
    graph = SemanticKNNGraph().fit([[1, 0], [-2, 0], [0, 0]])
    assert graph.to_edge_table().to_numpy().tolist() == [[0, 1, -1], [0, 2, 0], [1, 2, 0]]


def test_one_row():
    graph = SemanticKNNGraph().fit([[1, 2]])
    assert (graph.graph_.shape, graph.graph_.nnz) == ((1, 1), 0)
    assert graph.kneighbors()[1].shape == (1, 0)
    assert graph.transform([[2, 4]]).toarray().tolist() == [[1]]


def test_exports_agree():
    X, _ = topics(40)
    graph = SemanticKNNGraph(3).fit(X)
    expected = graph.graph_.toarray()
    np.testing.assert_allclose(graph.to_igraph().get_adjacency(attribute="weight").data, expected)
    data, dense = graph.to_pyg(), np.zeros((40, 40))
    dense[tuple(data.edge_index.numpy())] = data.edge_weight
    np.testing.assert_allclose(dense, expected)
    assert data.validate()
    table = graph.to_edge_table()
    assert len(table) == graph.graph_.nnz // 2
    np.testing.assert_allclose(expected[table["source"], table["target"]], table["weight"])


@pytest.mark.parametrize("search", ["auto", "exact"])
def test_no_square_matrix_is_made(search):
    X, _ = topics(12_000, 30, 8)
    tracemalloc.start()
    SemanticKNNGraph(search=search).fit(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 12_000**2  # a quarter of one in float32
