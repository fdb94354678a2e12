"""Communities of the semantic graph, without labels."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from semgraph._estimator import atomic
from semgraph.community._bank import Bank


class LeidenClustering(ClusterMixin, Bank):
    """Group texts or vectors into the communities of their semantic graph.

    Parameters
    ----------
    n_neighbors : int, default=15
        Neighbours a row in the graph; see :class:`SemanticKNNGraph`.
    resolution : float or "auto", default=1.0
        Higher values give more and smaller communities. ``"auto"`` is the fine partition that
        :class:`LeidenClassifier` uses.
    algorithm : {"leiden", "louvain"}, default="leiden"
        How modularity is maximised.
    affinity : {"cosine", "precomputed"}, default="cosine"
        With ``"precomputed"``, ``X`` is a matrix of similarities to the fitted rows, such as
        :class:`SemanticKNNGraph` returns. In ``fit`` its diagonal is dropped, it is
        symmetrised, and that graph is partitioned.
    search : {"auto", "exact"}, default="auto"
        Whether a large bank's neighbours may be approximate; see :class:`SemanticKNNGraph`.
    embedder : transformer, default=None
        Turns texts into vectors. ``None`` means ``SentenceEmbedder()``.
    random_state : int, RandomState or None, default=0
        Seeds the partition.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's community id. ``fit`` numbers them from the largest down.
    communities_ : ndarray of shape (n_samples,)
        The same, under the name that the classifiers use.
    community_ids_ : ndarray of shape (n_communities_,)
        The ids in use, sorted.
    n_communities_ : int
        Their number.
    centroids_ : {ndarray, CSR array} of shape (n_communities_, n_features)
        Each community's mean direction.
    graph_ : CSR matrix of shape (n_samples, n_samples)
        The semantic graph.
    resolution_ : float
        The resolution that was used.
    embedder_ : transformer or None
        The fitted embedder, if ``X`` held texts.

    Examples
    --------
    >>> from semgraph import LeidenClustering
    >>> texts = ["What is a gene?", "What does DNA encode?", "Solve 2x = 6.", "Solve x + 1 = 3."]
    >>> a, b, c, d = LeidenClustering(n_neighbors=1).fit_predict(texts)
    >>> bool(a == b != c == d)
    True
    """

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        resolution: float | str = 1.0,
        algorithm: str = "leiden",
        affinity: str = "cosine",
        search: str = "auto",
        embedder: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.resolution = resolution
        self.algorithm = algorithm
        self.affinity = affinity
        self.search = search
        self.embedder = embedder
        self.random_state = random_state

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the graph and find its communities.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted clusterer.
        """
        self._check_parameters()
        self._fit_bank(X, None)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Find the community with the nearest centroid.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        communities : ndarray of shape (n_samples,)
            Community ids. For a fitted row near a border, it can differ from ``labels_``.
        """
        vectors = self._queries(X)
        return self.community_ids_[self._communities.nearest(vectors)]

    @property
    def labels_(self) -> np.ndarray:
        check_is_fitted(self)
        return self.communities_
