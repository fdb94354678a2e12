"""Classification from the communities of the semantic graph."""

from typing import Any, Self

from scipy import sparse

from semgraph._estimator import atomic
from semgraph.community._bank import Bank
from semgraph.community._classifier import CommunityClassifier
from semgraph.community._labels import (
    check_labels,
    check_length,
    collect_classes,
    count_pairs,
    encode,
)


class LeidenClassifier(CommunityClassifier, Bank):
    """Classify texts or vectors from the communities of their semantic graph.

    The rows are linked to their nearest neighbours, the graph is split into communities, and
    a read-out turns communities into labels. Prediction costs the same however large the bank.

    Parameters
    ----------
    n_neighbors : int, default=15
        Neighbours a row in the graph; see :class:`SemanticKNNGraph`.
    resolution : float or "auto", default="auto"
        Higher values give more and smaller communities. ``"auto"`` is √n / 5 for n distinct
        rows, kept between 1 and 32.
    readout : {"kernel", "majority"}, default="kernel"
        ``"kernel"`` splits each community by label, takes the parts' centroids and the rows
        they fit worst as prototypes, and fits kernel ridge regression on them. ``"majority"``
        is the paper's: the commonest label of the community with the nearest centroid. It
        fails where labels are finer than communities.
    algorithm : {"leiden", "louvain"}, default="leiden"
        How modularity is maximised.
    affinity : {"cosine", "precomputed"}, default="cosine"
        With ``"precomputed"``, ``X`` is a matrix of similarities to the fitted rows, such as
        :class:`SemanticKNNGraph` returns. In ``fit`` its diagonal is dropped, it is
        symmetrised, and that graph is partitioned.
    n_prototypes : int, default=1200
        The most prototypes that the kernel read-out keeps, though never fewer than labels.
        More can help a large bank; ``predict`` slows in proportion.
    alpha : float, default=0.1
        The kernel read-out's ridge penalty. Raise it for noisy labels.
    class_weight : dict or "balanced", default=None
        Multiplies each label's probability before they are normalised. ``"balanced"`` divides
        by the label's number of rows.
    search : {"auto", "exact"}, default="auto"
        Whether a large bank's neighbours may be approximate; see :class:`SemanticKNNGraph`.
    embedder : transformer, default=None
        Turns texts into vectors. ``None`` means ``SentenceEmbedder()``.
    random_state : int, RandomState or None, default=0
        Seeds the partition.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    class_counts_ : ndarray of shape (n_classes,)
        Number of rows of each label.
    communities_ : ndarray of shape (n_samples,)
        Each row's community id.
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
    >>> from semgraph import LeidenClassifier
    >>> from semgraph.datasets import load_questions
    >>> clf = LeidenClassifier().fit(*load_questions(return_X_y=True))
    >>> clf.predict(["Why did the Roman Empire fall?", "Differentiate sin(2x)."])
    array(['history', 'mathematics'], dtype=object)
    """

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        resolution: float | str = "auto",
        readout: str = "kernel",
        algorithm: str = "leiden",
        affinity: str = "cosine",
        n_prototypes: int = 1200,
        alpha: float = 0.1,
        class_weight: Any = None,
        search: str = "auto",
        embedder: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.resolution = resolution
        self.readout = readout
        self.algorithm = algorithm
        self.affinity = affinity
        self.n_prototypes = n_prototypes
        self.alpha = alpha
        self.class_weight = class_weight
        self.search = search
        self.embedder = embedder
        self.random_state = random_state

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Build the graph, find its communities and learn their labels.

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
        self._check_parameters()
        self._check_readout_parameters()
        labels = check_labels(y)
        classes = collect_classes(labels)
        self._fit_bank(X, y)
        check_length(labels, len(self.communities_), "y")
        self.classes_, self._codes = classes, encode(labels, classes)
        self._check_weighted_labels()
        self._fit_readout(self._index.vectors, self._label_counts())
        return self

    def _label_counts(self) -> sparse.csr_array:
        shape = (self._index.vectors.shape[0], len(self.classes_))
        return count_pairs(self._index.node_of_row, self._codes, shape)
