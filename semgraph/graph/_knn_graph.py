"""The semantic graph as a scikit-learn transformer."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_is_fitted

from semgraph._estimator import atomic
from semgraph._parameters import check_count, check_option
from semgraph.graph._edges import edge_list, to_igraph
from semgraph.graph._growth import extend
from semgraph.graph._index import NeighborIndex
from semgraph.graph._neighbors import Neighbors
from semgraph.text._vectors import TextOrVectorEstimator, to_dense

if TYPE_CHECKING:
    import igraph
    from torch_geometric.data import Data


class SemanticKNNGraph(  # type: ignore[call-arg]
    ClassNamePrefixFeaturesOutMixin,
    TextOrVectorEstimator,
    auto_wrap_output_keys=None,
):
    """Link each text or vector to those most similar to it.

    Two rows are linked when either is among the other's ``n_neighbors`` nearest by cosine
    similarity, and the link's weight is that similarity.

    Parameters
    ----------
    n_neighbors : int, default=15
        Neighbours a row, or all other rows if there are fewer.
    mode : {"similarity", "distance", "connectivity"}, default="similarity"
        What :meth:`transform` stores: the cosine, one minus the cosine, or one.
    embedder : transformer, default=None
        Turns texts into vectors. ``None`` means ``SentenceEmbedder()``.
    search : {"auto", "exact"}, default="auto"
        ``"auto"`` is exact up to 8,000 distinct vectors and for sparse ones. Beyond that it
        is approximate, and finds over 98% of the true neighbours.

    Attributes
    ----------
    graph_ : CSR matrix of shape (n_samples_fit, n_samples_fit)
        The symmetric graph of cosine similarities, without self-loops, whatever ``mode``.
    n_samples_fit_ : int
        Number of rows in the graph.
    embedder_ : transformer or None
        The fitted embedder, if ``X`` held texts.
    n_features_in_ : int
        Width of the vectors, if ``X`` held vectors.

    Examples
    --------
    >>> from semgraph import SemanticKNNGraph
    >>> texts = ["What is a gene?", "Who won at Waterloo?", "What does DNA encode?"]
    >>> graph = SemanticKNNGraph(n_neighbors=1).fit(texts)
    >>> distances, indices = graph.kneighbors(["Where was Napoleon defeated?"])
    >>> texts[indices[0, 0]]
    'Who won at Waterloo?'
    """

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        mode: str = "similarity",
        embedder: Any = None,
        search: str = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.embedder = embedder
        self.search = search

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the graph.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to link.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted graph.
        """
        self._check_parameters()
        vectors, _ = self._fit_vectors(X, y)
        self._keep(NeighborIndex.build(vectors, self.n_neighbors, self.search))
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows to the graph, and update the earlier rows' neighbours.

        This widens :meth:`transform`, so any later step of a pipeline needs a refit.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to add.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The grown graph.
        """
        if not hasattr(self, "n_samples_fit_"):
            return self.fit(X, y)
        self._check_parameters()
        vectors, _ = self._read_vectors(X)
        # Here the neighbours are the product, not just votes, so they are worth more effort.
        self._keep(extend(self._index, vectors, effort=3)[0])
        return self

    def transform(self, X: Any) -> sparse.csr_matrix:
        """Link rows to their nearest fitted rows.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_queries, n_features)
            The rows to look up.

        Returns
        -------
        graph : CSR matrix of shape (n_queries, n_samples_fit)
            ``n_neighbors + 1`` entries a row, nearest first. As in scikit-learn's
            ``KNeighborsTransformer``, the extra one is there because a fitted row finds itself.
        """
        vectors, _ = self._read_vectors(X)
        return self._as_matrix(self._index.nearest_rows(vectors, self.n_neighbors + 1))

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_matrix:
        """Build the graph and return ``transform(X)``, without searching again.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to link.
        y : None
            Ignored.

        Returns
        -------
        graph : CSR matrix of shape (n_samples, n_samples)
            See :meth:`transform`.
        """
        self.fit(X, y)
        return self._as_matrix(self._index.row_neighbors(self.n_neighbors + 1, include_self=True))

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[np.ndarray, np.ndarray] | np.ndarray:
        """Find the nearest fitted rows.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_queries, n_features), default=None
            The rows to look up. By default the fitted rows, each with itself left out.
        n_neighbors : int, default=None
            How many to find, if not the estimator's ``n_neighbors``.
        return_distance : bool, default=True
            Whether to return the distances too.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            One minus the cosine, nearest first.
        indices : ndarray of shape (n_queries, n_neighbors)
            Positions among the fitted rows.
        """
        check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        check_count("n_neighbors", k)
        if X is None:
            found = self._index.row_neighbors(k)
        else:
            found = self._index.nearest_rows(self._read_vectors(X)[0], k)
        return (1 - found.similarities, found.indices) if return_distance else found.indices

    @property
    def graph_(self) -> sparse.csr_matrix:
        check_is_fitted(self)
        return self._index.graph

    def to_edge_table(self) -> pd.DataFrame:
        """List the graph's edges.

        Returns
        -------
        edges : DataFrame
            One row an edge: ``source`` and ``target`` (positions, the lower first), ``weight``.
        """
        edges, weights = edge_list(self.graph_)
        return pd.DataFrame({"source": edges[:, 0], "target": edges[:, 1], "weight": weights})

    def to_igraph(self) -> "igraph.Graph":
        """Export the graph to igraph.

        Returns
        -------
        graph : igraph.Graph
            Undirected, one vertex a row, with the edge attribute ``weight``.
        """
        edges, weights = edge_list(self.graph_)
        return to_igraph(self.n_samples_fit_, edges, weights)

    def to_pyg(self) -> "Data":
        """Export the graph to PyTorch Geometric.

        Returns
        -------
        data : torch_geometric.data.Data
            The unit vectors as a dense ``x``, and each edge both ways in ``edge_index`` and
            ``edge_weight``.
        """
        import torch
        from torch_geometric.data import Data

        graph = self.graph_.tocoo()
        return Data(
            x=torch.from_numpy(to_dense(self._index.vectors[self._index.node_of_row])),
            edge_index=torch.from_numpy(np.stack([graph.row, graph.col])).long(),
            edge_weight=torch.tensor(graph.data),
        )

    def _check_parameters(self) -> None:
        check_count("n_neighbors", self.n_neighbors)
        check_option("mode", self.mode, ["similarity", "distance", "connectivity"])
        check_option("search", self.search, ["auto", "exact"])

    def _keep(self, index: NeighborIndex) -> None:
        self._index = index
        self.n_samples_fit_ = self._n_features_out = index.n_rows

    def _as_matrix(self, found: Neighbors) -> sparse.csr_matrix:
        n_queries, k = found.indices.shape
        values = found.similarities.ravel()
        if self.mode != "similarity":
            values = 1 - values if self.mode == "distance" else np.ones_like(values)
        starts = k * np.arange(n_queries + 1)
        return sparse.csr_matrix(
            (values, found.indices.ravel(), starts), shape=(n_queries, self.n_samples_fit_)
        )
