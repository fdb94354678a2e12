"""What unlabelled rows teach: each vector is drawn towards its neighbours in the graph.

Rows that are linked through many others end up close together, so a few labels reach far. The
constants were chosen on held-out training rows of four banks, with 4 to 413 labels.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from semgraph._core.arrays import row_blocks
from semgraph._core.state import Record, immutable
from semgraph.graph._index import NeighborIndex
from semgraph.graph._neighbors import Neighbors
from semgraph.text._vectors import BLOCK_ROWS, Vectors, unit_rows

#: Smoothed vectors vary in few directions. A third of the bank's, within these, loses nothing.
_WIDTHS = (128, 256)
_BASIS_SAMPLE = 4000
#: One step is ``Z ← (1 − pull)·X + pull·W·Z``, with W the row-normalised powers of the cosines.
_PULL, _POWER = 0.8, 10
#: The bank takes this many steps, and then any vector takes one more towards its nearest nodes.
_N_STEPS, _N_NEAREST = 2, 10
#: The smoothed part's share of the kernel's cosine with hardly any labels. It fades to nothing as
#: the labelled share of the bank nears the second number, since smoothing also blurs borders.
FULL_WEIGHT, _FADED_AT = 0.75, 0.4
#: A vector pulls itself as a neighbour of this cosine would, so unrelated ones leave it alone.
_UNRELATED = 0.1
_SAME_VECTOR = 1 - 1e-6


def smoothing_weight(n_labelled: int, n_nodes: int) -> float:
    """How much the smoothed vectors should count."""
    return FULL_WEIGHT * max(0.0, 1 - n_labelled / n_nodes / _FADED_AT)


@immutable
class Smoothing(Record):
    """``settled`` holds each node's smoothed vector, in the coordinates of ``basis``."""

    basis: np.ndarray
    settled: np.ndarray

    @classmethod
    def fit(cls, index: NeighborIndex) -> Self:
        sample = index.vectors[:: max(1, index.n_nodes // _BASIS_SAMPLE)]
        width = min(int(np.clip(sample.shape[1] // 3, *_WIDTHS)), *sample.shape)
        basis = randomized_svd(sample, width, n_iter=1, random_state=0)[2].T
        graph = sparse.csr_array(index.node_graph)
        graph.data = _affinities(graph.data)
        graph += sparse.eye_array(index.n_nodes, dtype=np.float32) * _UNRELATED**_POWER
        walk = sparse.diags_array(1 / graph.sum(axis=1)) @ graph
        settled = index.vectors @ basis
        for columns in row_blocks(width, 64):  # so that a large bank's are never copied whole
            start = part = settled[:, columns].copy()
            for _ in range(_N_STEPS):
                part = walk @ part
                part *= _PULL
                part += (1 - _PULL) * start
            settled[:, columns] = part
        return cls(basis, settled)

    def extended(self, index: NeighborIndex) -> Self:
        """With the nodes that ``index`` has gained. The earlier ones stay as they are."""
        new = np.arange(len(self.settled), index.n_nodes)
        settled = np.concatenate([self.settled, index.vectors[new] @ self.basis])
        grown = replace(self, settled=settled)
        for _ in range(_N_STEPS):
            settled[new] = grown._of_nodes(index, new)
        return grown

    def of_nodes(self, index: NeighborIndex, nodes: np.ndarray) -> np.ndarray:
        """The smoothed unit vectors of the bank's own nodes."""
        return unit_rows(self._of_nodes(index, nodes))

    def of_queries(self, index: NeighborIndex, queries: Vectors) -> np.ndarray:
        """The smoothed unit vectors of any others. A copy of a node gets that node's."""
        nearest = index.nearest_nodes(queries, min(_N_NEAREST, index.indices.shape[1] + 1))
        return unit_rows(self._step(queries, nearest))

    def _of_nodes(self, index: NeighborIndex, nodes: np.ndarray) -> np.ndarray:
        smoothed = np.empty((len(nodes), self.basis.shape[1]), np.float32)
        for rows in row_blocks(len(nodes), BLOCK_ROWS):
            nearest = index.lists_with_self(nodes[rows]).first(_N_NEAREST)
            smoothed[rows] = self._step(index.vectors[nodes[rows]], nearest)
        return smoothed

    def _step(self, vectors: Vectors, nearest: Neighbors) -> np.ndarray:
        # A new row does not find itself, so a row of the bank must not either.
        weights = _affinities(nearest.similarities) * (nearest.similarities < _SAME_VECTOR)
        weights *= _PULL / (weights.sum(axis=1, keepdims=True) + _UNRELATED**_POWER)
        pulled = np.einsum("nk,nkd->nd", weights, self.settled[nearest.indices])
        return (1 - weights.sum(axis=1, keepdims=True)) * (vectors @ self.basis) + pulled


def join(vectors: Vectors, smoothed: np.ndarray, weight: float) -> Vectors:
    """Unit vectors whose cosine is the smoothed part's at ``weight``, and their own at the rest."""
    parts = [vectors * np.float32((1 - weight) ** 0.5), smoothed * np.float32(weight**0.5)]
    if sparse.issparse(vectors):
        return sparse.hstack([parts[0], sparse.csr_array(parts[1])], "csr")
    return np.hstack(parts)


def _affinities(similarities: np.ndarray) -> np.ndarray:
    return similarities.clip(min=0.01) ** _POWER
