"""From neighbour lists to an undirected graph, and from that to other libraries."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    import igraph


def upper_triangle(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, n: int
) -> sparse.csr_matrix:
    """The undirected union of directed edges, each stored once and without self-loops.

    An edge listed both ways takes the larger weight. Unlike ``sparse.maximum``, this keeps
    weights of zero and below.
    """
    apart = rows != columns
    edges = (np.minimum(rows, columns).astype(np.int64) * n + np.maximum(rows, columns))[apart]
    order = np.argsort(edges)
    edges = edges[order]
    firsts = np.flatnonzero(np.diff(edges, prepend=-1))
    weights = np.maximum.reduceat(weights[apart][order], firsts)
    rows, columns = np.divmod(edges[firsts], n)
    return sparse.csr_matrix((weights, columns, np.searchsorted(rows, np.arange(n + 1))), (n, n))


def symmetrise(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, n: int
) -> sparse.csr_matrix:
    """`upper_triangle` and its mirror image."""
    upper = upper_triangle(rows, columns, weights, n).tocoo()
    ends = (np.concatenate([upper.col, upper.row]), np.concatenate([upper.row, upper.col]))
    return sparse.csr_matrix((np.tile(upper.data, 2), ends), (n, n))


def edge_list(graph: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each undirected edge once, as an (n_edges, 2) array with the lower end first, and weights."""
    upper = sparse.triu(graph, k=1, format="coo")
    return np.column_stack([upper.row, upper.col]), upper.data


def number_by_size(groups: np.ndarray) -> np.ndarray:
    """Renumber groups of nodes 0, 1, … from the largest down."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[groups]


def to_igraph(n: int, edges: np.ndarray, weights: np.ndarray) -> "igraph.Graph":
    """An undirected igraph graph with the edge attribute ``weight``."""
    import igraph

    graph = igraph.Graph(n)
    graph.add_edges(edges)
    graph.es["weight"] = weights.tolist()
    return graph
