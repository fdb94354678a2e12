"""Near-copies, such as one question with and without a prefix, which are no evidence twice."""

import numpy as np

from semgraph.graph._index import NeighborIndex

#: A neighbour is a near-copy if it is this many times nearer than the far end of a node's list.
_NEARER_BY = 4
#: It must also be this similar to be a likely copy, or a sure one.
LIKELY, SURE = 0.8, 0.95


def is_copy(index: NeighborIndex, nodes: np.ndarray, least: float = LIKELY) -> np.ndarray:
    """Which entries of some nodes' lists are near-copies of them.

    A fixed threshold would not do: in a bank of templated sums, different questions are nearer
    to each other than paraphrases are in a bank of prose.
    """
    reach = 1 - index.similarities[:, _last_place(index)].clip(min=0)
    # A node with more copies than its list can hold is judged as a typical one is.
    radii = np.maximum(reach[nodes], np.median(reach)) / _NEARER_BY
    return index.similarities[nodes] > (1 - radii).clip(min=least)[:, None]


def originals(index: NeighborIndex, nodes: np.ndarray, least: float = LIKELY) -> np.ndarray:
    """For each node, a node that names its group of near-copies."""

    def first_copy(of: np.ndarray) -> np.ndarray:
        copies = np.where(is_copy(index, of, least), index.indices[of], index.n_nodes)
        return np.minimum(copies.min(axis=1), of)

    return first_copy(first_copy(nodes))  # no more steps, or a chain could cross a dense bank


def similarities_without_copies(index: NeighborIndex, nodes: np.ndarray) -> np.ndarray:
    """Some nodes' lists as a new row would find them. A list of only copies keeps its last."""
    width = index.similarities.shape[1]
    n_copies = is_copy(index, nodes).sum(axis=1).clip(max=_last_place(index))
    padded = np.pad(index.similarities[nodes], ((0, 0), (0, width)), constant_values=-np.inf)
    return np.take_along_axis(padded, n_copies[:, None] + np.arange(width), axis=1)


def _last_place(index: NeighborIndex) -> int:
    return max(0, min(index.indices.shape[1], index.n_nodes - 1) - 1)
