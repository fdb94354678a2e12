"""Adding rows to a `NeighborIndex` without searching the whole bank again."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from semgraph._core.extras import require
from semgraph._core.ids import find
from semgraph._core.threads import blas_threads
from semgraph.graph._index import NeighborIndex, distinct, link
from semgraph.graph._neighbors import Neighbors, exact_neighbors
from semgraph.text._vectors import Vectors, stack

#: Below this many nodes, a block's exact products cost less than HNSW's insertions.
HNSW_START = 20_000
#: HNSW takes in at most this many nodes for each new one, so no single call has to build it.
_CATCH_UP = 4


@dataclass(eq=False, repr=False)
class Workspace:
    """What makes growth cheap: spare room after the vectors, and HNSW over the first nodes.

    An index never changes, but it hands its workspace on to its successor. ``n_nodes`` tells
    whose it is, so a copy or a failed update starts a new one. It is never saved.
    """

    n_nodes: int
    effort: int
    room: np.ndarray | None = None
    hnsw: Any = None

    @property
    def n_indexed(self) -> int:
        return 0 if self.hnsw is None else self.hnsw.element_count

    def append(self, nodes: Vectors, more: Vectors) -> Vectors:
        start = self.n_nodes
        self.n_nodes = self.n_nodes + more.shape[0]
        if sparse.issparse(nodes):
            return stack([nodes, more])
        if self.room is None or len(self.room) < self.n_nodes:
            self.room = np.empty((self.n_nodes * 3 // 2, nodes.shape[1]), np.float32)
            self.room[:start] = nodes
        self.room[start : self.n_nodes] = more
        return self.room[: self.n_nodes]

    def index_more(self, nodes: np.ndarray, n_more: int) -> None:
        start = self.n_indexed
        stop = min(self.n_indexed + n_more, len(nodes))
        if self.hnsw is None:
            self.hnsw = require("hnswlib").Index("ip", nodes.shape[1])
            self.hnsw.init_index(len(nodes), M=24, ef_construction=30 * self.effort, random_seed=0)
        if self.hnsw.max_elements < stop:
            self.hnsw.resize_index(stop * 3 // 2)
        # With several threads, the order of insertion and so the result would vary.
        self.hnsw.add_items(nodes[start:stop], np.arange(start, stop), num_threads=1)


def extend(
    index: NeighborIndex, vectors: Vectors, effort: int = 1
) -> tuple[NeighborIndex, Neighbors]:
    """The index with more rows, and each new node's nearest among the earlier nodes.

    ``effort`` multiplies the breadth of HNSW's searches, and so the size at which they pay.
    """
    candidates, hashes, candidate_of_row = distinct(vectors)
    node_of_candidate = find(hashes, index.hashes)
    is_new = node_of_candidate < 0
    fresh = candidates[is_new]
    n_old = index.n_nodes
    n_new = fresh.shape[0]
    k = index.indices.shape[1]
    node_of_candidate[is_new] = n_old + np.arange(n_new)

    space = index.workspace
    if space is None or space.n_nodes != n_old:
        space = Workspace(n_old, effort)
    nodes = space.append(index.vectors, fresh)

    lists = Neighbors(
        *map(np.concatenate, zip(index.lists, Neighbors.empty(n_new, k), strict=True))
    )
    earlier = _meet_earlier_nodes(fresh, index.vectors, lists, space)
    lists.put(slice(n_old, None), earlier)
    rows, others, similarities = link(fresh, k, index.search).pairs()
    lists.offer(n_old + rows, n_old + others, similarities)

    is_large = n_old >= HNSW_START * effort and not sparse.issparse(nodes)
    if n_new and is_large and index.search == "auto":
        space.index_more(nodes, _CATCH_UP * n_new)
    grown = replace(
        index,
        vectors=nodes,
        hashes=np.concatenate([index.hashes, hashes[is_new]]),
        node_of_row=np.concatenate([index.node_of_row, node_of_candidate[candidate_of_row]]),
        indices=lists.indices,
        similarities=lists.similarities,
        workspace=space,
    )
    return grown, earlier


def _meet_earlier_nodes(
    fresh: Vectors, nodes: Vectors, lists: Neighbors, space: Workspace
) -> Neighbors:
    """Find each fresh node's nearest ``nodes``, and offer it to their ``lists`` in return."""
    n_old, k = nodes.shape[0], lists.indices.shape[1]
    # A new node may belong in the list of one that is not in its own, so look further than k.
    close = _ask_hnsw(space, fresh, 4 * k * space.effort)
    start = 0 if close is None else space.n_indexed
    unindexed = Neighbors(lists.indices[start:n_old], lists.similarities[start:n_old])
    found = exact_neighbors(fresh, nodes[start:], k, notify=(unindexed, n_old))
    found.indices[found.indices >= 0] += start
    if close is not None:
        found.offer(*close.first(k).pairs())
        rows, others, similarities = close.pairs()
        lists.offer(others, n_old + rows, similarities)
    return found


def _ask_hnsw(space: Workspace, queries: np.ndarray, k: int) -> Neighbors | None:
    if space.hnsw is None or space.n_indexed < 10 * k:
        return None
    try:
        indices, distances = space.hnsw.knn_query(queries, k, num_threads=blas_threads())
    except RuntimeError:  # near-copies can form an island of fewer than k nodes
        return None
    return Neighbors(indices.astype(np.int32), 1 - distances)
