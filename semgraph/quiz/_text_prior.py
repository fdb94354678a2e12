"""What a question's nearest answered neighbours suggest of its difficulty."""

from typing import Self

import numpy as np
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph._core.state import immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.graph._neighbors import exact_neighbors

#: As many as the graph links by default. On two real banks, 32 and 64 did no better.
_N_NEIGHBORS = 15
#: The ridge's penalty on one well-known question, beside a kernel that is 1 for equal texts.
_PENALTY = 0.5
#: With so many answers, a question counts half as much as one that is well known.
_HALF_KNOWN = 5
_VALUES_PER_BLOCK = 2**22


@immutable
class TextPrior:
    """Kernel ridge on each question's nearest answered nodes, without its own answers.

    Unlike a mean of the neighbours, it does not count several near-copies several times.
    ``weights`` has a row for each question, and applies to the nodes' sums of ``known`` values.
    """

    node: np.ndarray
    known: np.ndarray
    weights: sparse.csr_array

    @classmethod
    def of(cls, catalogue: Catalogue, n_answers: np.ndarray) -> Self:
        node, vectors = catalogue.node, catalogue.vectors
        known = n_answers / (n_answers + _HALF_KNOWN)
        of_node = np.bincount(node, known, vectors.shape[0])
        answered = np.flatnonzero(of_node)
        k = min(_N_NEIGHBORS + 1, len(answered))  # with the question's own node
        found = exact_neighbors(vectors, vectors[answered], k)
        near, cosines = answered[found.indices[node]], found.similarities[node]
        support = of_node[near] - known[:, None] * (near == node[:, None])
        weights = np.empty(near.shape)
        for rows in row_blocks(len(node), 1 + _VALUES_PER_BLOCK // (k * vectors.shape[1])):
            theirs = catalogue.vectors_at(near[rows].ravel()).reshape(-1, k, vectors.shape[1])
            # This form of (K + penalty / support)⁻¹ allows a support of zero.
            system = _kernel(theirs @ theirs.mT) * support[rows, None] + _PENALTY * np.eye(k)
            weights[rows] = np.linalg.solve(system, _kernel(cosines[rows, :, None]))[..., 0]
        entries = (weights.ravel(), near.ravel(), k * np.arange(len(node) + 1))
        return cls(node, known, sparse.csr_array(entries, (len(node), len(of_node))))

    def suggest(self, excess: np.ndarray, trust: np.ndarray) -> np.ndarray:
        values = self.known * excess
        own = self.weights[np.arange(len(self.node)), self.node] * values
        return self.weights @ np.bincount(self.node, values, self.weights.shape[1]) - own


def _kernel(cosines: np.ndarray) -> np.ndarray:
    """``exp(−distance²)`` between unit vectors."""
    return np.exp(2 * (cosines - 1))
