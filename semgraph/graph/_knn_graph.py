"""The semantic graph as a scikit-learn transformer."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from semgraph._core.estimator import Estimator, fitted_attribute
from semgraph._core.extras import needing
from semgraph._core.parameters import check_count, check_option
from semgraph._core.state import Record, immutable
from semgraph.graph._edges import edge_list, to_igraph
from semgraph.graph._growth import extend
from semgraph.graph._index import NeighborIndex
from semgraph.graph._neighbors import Neighbors
from semgraph.text._reader import DEFAULT_EMBEDDER, VectorReader
from semgraph.text._vectors import to_dense

if TYPE_CHECKING:
    import igraph
    from torch_geometric.data import Data


#: Here the neighbours are the product, and not just votes, so they are worth a wider search.
_SEARCH_EFFORT = 3


@immutable
class FittedGraph(Record):
    """The rows' neighbours, and how to read more rows."""

    VERSION: ClassVar[int] = 1
    KEYS: ClassVar = {"reader": "input"}

    reader: VectorReader
    index: NeighborIndex


class SemanticKNNGraph(  # type: ignore[call-arg]
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    Estimator[FittedGraph],
    auto_wrap_output_keys=None,
):
    """Link each text or vector to those most similar to it.

    Two rows are linked when either is among the other's ``n_neighbors`` nearest by cosine
    similarity, and the link's weight is that similarity.

    Parameters
    ----------
    n_neighbors : int, default=15
        The number of neighbours per row, or all other rows if there are fewer.
    mode : {"similarity", "distance", "connectivity"}, default="similarity"
        What :meth:`transform` stores: the cosine, one minus the cosine, or one.
    embedder : transformer, default=None
        Turns texts into vectors. ``None`` means ``QuestionEmbedder()``.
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

    _fitted_type = FittedGraph
    _defaults: ClassVar = {"embedder": DEFAULT_EMBEDDER}

    graph_ = fitted_attribute("index.graph")
    n_samples_fit_ = _n_features_out = fitted_attribute("index.n_rows")
    embedder_ = fitted_attribute("reader.embedder")
    n_features_in_ = fitted_attribute("reader.n_features", optional=True)
    feature_names_in_ = fitted_attribute("reader.feature_names", optional=True)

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
        reader, (vectors, _) = VectorReader.fit(X, y, self._make("embedder"))
        index = NeighborIndex.build(vectors, self.n_neighbors, self.search)
        self._fitted = FittedGraph(reader, index)
        return self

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
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y)
        self._check_parameters()
        fitted = self._fitted
        index, _ = extend(fitted.index, fitted.reader.read(X, self).vectors, _SEARCH_EFFORT)
        self._fitted = FittedGraph(fitted.reader, index)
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
            ``n_neighbors + 1`` entries per row, nearest first. As in scikit-learn's
            ``KNeighborsTransformer``, the extra one is there because a fitted row finds itself.
        """
        fitted = self._fitted
        found = fitted.index.nearest_rows(fitted.reader.read(X, self).vectors, self.n_neighbors + 1)
        return _as_matrix(found, fitted.index.n_rows, self.mode)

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
        index = self.fit(X, y)._fitted.index
        found = index.row_neighbors(self.n_neighbors + 1, include_self=True)
        return _as_matrix(found, index.n_rows, self.mode)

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
        fitted = self._fitted
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        check_count("n_neighbors", k)
        if X is None:
            found = fitted.index.row_neighbors(k)
        else:
            found = fitted.index.nearest_rows(fitted.reader.read(X, self).vectors, k)
        return (1 - found.similarities, found.indices) if return_distance else found.indices

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's choice of output. The graph stays a sparse matrix whatever it is.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, default=None
            Ignored, since a frame would need a column for every fitted row.

        Returns
        -------
        self : object
            The estimator.
        """
        return self

    def to_edge_table(self) -> pd.DataFrame:
        """List the graph's edges.

        Returns
        -------
        edges : DataFrame
            One row per edge: ``source`` and ``target`` (positions, the lower first), ``weight``.
        """
        edges, weights = edge_list(self.graph_)
        return pd.DataFrame({"source": edges[:, 0], "target": edges[:, 1], "weight": weights})

    def to_igraph(self) -> "igraph.Graph":
        """Export the graph to igraph.

        Returns
        -------
        graph : igraph.Graph
            Undirected, one vertex per row, with the edge attribute ``weight``.
        """
        graph = self.graph_
        return to_igraph(graph.shape[0], *edge_list(graph))

    def to_pyg(self) -> "Data":
        """Export the graph to PyTorch Geometric.

        Returns
        -------
        data : torch_geometric.data.Data
            The unit vectors as a dense ``x``, and each edge both ways in ``edge_index`` and
            ``edge_weight``.
        """
        with needing():
            import torch
            from torch_geometric.data import Data

        index = self._fitted.index
        graph = index.graph.tocoo()
        return Data(
            x=torch.from_numpy(to_dense(index.vectors[index.node_of_row])),
            edge_index=torch.from_numpy(np.stack([graph.row, graph.col])).long(),
            edge_weight=torch.tensor(graph.data),
        )

    def _check_parameters(self) -> None:
        check_count("n_neighbors", self.n_neighbors)
        check_option("mode", self.mode, ["similarity", "distance", "connectivity"])
        check_option("search", self.search, ["auto", "exact"])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def index_of(graph: SemanticKNNGraph) -> NeighborIndex:
    """The neighbours that a fitted graph has found."""
    return graph._fitted.index


def _as_matrix(found: Neighbors, n_rows: int, mode: str) -> sparse.csr_matrix:
    n_queries, k = found.indices.shape
    values = found.similarities.ravel()
    if mode != "similarity":
        values = 1 - values if mode == "distance" else np.ones_like(values)
    starts = k * np.arange(n_queries + 1)
    return sparse.csr_matrix((values, found.indices.ravel(), starts), shape=(n_queries, n_rows))
