"""Classification from the communities of the semantic graph."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from semgraph._core.estimator import fitted_attribute
from semgraph._core.labels import check_labels, check_length, check_scored_labels, collect_classes
from semgraph._core.pairing import check_pairing
from semgraph.community._bank import (
    BankSettings,
    add_rows,
    find_communities,
    keep_rows,
    link_rows,
    refresh,
)
from semgraph.community._class_weight import check_weighted_labels
from semgraph.community._estimators import BankEstimator, builds_own_graph
from semgraph.community._fitted_bank import FittedBank, learn_labels, learn_new_rows
from semgraph.community._label_model import ReadoutSettings
from semgraph.community._review import find_suspects, review_rows
from semgraph.community._row_labels import RowLabels, check_not_swapped


class LeidenClassifier(ClassifierMixin, BankEstimator):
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
    neighbors_ : object
        The distinct unit ``vectors``, each row's place among them as ``of_row``, and the
        ``indices`` and ``similarities`` of the nearest to each, itself first.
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

    classes_ = fitted_attribute("labels.classes")
    class_counts_ = fitted_attribute("model.class_counts")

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
        fitted = self._fit_bank(X, y, ids, declared=None)
        check_weighted_labels(self.class_weight, fitted.labels.classes)
        self._fitted = fitted
        return self

    @available_if(builds_own_graph)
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
        if not self.__sklearn_is_fitted__():
            self._fitted = self._fit_bank(X, y, ids, declared)
            return self
        fitted, readout = self._fitted, ReadoutSettings.of(self)
        check_pairing(X=X, y=y, ids=ids)
        given = check_labels(y)
        labels = fitted.labels.declaring(declared).extended(given)
        settings = self._settings(labels)
        new = fitted.reader.read(X, self)
        check_length(given, new.vectors.shape[0], "y")
        check_not_swapped(given, new.texts, len(given), fitted.labels.classes)
        bank = add_rows(fitted.bank, new, ids, settings.min_similarity)
        if bank.is_outgrown:
            self._fitted = learn_labels(refresh(bank, settings, labels.values), labels, readout)
        else:
            self._fitted = learn_new_rows(fitted, bank, labels, new.vectors, readout)
        return self

    def relabel(self, ids: Any, y: Any) -> Self:
        """Change the labels of some rows, and refit the read-out. The graph stays as it is.

        Parameters
        ----------
        ids : array-like
            The rows' ids.
        y : array-like
            One label per id. New labels are allowed unless ``classes`` was given.

        Returns
        -------
        self : object
            The corrected classifier.
        """
        fitted = self._fitted
        check_pairing(ids=ids, y=y)
        rows, given = fitted.bank.rows.locate(ids, distinct=True), check_labels(y)
        check_length(given, len(rows), "y")
        if len(rows):
            labels = fitted.labels.changed(rows, given)
            self._fitted = learn_labels(fitted.bank, labels, ReadoutSettings.of(self))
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
        best = fitted.reader.map(lambda block: fitted.logits(block).argmax(axis=1), X, self)
        return fitted.labels.classes[best]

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
        return fitted.reader.map(lambda block: softmax(fitted.logits(block), axis=1), X, self)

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
        return super().score(X, check_scored_labels(y, self.classes_), sample_weight)

    @available_if(builds_own_graph)
    def review(self, X: Any, *, false_alarm_rate: float = 0.05) -> pd.DataFrame:
        """Label every row, and flag those that a person should check.

        A row is ``"novel"`` (far from everything) if its :meth:`novelty_score` passes a
        threshold. It is ``"ambiguous"`` (between subjects) if it has close neighbours, but a
        second label is more than half as probable as the first, and closer than is usual.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        false_alarm_rate : float, default=0.05
            The share of the bank's own rows that would be flagged as novel if each were new.
            At most as many again would be flagged as ambiguous.

        Returns
        -------
        review : DataFrame
            ``label``, its probability as ``confidence``, ``novelty``, ``needs_review`` and
            ``reason`` (empty if not flagged). It has the index of a pandas ``X``.
        """
        fitted = self._fitted
        table = review_rows(fitted, fitted.reader.read(X, self).vectors, false_alarm_rate)
        return table.set_axis(X.index) if isinstance(X, pd.Series | pd.DataFrame) else table

    @available_if(builds_own_graph)
    def suspect_labels(self) -> pd.DataFrame:
        """List the bank's rows whose label the rest of the bank contradicts.

        A label's support is the mean of its share among a row's neighbours, weighted by
        similarity, and of the read-out's probability with the row left out.

        Returns
        -------
        suspects : DataFrame
            The rows for which another label has more support, worst first: ``id``, ``label``,
            the ``suggested`` label, ``suspicion`` (one minus the ratio of their supports),
            ``community`` and ``text``.
        """
        return find_suspects(self._fitted)

    def _fit_bank(self, X: Any, y: Any, ids: Any, declared: np.ndarray | None) -> FittedBank:
        readout = ReadoutSettings.of(self)
        check_pairing(X=X, y=y, ids=ids)
        given = check_labels(y)
        labels = RowLabels.of(given, declared)
        settings = self._settings(labels)
        linked = link_rows(X, y, ids, self._make("embedder"), settings)
        check_length(given, len(linked.rows.ids), "y")
        check_not_swapped(given, None, linked.index.n_nodes)
        return learn_labels(find_communities(linked, settings, self.random_state), labels, readout)

    def _keeping(self, fitted: FittedBank, kept: np.ndarray) -> FittedBank:
        labels = fitted.labels.only(kept)
        bank = keep_rows(fitted.bank, kept, self._settings(labels), labels.values)
        return learn_labels(bank, labels, ReadoutSettings.of(self))

    def _settings(self, labels: RowLabels) -> BankSettings:
        n_labels = len(labels.classes) if self.readout == "majority" else None
        return replace(BankSettings.of(self), n_labels=n_labels)
