"""A graph that the user supplies, in place of the one that the estimator would build."""

from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from semgraph._core.state import Record, immutable
from semgraph.graph._edges import symmetrise
from semgraph.text._vectors import Vectors, unit_rows


@immutable
class GivenGraph(Record):
    """Stands in for a `NeighborIndex`. Each row is a node, and its links are its vector."""

    IS_SEARCHABLE: ClassVar[bool] = False

    vectors: Vectors
    graph: sparse.csr_matrix

    node_edges = property(attrgetter("graph"))
    n_rows = n_nodes = property(lambda self: self.graph.shape[0])

    @classmethod
    def read(cls, affinities: Any) -> Self:
        n, width = affinities.shape
        if n != width:
            raise ValueError(
                "With affinity='precomputed', X must be a square matrix of similarities, as "
                f"from SemanticKNNGraph.fit_transform; got shape {affinities.shape}."
            )
        links = sparse.coo_array(affinities)
        apart = links.row != links.col
        if _looks_like_distances(links):
            raise ValueError(
                "With affinity='precomputed', X must hold similarities, but its rows start at "
                "zero and rise, like distances. Use SemanticKNNGraph(mode='similarity')."
            )
        rows, columns, weights = links.row[apart], links.col[apart], links.data[apart]
        # New rows have no link to themselves, so fitted rows must not have one either.
        vectors = unit_rows(sparse.csr_array((weights, (rows, columns)), shape=(n, n)))
        return cls(vectors, symmetrise(rows, columns, weights, n))

    @property
    def node_of_row(self) -> np.ndarray:
        return np.arange(self.n_nodes)


def _looks_like_distances(links: sparse.coo_array) -> bool:
    """scikit-learn's layout for distances: each row sorted by value, from a stored zero."""
    starts = np.diff(links.row, prepend=-1) != 0
    rises = np.diff(links.data, prepend=0)[~starts]
    return bool(rises.any() and (rises >= 0).all() and not links.data[starts].any())
