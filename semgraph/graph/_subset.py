"""Neighbours among some of a bank's nodes, such as those that have labels."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph._core.state import immutable
from semgraph._core.threads import blas_threads, workers
from semgraph.graph._index import NeighborIndex
from semgraph.graph._neighbors import Neighbors, exact_neighbors, top_k
from semgraph.graph._probing import BUDGET, probed_neighbors
from semgraph.text._vectors import Vectors

#: A node's own list is joined by those of so many of its neighbours. On OpenTrivia's training rows
#: they classified as well as a search did, and the node's own list alone lost 0.004.
_N_LISTS = 5
#: That takes lists of the default width, which are mostly of the subset.
_LEAST_LISTED = 12
#: So many numbers are gathered at once, which then stay in the processor's cache.
_GATHERED = 2**18
#: Fewer rows than this are not worth a thread.
_LEAST_SHARE = 64


def in_shares(function: Callable[[slice], np.ndarray], n_rows: int) -> np.ndarray:
    """``function`` of all the rows, of which each thread takes a share.

    A search is made of small products, which BLAS's own threads do not speed up.
    """
    if n_rows <= _LEAST_SHARE:
        return function(slice(0, n_rows))
    shares = row_blocks(n_rows, max(_LEAST_SHARE, -(-n_rows // blas_threads())))
    with workers() as pool:
        return np.concatenate(list(pool.map(function, shares)))


@immutable
class NodeSubset:
    """Some ``nodes`` of an index, in increasing order.

    ``groups`` has the place in ``centres`` of every node of the index.
    """

    index: NeighborIndex
    nodes: np.ndarray
    groups: np.ndarray
    centres: Vectors

    def nearest(self, queries: Vectors, k: int) -> Neighbors:
        """The ``k`` nodes nearest each query. Among many, only the nearest groups are searched."""
        if self._is_probed:
            return probed_neighbors(queries, self.index.vectors, self._members, self.centres, k)
        places, similarities = exact_neighbors(queries, self._vectors, k)
        return Neighbors(np.append(self.nodes, -1)[places], similarities)

    def around(self, queries: Vectors, k: int) -> Neighbors:
        """`nearest`, but among many the graph stands in for a search from one of its own nodes."""
        if not self._is_probed:
            return self.nearest(queries, k)
        own, found = self.index.nodes_of(queries), Neighbors.empty(len(queries), k)
        n_listed = self._contains[self.index.indices[own]].sum(axis=1)
        is_linked = (own >= 0) & (n_listed >= _LEAST_LISTED)
        if is_linked.any():
            found.put(is_linked, self._within_two_steps(own[is_linked], k))
        if not is_linked.all():
            found.put(~is_linked, self.nearest(queries[~is_linked], k))
        return found

    def _within_two_steps(self, own: np.ndarray, k: int) -> Neighbors:
        lists, vectors = self.index.indices, self.index.vectors
        further = lists[lists[own, :_N_LISTS]].reshape(len(own), -1)
        reached = np.sort(np.column_stack([own, lists[own], further]))
        reached[(np.diff(reached, prepend=-1) == 0) | ~self._contains[reached]] = -1
        similarities = np.empty(reached.shape, np.float32)
        for rows in row_blocks(len(own), 1 + _GATHERED // (reached.shape[1] * vectors.shape[1])):
            similarities[rows] = np.vecdot(vectors[reached[rows]], vectors[own[rows], None])
        places, similarities = top_k(np.where(reached < 0, -np.inf, similarities), k)
        return Neighbors(np.take_along_axis(reached, places, axis=1), similarities)

    @property
    def _is_probed(self) -> bool:
        is_dense = not sparse.issparse(self.index.vectors)
        return self.index.search == "auto" and is_dense and len(self.nodes) > BUDGET

    @cached_property
    def _contains(self) -> np.ndarray:
        """By node. The last entry answers for -1, which is a list's unfilled place."""
        return np.bincount(self.nodes, minlength=self.index.n_nodes + 1) > 0

    @cached_property
    def _members(self) -> list[np.ndarray]:
        groups = self.groups[self.nodes]
        ends = np.bincount(groups, minlength=len(self.centres)).cumsum()
        return np.split(self.nodes[np.argsort(groups, kind="stable")], ends[:-1])

    @cached_property
    def _vectors(self) -> Vectors:
        is_whole = len(self.nodes) == self.index.n_nodes
        return self.index.vectors if is_whole else self.index.vectors[self.nodes]
