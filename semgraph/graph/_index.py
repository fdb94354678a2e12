"""The one neighbour search: a bank's distinct vectors and who is near whom."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from xxhash import xxh3_64_intdigest

from semgraph._core.arrays import ranges, row_blocks
from semgraph._core.labels import count_pairs
from semgraph._core.state import Record, immutable
from semgraph._core.threads import workers
from semgraph.graph._cells import cell_neighbors
from semgraph.graph._edges import symmetrise, upper_triangle
from semgraph.graph._neighbors import Neighbors, exact_neighbors
from semgraph.text._vectors import Vectors

#: Above this many distinct dense vectors, ``search="auto"`` is approximate.
EXACT_LIMIT = 8_000
#: Lists hold at least this many neighbours, which measures of density rely on.
MIN_WIDTH = 5


def fingerprint(vectors: Vectors) -> np.ndarray:
    """A 64-bit hash of each row."""
    if sparse.issparse(vectors):
        entries = np.column_stack([vectors.indices.astype(np.int32), vectors.data.view(np.int32)])
        rows: Iterable[Any] = np.split(entries, vectors.indptr[1:-1])
    else:
        rows = (row + 0 for row in vectors)  # adding zero turns -0.0 into 0.0
    return np.fromiter(map(xxh3_64_intdigest, rows), np.uint64, vectors.shape[0])


def distinct(vectors: Vectors, overwrite: bool = False) -> tuple[Vectors, np.ndarray, np.ndarray]:
    """The distinct rows in order of their hashes, those hashes, and each row's place.

    With ``overwrite``, they may take over the memory of ``vectors``, if they fill most of it.
    """
    hashes, first, places = np.unique(fingerprint(vectors), return_index=True, return_inverse=True)
    if not overwrite or sparse.issparse(vectors) or len(first) < 0.75 * len(places):
        return vectors[first], hashes, places
    nodes = vectors[: len(first)]
    for columns in row_blocks(vectors.shape[1], 64):
        nodes[:, columns] = vectors[first, columns]
    return nodes, hashes, places


def spread(nodes: np.ndarray, n: int) -> np.ndarray:
    """At most ``n`` of some nodes. Their order is as good as random, so this is a fair sample."""
    return nodes[np.linspace(0, len(nodes) - 1, min(n, len(nodes))).astype(np.int64)]


def link(vectors: Vectors, k: int, search: str) -> Neighbors:
    """Each vector's ``k`` nearest others."""
    n = vectors.shape[0]
    if search == "auto" and not sparse.issparse(vectors) and n > max(EXACT_LIMIT, 200 * k):
        return cell_neighbors(vectors, k)
    lists, selves = Neighbors.empty(n, k), np.arange(n)

    def search_block(rows: slice) -> None:
        lists.put(rows, exact_neighbors(vectors[rows], vectors, k, selves=selves[rows]))

    # BLAS's own threads would round differently with their number, and so change the graph.
    with workers() as pool:
        list(pool.map(search_block, row_blocks(n, 256)))
    return lists


@immutable
class Neighborhoods:
    """A bank's distinct unit ``vectors``, and for each row its place among them, ``of_row``.

    ``indices`` and ``similarities`` list the nearest of those to each one, itself first.
    """

    vectors: Vectors
    of_row: np.ndarray
    indices: np.ndarray
    similarities: np.ndarray


