"""Communities of the semantic graph, without labels."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.metaestimators import available_if

from semgraph._core.estimator import fitted_attribute
from semgraph._core.pairing import check_pairing
from semgraph.community._base import BankEstimator, builds_own_graph
from semgraph.community._fitted_bank import FittedBank
from semgraph.community.bank._bank import BankSettings, add_rows, build_bank, refresh


class LeidenClustering(ClusterMixin, BankEstimator):
    """Group texts or vectors into the communities of their semantic graph.

    Parameters
    ----------
    n_neighbors : int, default=15
        The number of neighbours per row in the graph; see :class:`SemanticKNNGraph`.
    resolution : float or "auto", default=1.0
        Higher values give more and smaller communities. ``"auto"`` is the fine partition that
        :class:`LeidenClassifier` uses.
    algorithm : {"leiden", "louvain"}, default="leiden"
        How modularity is maximised.
    affinity : {"cosine", "precomputed"}, default="cosine"
        With ``"precomputed"``, ``X`` is a matrix of similarities to the fitted rows, such as
        :class:`SemanticKNNGraph` returns. In ``fit`` its diagonal is dropped, it is
        symmetrised, and that graph is partitioned.
    refresh : bool, default=True
        Let new rows form communities, and partition the graph again whenever it has grown by
        half and after :meth:`remove`. Communities keep their ids. ``False`` keeps the first
        partition for good, as the paper does.
    min_similarity : float, default=0.3
        In :meth:`partial_fit`, the least similarity of a neighbour that may vote on a new
        row's community. A row with no such neighbour joins the nearest centroid.
    search : {"auto", "exact"}, default="auto"
        Whether a large bank's neighbours may be approximate; see :class:`SemanticKNNGraph`.
    embedder : transformer, default=None
        Turns texts into vectors. ``None`` means ``QuestionEmbedder()``.
    random_state : int, RandomState or None, default=0
        Seeds the partition.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's community id. ``fit`` numbers them from the largest down.
    communities_ : ndarray of shape (n_samples,)
        The same, under the name that the classifiers use.
    ids_ : ndarray of shape (n_samples,)
        Each row's id.
    community_ids_ : ndarray of shape (n_communities,)
        The ids in use, sorted.
    n_communities_ : int
        Their number.
    centroids_ : {ndarray, CSR array} of shape (n_communities, n_features)
        Each community's mean direction.
    graph_ : CSR matrix of shape (n_samples, n_samples)
        The semantic graph.
    neighbors_ : object
        The distinct unit ``vectors``, each row's place among them as ``of_row``, and the
        ``indices`` and ``similarities`` of the nearest to each, itself first.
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

    labels_ = fitted_attribute("community_of_row")

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        resolution: float | str = 1.0,
        algorithm: str = "leiden",
        affinity: str = "cosine",
        refresh: bool = True,
        min_similarity: float = 0.3,
        search: str = "auto",
        embedder: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.resolution = resolution
        self.algorithm = algorithm
        self.affinity = affinity
        self.refresh = refresh
        self.min_similarity = min_similarity
        self.search = search
        self.embedder = embedder
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, ids: Any = None) -> Self:
        """Build the graph and find its communities.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        y : None
            Ignored.
        ids : array-like of shape (n_samples,), default=None
            Strings or whole numbers that name the rows. By default, a running number that is
            never used twice.

        Returns
        -------
        self : object
            The fitted clusterer.
        """
        settings = BankSettings.of(self)
        check_pairing(X=X, ids=ids)
        bank = build_bank(X, None, ids, self._make("embedder"), settings, self.random_state)
        self._fitted = FittedBank(bank)
        return self

    @available_if(builds_own_graph)
    def partial_fit(self, X: Any, y: Any = None, *, ids: Any = None) -> Self:
        """Add rows. Those on a new subject form communities of their own at once.

        The earlier rows keep their communities, unless the bank has grown by half. A new row
        that is in no new community joins the commonest among its neighbours.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to add.
        y : None
            Ignored.
        ids : array-like of shape (n_samples,), default=None
            Strings or whole numbers that name the rows. By default, a running number that is
            never used twice.

        Returns
        -------
        self : object
            The grown clusterer. ``labels_`` covers all rows so far.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, ids=ids)
        settings, bank = BankSettings.of(self), self._fitted.bank
        check_pairing(X=X, ids=ids)
        bank = add_rows(bank, bank.reader.read(X, self), ids, settings)
        self._fitted = FittedBank(refresh(bank, settings) if bank.is_outgrown else bank)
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
        bank = self._fitted.bank
        return bank.communities.ids[bank.reader.map(bank.communities.nearest, X, self)]
