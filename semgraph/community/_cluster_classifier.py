"""The paper's classification protocol over any scikit-learn clusterer."""

from dataclasses import replace
from math import isqrt
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.cluster import KMeans, MiniBatchKMeans

from semgraph._core.estimator import fitted_attribute
from semgraph._core.labels import check_labels, check_length, collect_classes
from semgraph._core.pairing import check_pairing
from semgraph._core.state import Record, immutable
from semgraph.community._base import CommunityEstimator
from semgraph.community.bank._communities import Communities
from semgraph.community.labels._class_weight import match_class_weight
from semgraph.community.labels._examples import Examples
from semgraph.community.labels._label_model import (
    LabelModel,
    ReadoutSettings,
    TrainingSet,
    fit_model,
)
from semgraph.community.labels._row_labels import RowLabels, check_not_swapped
from semgraph.community.ridge._kernel import kernel_sharpness
from semgraph.graph._index import distinct
from semgraph.text._reader import VectorReader
from semgraph.text._vectors import Vectors


@immutable
class FittedClusters(Record):
    """The clusters, and the labels that are read out of them."""

    VERSION: ClassVar[int] = 1
    KEYS: ClassVar = {"reader": "input"}

    reader: VectorReader
    clusterer: Any
    communities: Communities
    community_of_row: np.ndarray
    classes: np.ndarray
    class_counts: np.ndarray
    model: LabelModel

    def probabilities(self, vectors: Vectors) -> np.ndarray:
        return self.model.probabilities(self.model.readout.scores(vectors, self.communities))


class ClusterClassifier(ClassifierMixin, CommunityEstimator[FittedClusters]):
    """Cluster the rows, then label a new row from the cluster with the nearest centroid.

    These are the paper's baselines: :class:`LeidenClassifier` with k-means, a Gaussian mixture
    or HDBSCAN in place of the graph. The clusterer sees unit vectors and no labels. Rows that
    it calls noise join the nearest cluster, and if all are noise they form one cluster.

    Parameters
    ----------
    clusterer : estimator, default=None
        Anything with ``fit_predict``. ``None`` means k-means with √n clusters for n distinct
        rows, and so does ``KMeans(n_clusters=None)``.
    readout : {"majority", "kernel"}, default="majority"
        How clusters become labels; see :class:`LeidenClassifier`.
    n_prototypes : int or "auto", default="auto"
        The most prototypes that the kernel read-out keeps.
    alpha : float or "auto", default="auto"
        The kernel read-out's ridge penalty.
    class_weight : dict or "balanced", default=None
        Multiplies each label's probability; see :class:`LeidenClassifier`.
    embedder : transformer, default=None
        Turns texts into vectors. ``None`` means ``QuestionEmbedder()``.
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

    _fitted_type = FittedClusters
    _defaults: ClassVar = {
        **CommunityEstimator._defaults,
        "clusterer": lambda: KMeans(n_clusters=None),
    }

    classes_ = fitted_attribute("classes")
    class_counts_ = fitted_attribute("class_counts")
    clusterer_ = fitted_attribute("clusterer")

    def __init__(
        self,
        clusterer: Any = None,
        *,
        readout: str = "majority",
        n_prototypes: int | str = "auto",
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
        settings, clusterer = ReadoutSettings.of(self), self._make("clusterer")
        check_pairing(X=X, y=y)
        given = check_labels(y)
        labels = RowLabels.of(np.arange(len(given)), given, np.ones(len(given), bool), "single")
        labels = RowLabels.blank().extended(labels)  # which checks their number and spelling
        weights = match_class_weight(self.class_weight, y, labels.classes)
        reader, (vectors, _) = VectorReader.fit(X, y, self._make("embedder"))
        check_length(given, vectors.shape[0], "y")
        nodes, _, node_of_row = distinct(vectors)
        sizes = np.bincount(node_of_row)
        check_not_swapped(labels, None, len(sizes))
        clusters = _adopt_noise(nodes, sizes, _cluster(clusterer, nodes, sizes, self.random_state))
        communities = Communities.summarise(nodes, sizes, clusters)
        examples = Examples(nodes, labels.counts(node_of_row), 1.0 * sizes, communities.of_node)
        each = np.arange(len(sizes))
        training = TrainingSet(examples, each, each, communities, kernel_sharpness(nodes))
        self._fitted = FittedClusters(
            reader,
            clusterer,
            communities,
            clusters[node_of_row],
            labels.classes,
            labels.totals,
            fit_model(training, labels, replace(settings, class_weight=weights)),
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row's most probable label.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            One of ``classes_`` per row.
        """
        fitted = self._fitted
        best = fitted.reader.map(lambda block: fitted.probabilities(block).argmax(axis=1), X, self)
        return fitted.classes[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict each label's probability, calibrated on leave-one-out scores.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes), dtype=float32
            In the order of ``classes_``.
        """
        fitted = self._fitted
        return fitted.reader.map(fitted.probabilities, X, self)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows that are predicted right.

        Parameters
        ----------
        X : array-like
            The rows, as for :meth:`predict`.
        y : array-like of shape (n_samples,)
            Their labels, written as in ``fit``.
        sample_weight : array-like of shape (n_samples,), default=None
            The rows' weights.

        Returns
        -------
        accuracy : float
            From 0 to 1.
        """
        check_pairing(X=X, y=y, sample_weight=sample_weight)
        labels = check_labels(y)
        collect_classes(labels, self.classes_)  # a respelt label is no wrong prediction
        return super().score(X, labels, sample_weight)


def _cluster(clusterer: Any, nodes: Vectors, sizes: np.ndarray, random_state: Any) -> np.ndarray:
    """Fit ``clusterer``, and return each node's cluster. It sees duplicates, which are density."""
    if not hasattr(clusterer, "fit_predict"):
        raise TypeError(f"clusterer must have fit_predict, as KMeans(40) does; got {clusterer!r}.")
    is_k_means = isinstance(clusterer, KMeans | MiniBatchKMeans)
    if is_k_means and clusterer.n_clusters is None:
        clusterer.set_params(n_clusters=isqrt(len(sizes)))
    if clusterer.get_params().get("random_state", 0) is None:
        clusterer.set_params(random_state=random_state)
    rows = nodes[np.repeat(np.arange(len(sizes)), sizes)]
    # k-means is faster in float32, but Gaussian mixtures lose positive definiteness there.
    found = clusterer.fit_predict(rows if is_k_means else rows.astype(np.float64))
    return np.asarray(found)[sizes.cumsum() - 1]


def _adopt_noise(nodes: Vectors, sizes: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    noise = clusters < 0
    if noise.all() or not noise.any():
        return clusters.clip(min=0)
    cores = Communities.summarise(nodes[~noise], sizes[~noise], clusters[~noise])
    adopted = clusters.copy()
    adopted[noise] = cores.ids[cores.nearest(nodes[noise])]
    return adopted
