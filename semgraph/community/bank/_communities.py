"""Which community each node is in, and where the communities lie."""

from functools import cached_property
from typing import Self

import numpy as np

from semgraph._core.arrays import row_blocks
from semgraph._core.state import Record, immutable
from semgraph.graph._neighbors import Neighbors, cosines
from semgraph.text._vectors import Vectors, group_sums, stack, unit_rows


@immutable
class Communities(Record):
    """``of_node`` holds positions in ``ids``, ``sums`` and ``centroids``.

    ``sums`` adds up each community's rows, so that centroids can follow a stream. Ids outlive
    a partition, and ``next_id`` keeps those that retire from being used again.
    """

    of_node: np.ndarray
    ids: np.ndarray
    next_id: int
    sums: Vectors

    @classmethod
    def summarise(
        cls, nodes: Vectors, sizes: np.ndarray, id_of_node: np.ndarray, next_id: int = 0
    ) -> Self:
        """From the nodes, their numbers of rows, and their communities' ids."""
        ids, of_node = np.unique(id_of_node, return_inverse=True)
        sums = group_sums(nodes, of_node, sizes).astype(np.float64)
        return cls(of_node, ids, max(next_id, int(ids[-1]) + 1), sums)

    @cached_property
    def centroids(self) -> Vectors:
        return unit_rows(self.sums)

    @property
    def id_of_node(self) -> np.ndarray:
        return self.ids[self.of_node]

    def similarities(self, vectors: Vectors) -> np.ndarray:
        return cosines(vectors, self.centroids)

    def nearest(self, vectors: Vectors) -> np.ndarray:
        blocks = row_blocks(vectors.shape[0])
        return np.concatenate([self.similarities(vectors[rows]).argmax(axis=1) for rows in blocks])

    def place(self, nodes: Vectors, neighbors: Neighbors, min_similarity: float) -> np.ndarray:
        """The commonest community among each new node's reliable neighbours.

        A tie goes to the nearer neighbour, and a node with none to the nearest centroid.
        """
        votes = self.of_node[neighbors.indices]
        reliable = neighbors.similarities >= min_similarity
        support = np.column_stack(
            [((votes == vote[:, None]) & reliable).sum(axis=1) for vote in votes.T]
        )
        joined = votes[np.arange(len(votes)), support.argmax(axis=1)]
        if (alone := ~reliable.any(axis=1)).any():
            joined[alone] = self.nearest(nodes[alone])
        return joined

    def extended(self, joined: np.ndarray, vectors: Vectors, node_of_row: np.ndarray) -> Self:
        """With new nodes in the communities they ``joined``, and new rows in the centroids.

        Positions past the last community's found new ones.
        """
        of_node = np.concatenate([self.of_node, joined])
        n_founded = int(joined.max(initial=len(self.ids) - 1)) + 1 - len(self.ids)
        ids = np.concatenate([self.ids, self.next_id + np.arange(n_founded)])
        added = group_sums(vectors, of_node[node_of_row], n_groups=len(ids))
        sums = stack([self.sums + added[: len(self.ids)], added[len(self.ids) :]])
        return type(self)(of_node, ids, self.next_id + n_founded, sums)
