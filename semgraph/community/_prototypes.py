"""A bounded set of points that stands for a labelled bank."""

import numpy as np
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph.graph._neighbors import cosines
from semgraph.text._vectors import Vectors, stack, unit_rows


def choose_prototypes(
    nodes: Vectors, counts: sparse.csr_array, communities: np.ndarray, budget: int
) -> Vectors:
    """Centroids of the communities split by label, then the nodes those fit worst.

    ``counts`` holds each node's number of rows of each label. Every label gets a prototype,
    even past the ``budget``.
    """
    centroids, labels = label_centroids(nodes, counts, communities, budget)
    n_spare = budget - len(labels)
    if n_spare <= 0:
        return centroids
    margins = _margins(nodes, counts.argmax(axis=1), centroids, labels)
    hardest = np.argsort(margins, kind="stable")[:n_spare]
    return stack([centroids, nodes[hardest[np.isfinite(margins[hardest])]]])


def label_centroids(
    nodes: Vectors, counts: sparse.csr_array, communities: np.ndarray, budget: int
) -> tuple[Vectors, np.ndarray]:
    """The centroids and labels of the largest parts that share a community and a label."""
    entries = counts.tocoo()
    _, first, part = np.unique(
        communities[entries.row] * counts.shape[1] + entries.col,
        return_index=True,
        return_inverse=True,
    )
    # Ties go to the earlier node, so the result does not depend on the communities' numbers.
    by_size = np.lexsort([first, -np.bincount(part, entries.data)])
    labels = entries.col[first]
    _, leaders = np.unique(labels[by_size], return_index=True)
    kept = np.concatenate([by_size[leaders], np.delete(by_size, leaders)])
    kept = kept[: max(budget, len(leaders))]
    members = sparse.csr_array((entries.data.astype(np.float32), (part, entries.row)))
    return unit_rows(members[kept] @ nodes), labels[kept]


def _margins(
    nodes: Vectors, node_labels: np.ndarray, centroids: Vectors, labels: np.ndarray
) -> np.ndarray:
    """How much nearer each node is to its own label's centroids than to any other's."""
    margins = np.empty(len(node_labels))
    for rows in row_blocks(len(node_labels)):
        block = cosines(nodes[rows], centroids)
        is_own = node_labels[rows, None] == labels
        own = np.where(is_own, block, -1).max(axis=1)
        np.putmask(block, is_own, -1)
        # A node alone in its part is a prototype already.
        margins[rows] = np.where(own > 1 - 1e-5, np.inf, own - block.max(axis=1))
    return margins