@immutable
class NeighborIndex(Record):
    """Rows with the same vector share one *node*, and neighbours are found between nodes.

    Nodes are ordered by their hashes. That makes everything built on them independent of the
    order of the rows, and makes any run of nodes a fair sample.
    """

    IS_SEARCHABLE: ClassVar[bool] = True
    KEYS: ClassVar = {"indices": "neighbors", "workspace": None}

    vectors: Vectors
    hashes: np.ndarray
    node_of_row: np.ndarray
    indices: np.ndarray
    similarities: np.ndarray
    n_neighbors: int
    search: str
    #: What `extend` keeps so that the next call is cheap. It is never saved.
    workspace: Any = None

    @classmethod
    def build(cls, vectors: Vectors, k: int, search: str = "auto", overwrite: bool = False) -> Self:
        """With ``overwrite``, the ``vectors`` are of no further use to the caller."""
        nodes, hashes, node_of_row = distinct(vectors, overwrite)
        return cls(nodes, hashes, node_of_row, *link(nodes, max(k, MIN_WIDTH), search), k, search)

    @property
    def lists(self) -> Neighbors:
        return Neighbors(self.indices, self.similarities)

    @property
    def n_nodes(self) -> int:
        return len(self.hashes)

    @property
    def n_rows(self) -> int:
        return len(self.node_of_row)

    @cached_property
    def graph(self) -> sparse.csr_matrix:
        """The symmetric graph between rows."""
        return symmetrise(*self.row_neighbors(self.n_neighbors).pairs(), self.n_rows)

    @cached_property
    def neighborhoods(self) -> Neighborhoods:
        lists = self.lists_with_self(np.arange(self.n_nodes))
        return Neighborhoods(self.vectors, self.node_of_row, *lists)

    @property
    def node_graph(self) -> sparse.csr_matrix:
        """The symmetric graph between nodes, in which duplicates crowd out no neighbour."""
        return symmetrise(*self.lists.first(self.n_neighbors).pairs(), self.n_nodes)

    @property
    def node_edges(self) -> sparse.csr_matrix:
        """The upper triangle of `node_graph`, which is all that a partition reads."""
        return upper_triangle(*self.lists.first(self.n_neighbors).pairs(), self.n_nodes)

    @cached_property
    def _rows_by_node(self) -> sparse.csr_array:
        """Each node's rows, as the columns of its row in a matrix."""
        return count_pairs(self.node_of_row, np.arange(self.n_rows), (self.n_nodes, self.n_rows))

    @property
    def first_row_of_node(self) -> np.ndarray:
        return self._rows_by_node.indices[self._rows_by_node.indptr[:-1]].astype(np.int64)

    def rows_of(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of some nodes, as each one's place in ``nodes`` and its position in the bank."""
        places, rows = self._rows_by_node[nodes].tocoo().coords
        return places, rows

    @cached_property
    def _by_hash(self) -> np.ndarray:
        """Only the nodes that came after the first build are out of order."""
        return np.argsort(self.hashes, kind="stable")

    def nodes_of(self, queries: Vectors) -> np.ndarray:
        """The node that equals each query, or -1."""
        hashes = fingerprint(queries)
        places = np.searchsorted(self.hashes, hashes, sorter=self._by_hash)
        nodes = self._by_hash.take(places, mode="clip")
        return np.where(self.hashes[nodes] == hashes, nodes, -1)

    def nearest_nodes(self, queries: Vectors, k: int) -> Neighbors:
        """The ``k`` nodes nearest each query. A query equal to a node reuses that node's list."""
        k = min(k, self.n_nodes)
        nodes = self.nodes_of(queries)
        known = (nodes >= 0) & (k <= self.indices.shape[1] + 1)
        found = Neighbors.empty(len(nodes), k)
        if known.any():
            found.put(known, self.lists_with_self(nodes[known]).first(k))
        if not known.all():
            found.put(~known, exact_neighbors(queries[~known], self.vectors, k))
        return Neighbors(found.indices, found.similarities.clip(-1, 1))

    def nearest_rows(self, queries: Vectors, k: int) -> Neighbors:
        """The ``k`` rows nearest each query, or all rows if there are fewer."""
        return self._expand(self.nearest_nodes(queries, k), k)

    def row_neighbors(self, k: int, *, include_self: bool = False) -> Neighbors:
        """`nearest_rows` of the bank's own rows, by default with each row itself left out."""
        width = k if include_self else k + 1
        if width <= self.indices.shape[1] + 1:
            lists = self.lists_with_self(np.arange(self.n_nodes))
        else:
            lists = self.nearest_nodes(self.vectors, width)
        indices, similarities = (part[self.node_of_row] for part in self._expand(lists, width))
        if include_self:
            return Neighbors(indices, similarities)
        is_self = indices == np.arange(self.n_rows)[:, None]
        is_self[:, -1] |= ~is_self.any(axis=1)  # its duplicates crowded it out
        shape = (self.n_rows, indices.shape[1] - 1)
        return Neighbors(indices[~is_self].reshape(shape), similarities[~is_self].reshape(shape))

    def lists_with_self(self, nodes: np.ndarray) -> Neighbors:
        indices = np.column_stack([nodes, self.indices[nodes]])
        similarities = np.column_stack([np.ones(len(nodes), np.float32), self.similarities[nodes]])
        return Neighbors(indices, similarities.clip(-1, 1)).first(self.n_nodes)

    def _expand(self, lists: Neighbors, k: int) -> Neighbors:
        """Replace each node by its rows, and keep the first ``k``."""
        members = self._rows_by_node
        starts = members.indptr[lists.indices]
        filled = (members.indptr[lists.indices + 1] - starts).cumsum(axis=1).clip(max=k)
        taken = np.diff(filled, axis=1, prepend=0).ravel()
        shape = (len(filled), min(k, self.n_rows))
        return Neighbors(
            members.indices[ranges(starts.ravel(), taken)].reshape(shape).astype(np.int64),
            np.repeat(lists.similarities.ravel(), taken).reshape(shape),
        )
