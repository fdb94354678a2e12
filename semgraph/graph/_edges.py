"""From neighbour lists to an undirected graph, and from that to other libraries."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    import igraph


def symmetrise(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, n: int
) -> sparse.csr_matrix:
    """The undirected union of directed edges, without self-loops.

    An edge listed both ways takes the larger weight. Unlike ``sparse.maximum``, this keeps
    weights of zero and below.
    """
    apart = rows != columns
    rows = rows[apart].astype(np.int64)
    columns = columns[apart].astype(np.int64)
    edges = np.concatenate([rows * n + columns, columns * n + rows])
    order = np.argsort(edges)
    firsts = np.flatnonzero(np.diff(edges[order], prepend=-1))
    weights = np.maximum.reduceat(np.tile(weights[apart], 2)[order], firsts)
    rows, columns = np.divmod(edges[order[firsts]], n)
    return sparse.csr_matrix((weights, columns, np.searchsorted(rows, np.arange(n + 1))), (n, n))


def edge_list(graph: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each undirected edge once, as an (n_edges, 2) array with the lower end first, and weights."""
    upper = sparse.triu(graph, k=1, format="coo")
    return np.column_stack([upper.row, upper.col]), upper.data


def to_igraph(n: int, edges: np.ndarray, weights: np.ndarray) -> "igraph.Graph":
    """An undirected igraph graph with the edge attribute ``weight``."""
    import igraph

    graph = igraph.Graph(n)
    graph.add_edges(edges)
    graph.es["weight"] = weights.tolist()
    return graph
