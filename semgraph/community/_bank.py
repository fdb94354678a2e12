"""What the Leiden estimators share: a bank of rows, its graph, and how both change."""

from collections.abc import Set
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from semgraph._core.estimator import atomic
from semgraph._core.parameters import check_count, check_number, check_option
from semgraph.community._base import CommunityEstimator
from semgraph.community._communities import Communities
from semgraph.community._partition import inherit_ids, partition
from semgraph.community._precomputed import GivenGraph
from semgraph.community._rows import Rows
from semgraph.graph._growth import extend
from semgraph.graph._index import NeighborIndex, distinct
from semgraph.text._input import holds_texts
from semgraph.text._sentence import SentenceEmbedder
from semgraph.text._vectors import Vectors, unit_rows

#: Work on the whole bank is redone when it has grown by this factor, so the total cost of a
#: stream is a few times that of one fit.
REFRESH_GROWTH = 1.5


def builds_own_graph(bank: "Bank") -> bool:
    """For `available_if`: a precomputed graph can be neither searched nor extended."""
    if bank.affinity == "precomputed":
        raise AttributeError("This needs texts or vectors, not affinity='precomputed'.")
    return True


class Bank(CommunityEstimator):
    """Base class for estimators that partition the semantic graph of their rows."""

    n_neighbors: int
    resolution: float | str
    algorithm: str
    affinity: str
    refresh: bool
    min_similarity: float
    search: str
    random_state: Any

    @property
    def graph_(self) -> sparse.csr_matrix:
        check_is_fitted(self)
        return self._index.graph

    @property
    def ids_(self) -> np.ndarray:
        check_is_fitted(self)
        return self._rows.ids.copy()

    @available_if(builds_own_graph)
    @atomic
    def remove(self, ids: Any) -> Self:
        """Remove rows, and every trace of them.

        The model is rebuilt from the remaining vectors, so this costs as much as ``fit``
        without the embedding. Remove many rows in one call.

        Parameters
        ----------
        ids : array-like
            The rows' ids.

        Returns
        -------
        self : object
            The model without those rows.
        """
        check_is_fitted(self)
        kept = np.ones(self._index.n_rows, bool)
        kept[self._rows.locate(list(ids) if isinstance(ids, Set) else ids)] = False
        if not kept.any():
            raise ValueError("Removing these ids would empty the bank. Fit a new model instead.")
        if not kept.all():
            self._shrink(kept)
        return self

    def _check_parameters(self) -> None:
        check_count("n_neighbors", self.n_neighbors)
        if not (isinstance(self.resolution, str) and self.resolution == "auto"):
            check_number("resolution", self.resolution)
        check_option("algorithm", self.algorithm, ["leiden", "louvain"])
        check_option("affinity", self.affinity, ["cosine", "precomputed"])
        check_option("refresh", self.refresh, [True, False])
        check_number("min_similarity", self.min_similarity, -1, 1, closed=True)
        check_option("search", self.search, ["auto", "exact"])

    def _link(self, X: Any, y: Any, ids: Any) -> None:
        """Start a bank: embed the rows and link them."""
        is_given = self.affinity == "precomputed"
        if is_given and holds_texts(X):
            raise ValueError("With affinity='precomputed', X must be a graph, not texts.")
        vectors, texts = self._fit_vectors(X, y)
        self._rows = Rows.empty().extended(vectors.shape[0], ids, texts)
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        if is_given:
            self._index: Any = GivenGraph.read(check_array(X, accept_sparse="csr"))
            self._is_sparse = True
        else:
            vectors, hashes, node_of_row = distinct(vectors)  # frees a copy of a large bank
            self._index = NeighborIndex.of_nodes(
                vectors, hashes, node_of_row, self.n_neighbors, self.search
            )

    def _partition(self, previous: np.ndarray | None = None, next_id: int = 0) -> None:
        """Find communities. They take over the ids that the nodes had ``previous``-ly."""
        graph = self._index.node_edges
        automatic = float(np.clip(self._automatic_resolution(graph.shape[0]), 1, 32))
        self.resolution_ = automatic if self.resolution == "auto" else float(self.resolution)
        found = partition(graph, self.resolution_, self.algorithm, self._seed)
        self._summarise(
            found if previous is None else inherit_ids(found, previous, next_id), next_id
        )
        self._n_partitioned = graph.shape[0]

    def _automatic_resolution(self, n_nodes: int) -> float:
        """Gives communities of some dozens of rows, which is about one topic."""
        return n_nodes**0.5 / 5

    def _summarise(self, id_of_node: np.ndarray, next_id: int) -> None:
        node_of_row = self._index.node_of_row
        sizes = np.bincount(node_of_row)
        communities = Communities.summarise(self._index.vectors, sizes, id_of_node, next_id)
        self._keep_communities(communities, node_of_row)

    def _add(self, X: Any, ids: Any) -> Vectors:
        """Add rows to the graph and to existing communities, and return their unit vectors."""
        vectors, texts = self._read_vectors(X)
        self._rows = self._rows.extended(vectors.shape[0], ids, texts)
        before = self._index
        self._index, earlier = extend(before, vectors)
        joined = self._communities.place(
            self._index.vectors[before.n_nodes :],
            earlier.first(before.n_neighbors),
            self.min_similarity,
        )
        node_of_row = self._index.node_of_row
        grown = self._communities.extended(joined, vectors, node_of_row[before.n_rows :])
        self._keep_communities(grown, node_of_row)
        return vectors

    def _is_outgrown(self) -> bool:
        return self._index.n_nodes >= REFRESH_GROWTH * self._n_partitioned

    def _refresh(self) -> None:
        if self.refresh and self._can_refit_embedder():
            self._keep_only(np.ones(self._index.n_rows, bool))
        elif self.refresh:
            self._partition(self._communities.id_of_node, self._communities.next_id)
        self._n_partitioned = self._index.n_nodes

    def _shrink(self, kept: np.ndarray) -> None:
        self._keep_only(kept)

    def _keep_only(self, kept: np.ndarray) -> None:
        """Rebuild from the kept rows: centroids and lists would otherwise remember the rest."""
        self._rows = self._rows.only(kept)
        if self._can_refit_embedder():
            vectors = unit_rows(self._fit_embedder(self._rows.texts.tolist(), self._targets()))
        else:
            vectors = self._index.vectors[self._index.node_of_row[kept]]
        self._index = NeighborIndex.build(vectors, self.n_neighbors, self.search)
        previous = np.empty(self._index.n_nodes, np.int64)
        previous[self._index.node_of_row] = self.communities_[kept]
        if self.refresh:
            self._partition(previous, self._communities.next_id)
        else:
            self._summarise(previous, self._communities.next_id)
        self._n_partitioned = self._index.n_nodes

    def _can_refit_embedder(self) -> bool:
        """An embedder such as TF-IDF learns from the texts, so it must follow the bank."""
        learns = self.embedder_ is not None and not isinstance(self.embedder_, SentenceEmbedder)
        return learns and all(self._rows.texts)

    def _targets(self) -> np.ndarray | None:
        return None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.affinity == "precomputed"
        return tags
