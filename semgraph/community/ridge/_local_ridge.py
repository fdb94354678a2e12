"""A correction to a large bank's read-out, from each row's nearest labelled rows.

A bounded number of prototypes cannot follow the small groups of a large bank. So a second ridge
regression is solved for each query, on its neighbours alone, with the first as its prior mean.
The constants were chosen on training rows of OpenTrivia and Banking77.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph._core.labels import count_pairs
from semgraph._core.state import Record, immutable
from semgraph.community.bank._communities import Communities
from semgraph.community.labels._examples import Examples, Readout
from semgraph.community.ridge._kernel import kernel_of, kernel_sharpness, sharpness_sample
from semgraph.graph._index import NeighborIndex, spread
from semgraph.graph._neighbors import Neighbors, exact_neighbors
from semgraph.graph._subset import NodeSubset
from semgraph.text._vectors import BLOCK_ROWS, Vectors, to_dense

#: Labels are clean if this share of a sample of rows have their nearest neighbour's. The
#: correction gained nothing at 0.9, and up to eight points at 0.6.
_CLEAN, _SAMPLE = 0.85, 500
#: Of the nearest candidates, so many are used.
N_CANDIDATES, N_USED = 40, 16
#: A node in a crowd is near to many queries, and tells less about each. So this share of its
#: mean similarity to its own neighbours counts against it.
CROWDING = 0.7
PENALTY, _SOFTNESS = 0.3, 0.5
#: Dropping smaller residuals changed no accuracy, and leaves a few for each row.
LEAST_RESIDUAL = 0.02


def are_tangled(examples: Examples, groups: np.ndarray) -> bool:
    """Whether many examples share no label with their nearest, outside ``groups`` of copies."""
    vectors, counts = examples.vectors[: len(groups)], examples.counts
    sample = spread(np.arange(len(groups)), _SAMPLE)
    near = exact_neighbors(vectors[sample], vectors, N_USED).indices
    nearest = near[np.arange(len(sample)), (groups[near] != groups[sample, None]).argmax(axis=1)]
    return bool(np.mean((counts[sample] * counts[nearest]).sum(axis=1) > 0) < _CLEAN)


@immutable
class LocalRidge(Record):
    """``t·f(x) + k(x, N) (K + α·diag(1/n))⁻¹ (Y − t·f(N))``, for the neighbours N of a query x.

    f is the global read-out, and t the ``trust`` in it. Node i has ``sizes[i]`` labelled rows,
    whose ``Y − t·f`` add up to ``residuals[i]``.
    """

    gamma: float
    trust: float
    sizes: np.ndarray
    residuals: sparse.csr_array

    @classmethod
    def empty(cls, index: NeighborIndex, accuracy: float) -> Self:
        """For a global read-out of this held-out ``accuracy``, whose square is the best trust."""
        gamma = _SOFTNESS * kernel_sharpness(index.vectors[sharpness_sample(index.n_nodes)])
        return cls(gamma, accuracy**2, np.empty(0), sparse.csr_array((0, 0), dtype=np.float32))

    def extended(
        self,
        nodes: np.ndarray,
        examples: Examples,
        readout: Readout,
        communities: Communities,
        columns: np.ndarray,
    ) -> Self:
        """With the ``examples`` of more ``nodes``. Earlier labels move to these ``columns``.

        Earlier residuals stay as they are until the next fit.
        """
        blocks = []
        for rows in row_blocks(len(nodes), BLOCK_ROWS):
            part = examples[rows]
            errors = part.shares - self.trust * readout.scores(part.vectors, communities)
            errors *= (np.abs(errors) >= LEAST_RESIDUAL) * part.sizes[:, None]
            blocks.append(sparse.csr_array(errors))
        shape = (len(communities.of_node), examples.counts.shape[1])
        to_nodes = count_pairs(nodes, np.arange(len(nodes)), (shape[0], len(nodes)))
        earlier, n_new = self.residuals, shape[0] - len(self.sizes)
        moved = (earlier.data, columns[earlier.indices], np.pad(earlier.indptr, (0, n_new), "edge"))
        residuals = sparse.csr_array(moved, shape) + to_nodes @ sparse.vstack(blocks, "csr")
        sizes = np.pad(self.sizes, (0, n_new)) + to_nodes @ examples.sizes[: len(nodes)]
        return replace(self, sizes=sizes, residuals=residuals.astype(np.float32))

    def corrected(
        self,
        scores: np.ndarray,
        queries: Vectors,
        known: NodeSubset,
        folds: list[np.ndarray] | None = None,
    ) -> np.ndarray:
        """The global ``scores`` of some queries, corrected from the ``known`` nodes.

        If the queries are the nodes of ``folds``, none is corrected from its own fold.
        """
        index, (nodes, similarities) = known.index, known.around(queries, N_CANDIDATES)
        if folds is not None:
            nodes = np.where(_is_in_own_fold(nodes, folds, index.n_nodes), -1, nodes)
        crowding = index.similarities[nodes].clip(min=0).mean(axis=2)
        merit = np.where(nodes < 0, -np.inf, similarities - CROWDING * crowding)
        used = np.argsort(-merit, axis=1)[:, :N_USED]
        near = Neighbors(*(np.take_along_axis(part, used, 1) for part in (nodes, similarities)))
        return self.trust * scores + self._local_scores(near, index.vectors)

    def _local_scores(self, near: Neighbors, vectors: Vectors) -> np.ndarray:
        is_filled, (n_rows, k) = near.indices >= 0, near.indices.shape
        nodes = near.indices.clip(min=0)
        sizes = self.sizes[nodes].clip(min=1)
        gram = kernel_of(_mutual_cosines(vectors, nodes), self.gamma)
        gram *= is_filled[:, :, None] & is_filled[:, None, :]
        gram[:, np.arange(k), np.arange(k)] = 1 + PENALTY / sizes
        reach = kernel_of(near.similarities.clip(min=-1), self.gamma) * is_filled
        weights = np.linalg.solve(gram, reach[..., None])[..., 0] / sizes
        entries = (weights.ravel(), nodes.ravel(), k * np.arange(n_rows + 1))
        mixing = sparse.csr_array(entries, (n_rows, len(self.sizes)), np.float32)
        return (mixing @ self.residuals).toarray()


def _is_in_own_fold(nodes: np.ndarray, folds: list[np.ndarray], n_nodes: int) -> np.ndarray:
    """For a list of ``nodes`` for each node of the folds, which are in that node's fold."""
    fold_of_query = np.repeat(np.arange(len(folds)), list(map(len, folds)))
    fold_of_node = np.full(n_nodes, -1)
    fold_of_node[np.concatenate(folds)] = fold_of_query
    return fold_of_node[nodes] == fold_of_query[:, None]


def _mutual_cosines(vectors: Vectors, nodes: np.ndarray) -> np.ndarray:
    """For each list of nodes, the matrix of their cosines."""
    if sparse.issparse(vectors):
        return np.stack([to_dense(vectors[listed] @ vectors[listed].T) for listed in nodes])
    blocks = (vectors[nodes[rows]] for rows in row_blocks(len(nodes), 64))  # these stay in cache
    return np.concatenate([block @ block.mT for block in blocks])
