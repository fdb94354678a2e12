"""Classification from the communities of the semantic graph."""

from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from semgraph._core.estimator import atomic
from semgraph._core.ids import warn_if_reordered
from semgraph._core.labels import check_labels, check_length, collect_classes, count_pairs, encode
from semgraph.community._bank import builds_own_graph
from semgraph.community._classifier import check_not_swapped
from semgraph.community._kernel_readout import KernelReadout
from semgraph.community._review import ReviewableBank
from semgraph.text._vectors import Vectors

# A new label needs prototypes of its own, which means refitting the read-out. Each 1% of growth
# earns one such refit, and this many can be saved up. So a new label is learnt at once, while
# a flood of them keeps the stream's cost proportional to its length.
_MAX_REFITS = 32.0


class LeidenClassifier(ReviewableBank):
    """Classify texts or vectors from the communities of their semantic graph.

    The rows are linked to their nearest neighbours, the graph is split into communities, and
    a read-out turns communities into labels. Prediction costs the same however large the bank.

    Parameters
    ----------
    n_neighbors : int, default=15
        Neighbours a row in the graph; see :class:`SemanticKNNGraph`.
    resolution : float or "auto", default="auto"
        Higher values give more and smaller communities. ``"auto"`` is √n / 5 for n distinct
        rows, or (labels − 2) / 2 with the majority read-out, kept between 1 and 32.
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
    alpha : float or "auto", default="auto"
        The kernel read-out's ridge penalty. ``"auto"`` is 2 / labels, kept between 0.1 and 0.4.
    class_weight : dict or "balanced", default=None
        Multiplies each label's probability before they are normalised. ``"balanced"`` divides
        by the label's number of rows.
    refresh : bool, default=True
        Partition the graph again whenever :meth:`partial_fit` has grown the bank by half, and
        after :meth:`remove`. Communities keep their ids. ``False`` keeps the first partition
        for good, as the paper does.
    min_similarity : float, default=0.3
        In :meth:`partial_fit`, the least similarity of a neighbour that may vote on a new
        row's community. A row with no such neighbour joins the nearest centroid.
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

    _refits: float

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        resolution: float | str = "auto",
        readout: str = "kernel",
        algorithm: str = "leiden",
        affinity: str = "cosine",
        n_prototypes: int = 1200,
        alpha: float | str = "auto",
        class_weight: Any = None,
        refresh: bool = True,
        min_similarity: float = 0.3,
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
        self.refresh = refresh
        self.min_similarity = min_similarity
        self.search = search
        self.embedder = embedder
        self.random_state = random_state

    @atomic
    def fit(self, X: Any, y: Any, *, ids: Any = None) -> Self:
        """Build the graph, find its communities and learn their labels.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            Their labels: strings or whole numbers.
        ids : array-like of shape (n_samples,), default=None
            Strings or whole numbers that name the rows. By default, a running number that is
            never used twice.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        self._start(X, y, ids, None)
        self._check_weighted_labels()
        return self

    @available_if(builds_own_graph)
    @atomic
    def partial_fit(self, X: Any, y: Any, classes: Any = None, *, ids: Any = None) -> Self:
        """Add rows, at a cost that hardly depends on the size of the bank.

        Each row joins the commonest community among its neighbours, and the read-out is
        updated. Now and then a call also renews the partition and the prototypes.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to add.
        y : array-like of shape (n_samples,)
            Their labels.
        classes : array-like of shape (n_classes,), default=None
            Fixes ``classes_``, and makes any other label an error from then on. Without it,
            new labels may arrive at any time.
        ids : array-like of shape (n_samples,), default=None
            Strings or whole numbers that name the rows. By default, a running number that is
            never used twice.

        Returns
        -------
        self : object
            The grown classifier.
        """
        declared = None if classes is None else collect_classes(check_labels(classes, "classes"))
        if not hasattr(self, "classes_"):
            self._start(X, y, ids, declared)
            return self
        self._check_parameters()
        if declared is not None:
            if not np.array_equal(declared, self.classes_):
                raise ValueError(
                    f"classes={declared.tolist()} is not the same as classes_, "
                    f"{self.classes_.tolist()}. Leave it out to allow new labels; ids go in ids=."
                )
            self._has_fixed_classes = True
        labels = check_labels(y)
        earlier_classes = set(self.classes_)
        columns, codes = self._admit(labels)
        vectors = self._add(X, ids)
        check_length(labels, vectors.shape[0], "y")
        warn_if_reordered(X, y)
        texts = self._rows.texts[-len(labels) :]
        if earlier_classes.issuperset(texts) and earlier_classes.isdisjoint(labels):
            raise ValueError("X holds only labels of this bank, and y none. Are they swapped?")
        self._codes = np.concatenate([columns[self._codes], codes])

        self._refits = min(self._refits + 100 * len(codes) / len(self._codes), _MAX_REFITS)
        if self._is_outgrown():
            self._refresh()
            self._learn_labels()
        elif self._needs_prototypes() and self._refits >= 1:
            self._refits -= 1
            self._learn_labels()
        else:
            self._update_readout(vectors, codes, columns)
        return self

    @atomic
    def relabel(self, ids: Any, y: Any) -> Self:
        """Change the labels of some rows, and refit the read-out. The graph stays as it is.

        Parameters
        ----------
        ids : array-like
            The rows' ids.
        y : array-like
            One label an id. New labels are allowed unless ``classes`` was given.

        Returns
        -------
        self : object
            The corrected classifier.
        """
        check_is_fitted(self)
        rows, labels = self._rows.locate(ids), check_labels(y)
        check_length(labels, len(rows), "y")
        if len(np.unique(rows)) < len(rows):
            repeated = self._rows.ids.tolist()[np.bincount(rows).argmax()]
            raise ValueError(f"The id {repeated!r} is repeated in ids; give each row one label.")
        if len(rows):
            columns, new_codes = self._admit(labels, will_shrink=True)
            codes = columns[self._codes]
            codes[rows] = new_codes
            self._keep_codes(codes)
            self._learn_labels()
        return self

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self._check_readout_parameters()

    def _start(self, X: Any, y: Any, ids: Any, declared: np.ndarray | None) -> None:
        self._check_parameters()
        labels = check_labels(y)
        classes = collect_classes(labels) if declared is None else declared
        self._link(X, y, ids)
        check_length(labels, len(self._rows.ids), "y")
        warn_if_reordered(X, y)
        check_not_swapped(labels, self._index.vectors.shape[0])
        self.classes_ = classes
        self._has_fixed_classes = declared is not None
        _, self._codes = self._admit(labels)
        self._partition()
        self._learn_labels()
        self._refits = _MAX_REFITS

    def _admit(
        self, labels: np.ndarray, will_shrink: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Extend ``classes_``, and return the places in it of the old classes and ``labels``."""
        known = self.classes_
        classes = collect_classes(labels, self.classes_, will_shrink)
        if len(classes) > len(known):
            if self._has_fixed_classes:
                strangers = np.setdiff1d(classes, known).tolist()
                raise ValueError(
                    f"y has labels that are not in classes: {strangers}. "
                    "To allow new labels, never pass classes to partial_fit."
                )
            self.classes_ = classes
        return np.searchsorted(classes, known), encode(labels, classes)

    def _shrink(self, kept: np.ndarray) -> None:
        self._keep_codes(self._codes[kept])
        self._keep_only(kept)
        self._learn_labels()

    def _keep_codes(self, codes: np.ndarray) -> None:
        """Store the rows' labels, and drop the classes that are left without rows."""
        if not self._has_fixed_classes:
            used, codes = np.unique(codes, return_inverse=True)
            self.classes_ = collect_classes(self.classes_[used])
        self._codes = codes

    def _targets(self) -> np.ndarray:
        return self.classes_[self._codes]

    def _learn_labels(self) -> None:
        self._fit_readout(self._index.vectors, self._label_counts())
        self._n_learnt = len(self._codes)

    def _update_readout(self, vectors: Vectors, codes: np.ndarray, columns: np.ndarray) -> None:
        n_new, n_classes = len(codes), len(self.classes_)
        one_hot = count_pairs(np.arange(n_new), codes, (n_new, n_classes))
        joined = self._communities.of_node[self._index.node_of_row[-n_new:]]
        self._readout = self._readout.updated(vectors, one_hot, joined, columns)
        self._keep_class_counts(np.bincount(self._codes, minlength=n_classes))

    def _needs_prototypes(self) -> bool:
        """Whether some label has more than doubled its rows since prototypes were chosen."""
        then, since = (
            np.bincount(codes, minlength=len(self.classes_))
            for codes in np.split(self._codes, [self._n_learnt])
        )
        return isinstance(self._readout, KernelReadout) and bool((since > then).any())

    def _automatic_resolution(self, n_nodes: int) -> float:
        if self.readout == "majority":  # wants only a few communities a label
            return (len(self.classes_) - 2) / 2
        return super()._automatic_resolution(n_nodes)
