"""What the Leiden estimators share: a bank of rows, its graph and its communities."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from semgraph._parameters import check_count, check_number, check_option
from semgraph.community._base import CommunityEstimator
from semgraph.community._communities import Communities
from semgraph.community._partition import partition
from semgraph.community._precomputed import GivenGraph
from semgraph.graph._index import NeighborIndex
from semgraph.text._input import holds_texts


class Bank(CommunityEstimator):
    """Base class for estimators that partition the semantic graph of their rows."""

    n_neighbors: int
    resolution: float | str
    algorithm: str
    affinity: str
    search: str
    random_state: Any

    @property
    def graph_(self) -> sparse.csr_matrix:
        check_is_fitted(self)
        return self._index.graph

    def _check_parameters(self) -> None:
        check_count("n_neighbors", self.n_neighbors)
        if not (isinstance(self.resolution, str) and self.resolution == "auto"):
            check_number("resolution", self.resolution)
        check_option("algorithm", self.algorithm, ["leiden", "louvain"])
        check_option("affinity", self.affinity, ["cosine", "precomputed"])
        check_option("search", self.search, ["auto", "exact"])

    def _fit_bank(self, X: Any, y: Any) -> None:
        """Embed, link and partition."""
        is_given = self.affinity == "precomputed"
        if is_given and holds_texts(X):
            raise ValueError("With affinity='precomputed', X must be a graph, not texts.")
        vectors, _ = self._fit_vectors(X, y)
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        if is_given:
            self._index: Any = GivenGraph.read(check_array(X, accept_sparse="csr"))
            self._is_sparse = True
        else:
            self._index = NeighborIndex.build(vectors, self.n_neighbors, self.search)
        self._summarise(self._partition())

    def _partition(self) -> np.ndarray:
        graph = self._index.node_graph
        # At √n / 5 a community holds some dozens of rows, which is about one topic.
        automatic = float(np.clip(np.sqrt(graph.shape[0]) / 5, 1, 32))
        self.resolution_ = automatic if self.resolution == "auto" else float(self.resolution)
        return partition(graph, self.resolution_, self.algorithm, self._seed)

    def _summarise(self, id_of_node: np.ndarray, next_id: int = 0) -> None:
        node_of_row = self._index.node_of_row
        sizes = np.bincount(node_of_row)
        communities = Communities.summarise(self._index.vectors, sizes, id_of_node, next_id)
        self._keep_communities(communities, node_of_row)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.affinity == "precomputed"
        return tags
