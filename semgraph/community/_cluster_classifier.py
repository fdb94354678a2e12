"""The paper's classification protocol over any scikit-learn clusterer."""

from collections.abc import Callable
from math import isqrt
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans, MiniBatchKMeans

from semgraph._core.estimator import atomic
from semgraph._core.ids import warn_if_reordered
from semgraph._core.labels import check_labels, check_length, collect_classes, count_pairs, encode
from semgraph.community._classifier import CommunityClassifier, check_not_swapped
from semgraph.community._communities import Communities
from semgraph.graph._index import distinct
from semgraph.text._vectors import Vectors


class ClusterClassifier(CommunityClassifier):
    """Cluster the rows, then label a new row from the cluster with the nearest centroid.

    These are the paper's baselines: :class:`LeidenClassifier` with k-means, a Gaussian mixture
    or HDBSCAN in place of the graph. The clusterer sees unit vectors and no labels. Rows that
    it calls noise join the nearest cluster, and if all are noise they form one cluster.

    Parameters
    ----------
    clusterer : estimator, default=None
        Anything with ``fit_predict``. ``None`` means k-means with √n clusters.
    readout : {"majority", "kernel"}, default="majority"
        How clusters become labels; see :class:`LeidenClassifier`.
    n_prototypes : int, default=1200
        The most prototypes that the kernel read-out keeps.
    alpha : float or "auto", default="auto"
        The kernel read-out's ridge penalty.
    class_weight : dict or "balanced", default=None
        Multiplies each label's probability; see :class:`LeidenClassifier`.
    embedder : transformer, default=None
        Turns texts into vectors. ``None`` means ``SentenceEmbedder()``.
    random_state : int, RandomState or None, default=0
        Seeds a clusterer whose own ``random_state`` is ``None``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    class_counts_ : ndarray of shape (n_classes,)
        Number of rows of each label.
    clusterer_ : estimator
        The fitted clusterer. It saw the rows in an order of their own, so read
        ``communities_`` and not its ``labels_``.
    communities_ : ndarray of shape (n_samples,)
        Each fitted row's cluster.
    community_ids_ : ndarray of shape (n_communities,)
        The clusters that have rows.
    n_communities_ : int
        Their number.
    centroids_ : {ndarray, CSR array} of shape (n_communities, n_features)
        Their mean directions.
    embedder_ : transformer or None
        The fitted embedder, if ``X`` held texts.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from semgraph import ClusterClassifier
    >>> from semgraph.datasets import load_questions
    >>> clf = ClusterClassifier(KMeans(20)).fit(*load_questions(return_X_y=True))
    >>> clf.predict(["Why did the Roman Empire fall?"])
    array(['history'], dtype=object)
    """

    _defaults: ClassVar[dict[str, Callable[[], BaseEstimator]]] = {
        **CommunityClassifier._defaults,
        "clusterer": KMeans,
    }

    def __init__(
        self,
        clusterer: Any = None,
        *,
        readout: str = "majority",
        n_prototypes: int = 1200,
        alpha: float | str = "auto",
        class_weight: Any = None,
        embedder: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.clusterer = clusterer
        self.readout = readout
        self.n_prototypes = n_prototypes
        self.alpha = alpha
        self.class_weight = class_weight
        self.embedder = embedder
        self.random_state = random_state

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Cluster the rows and learn each cluster's labels.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            Their labels: strings or whole numbers.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        self._check_readout_parameters()
        if self.clusterer is not None and not hasattr(self.clusterer, "fit_predict"):
            raise TypeError(
                f"clusterer must have fit_predict, as KMeans(40) does; got {self.clusterer!r}."
            )
        labels = check_labels(y)
        classes = collect_classes(labels)
        vectors, _ = self._fit_vectors(X, y)
        check_length(labels, vectors.shape[0], "y")
        warn_if_reordered(X, y)
        self.classes_ = classes
        self._check_weighted_labels()
        nodes, _, node_of_row = distinct(vectors)
        sizes = np.bincount(node_of_row)
        check_not_swapped(labels, len(sizes))
        clusters = _adopt_noise(nodes, sizes, self._cluster(nodes, sizes))
        self._keep_communities(Communities.summarise(nodes, sizes, clusters), node_of_row)
        shape = (len(sizes), len(classes))
        self._fit_readout(nodes, count_pairs(node_of_row, encode(labels, classes), shape))
        return self

    def _cluster(self, nodes: Vectors, sizes: np.ndarray) -> np.ndarray:
        """Each node's cluster. The clusterer sees duplicates, since they are part of density."""
        self.clusterer_ = self._make("clusterer")
        if self.clusterer is None:
            self.clusterer_.set_params(n_clusters=isqrt(len(sizes)))
        if self.clusterer_.get_params().get("random_state", 0) is None:
            self.clusterer_.set_params(random_state=self.random_state)
        rows = nodes[np.repeat(np.arange(len(sizes)), sizes)]
        # k-means is faster in float32, but Gaussian mixtures lose positive definiteness there.
        if not isinstance(self.clusterer_, KMeans | MiniBatchKMeans):
            rows = rows.astype(np.float64)
        return np.asarray(self.clusterer_.fit_predict(rows))[sizes.cumsum() - 1]


def _adopt_noise(nodes: Vectors, sizes: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    noise = clusters < 0
    if noise.all() or not noise.any():
        return clusters.clip(min=0)
    cores = Communities.summarise(nodes[~noise], sizes[~noise], clusters[~noise])
    adopted = clusters.copy()
    adopted[noise] = cores.ids[cores.nearest(nodes[noise])]
    return adopted
