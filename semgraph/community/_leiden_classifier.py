"""Classification from the communities of the semantic graph."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from semgraph._core.estimator import fitted_attribute
from semgraph._core.labels import check_labels, check_length
from semgraph._core.pairing import check_pairing
from semgraph._core.parameters import check_count, check_number, check_option
from semgraph.community._base import BankEstimator, builds_own_graph
from semgraph.community._beliefs import believe_each, reach_each
from semgraph.community._fitted_bank import FittedBank
from semgraph.community._learning import learn_labels, learn_new_rows
from semgraph.community._predictions import (
    accuracy,
    in_given_form,
    predict_labels,
    predict_probabilities,
)
from semgraph.community.audit._review import review_rows
from semgraph.community.audit._suggestions import rank_labels, rows_to_label
from semgraph.community.audit._suspects import find_suspects
from semgraph.community.bank._bank import (
    Bank,
    BankSettings,
    add_rows,
    build_bank,
    keep_rows,
    refresh,
)
from semgraph.community.labels._class_weight import match_class_weight
from semgraph.community.labels._label_model import ReadoutSettings
from semgraph.community.labels._label_texts import LabelTexts, check_described, read_label_texts
from semgraph.community.labels._paths import check_separator, pick_level
from semgraph.community.labels._reading import check_order, read_labels
from semgraph.community.labels._row_labels import RowLabels, check_not_swapped
from semgraph.text._vectors import Vectors


class LeidenClassifier(ClassifierMixin, BankEstimator):
    """Classify texts or vectors from the communities of their semantic graph.

    The rows are linked to their nearest neighbours, the graph is split into communities, and a
    *read-out* gives each label a score. Any share of the rows may be unlabelled: they still shape
    the graph, so a few labels reach far, and :meth:`next_to_label` says which to label next.
    A row may have several tags, and labels may be paths such as ``"algebra > fractions"``.

    Parameters
    ----------
    n_neighbors : int, default=15
        The number of neighbours per row in the graph; see :class:`SemanticKNNGraph`.
    resolution : float or "auto", default="auto"
        Higher values give more and smaller communities. ``"auto"`` is √n / 5 for n distinct
        rows, or (labels − 2) / 2 with the majority read-out, kept between 1 and 32.
    readout : {"kernel", "majority"}, default="kernel"
        ``"kernel"`` is kernel ridge regression on a row's similarities to *prototypes*.
        ``"majority"`` is the paper's: the commonest label of the community with the nearest
        centroid. It fails where labels are finer than communities.
    algorithm : {"leiden", "louvain"}, default="leiden"
        How modularity is maximised.
    affinity : {"cosine", "precomputed"}, default="cosine"
        With ``"precomputed"``, ``X`` is a matrix of similarities to the fitted rows, such as
        :class:`SemanticKNNGraph` returns. In ``fit`` its diagonal is dropped, it is
        symmetrised, and that graph is partitioned.
    n_prototypes : int or "auto", default="auto"
        The most prototypes that the kernel read-out chooses, though never fewer than labels. If
        the labelled rows are no more, each is one. Otherwise they are the centroids of the
        communities split by label, and the rows that those fit worst. ``"auto"`` takes every row
        up to 6,000, and past that 1,200 to 3,200, as the labels need.
    alpha : float or "auto", default="auto"
        The kernel read-out's ridge penalty. ``"auto"`` is 0.15, or less with many labels.
    class_weight : dict or "balanced", default=None
        Multiplies each label's probability before they are normalised. ``"balanced"`` divides
        by the label's number of rows. A dict's keys are the labels as ``y`` has them; for voting
        and stacking, which number the labels, see :doc:`/classify`.
    refresh : bool, default=True
        Let new rows form communities, and partition the graph again whenever it has grown by
        half and after :meth:`remove`. Communities keep their ids. ``False`` keeps the first
        partition for good, as the paper does.
    min_similarity : float, default=0.3
        In :meth:`partial_fit`, the least similarity of a neighbour that may vote on a new
        row's community. A row with no such neighbour joins the nearest centroid.
    search : {"auto", "exact"}, default="auto"
        Whether a large bank's neighbours may be approximate; see :class:`SemanticKNNGraph`.
    label_texts : dict, Series or list of str, default=None
        A name or a description by label, or a list of labels that describe themselves. Each is
        learnt as one more example, so these labels are suggested even if no row has them.
    path_separator : str, default=None
        Reads labels as paths, such as ``"course > chapter > lesson"`` with ``" > "``.
    unlabeled : label, "auto" or None, default="auto"
        A value that marks a row of ``y`` as unlabelled, as ``None``, NaN and blanks always do.
        With ``"auto"``, -1 is an error unless the labels are just ±1, since it has two meanings:
        pass ``-1`` if it marks such rows, and ``None`` if it is a label. The word ``"nan"`` is
        an error too. An empty list of tags teaches that no tag fits, unless this is ``[]``.
    in_order : bool, default=False
        States that neighbouring rows tend to share their labels, as in a bank that was written
        lecture by lecture. That informs :meth:`next_to_label`, and what :meth:`suggest_labels`
        and :meth:`review` say of the bank's own rows. It never changes :meth:`predict`.
    embedder : transformer, default=None
        Turns texts into vectors. ``None`` means ``QuestionEmbedder()``.
    random_state : int, RandomState or None, default=0
        Seeds the partition.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted, or in the order of the columns if ``y`` was a frame of tags.
    class_counts_ : ndarray of shape (n_classes,)
        The number of rows of each label, which is 0 for one that only ``label_texts`` has.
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
    order_weight_ : float
        How much the order of the rows counts with ``in_order``, from 0 to 1. It is 0 if adjacent
        rows are not alike, or the labels cut across the order.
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

    classes_ = fitted_attribute("labels.ordered_classes")
    class_counts_ = fitted_attribute("labels.ordered_totals")
    order_weight_ = fitted_attribute("runs.weight")

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        resolution: float | str = "auto",
        readout: str = "kernel",
        algorithm: str = "leiden",
        affinity: str = "cosine",
        n_prototypes: int | str = "auto",
        alpha: float | str = "auto",
        class_weight: Any = None,
        refresh: bool = True,
        min_similarity: float = 0.3,
        search: str = "auto",
        label_texts: Any = None,
        path_separator: str | None = None,
        unlabeled: Any = "auto",
        in_order: bool = False,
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
        self.label_texts = label_texts
        self.path_separator = path_separator
        self.unlabeled = unlabeled
        self.in_order = in_order
        self.embedder = embedder
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, ids: Any = None) -> Self:
        """Build the graph, find its communities and learn their labels.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,) or (n_samples, n_tags), default=None
            Their labels: strings or whole numbers, with ``None`` or NaN for a row that has
            none yet. For several tags, give a list or a set per row, or an indicator matrix.
            ``None`` leaves every row unlabelled.
        ids : array-like of shape (n_samples,), default=None
            Strings or whole numbers that name the rows. By default, a running number that is
            never used twice.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        self._fitted = self._fit_bank(X, y, ids, classes=None, is_whole=True)
        return self

    @available_if(builds_own_graph)
    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, *, ids: Any = None) -> Self:
        """Add rows, at a cost that hardly depends on the size of the bank.

        The rows join the graph and its communities, or form new ones, and a new label can be
        predicted at once. Now and then a call also renews the partition and the read-out.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to add.
        y : array-like of shape (n_samples,) or (n_samples, n_tags), default=None
            Their labels: strings or whole numbers, with ``None`` or NaN for a row that has
            none yet. For several tags, give a list or a set per row, or an indicator matrix.
            ``None`` leaves every row unlabelled.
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
        if not self.__sklearn_is_fitted__():
            self._fitted = self._fit_bank(X, y, ids, classes, is_whole=False)
            return self
        fitted, readout = self._fitted, ReadoutSettings.of(self)
        check_pairing(X=X, y=y, ids=ids)
        new, earlier = fitted.reader.read(X, self), fitted.row_labels
        n_rows = new.vectors.shape[0]
        given = RowLabels.blank(n_rows) if y is None else read_labels(y, self.unlabeled, earlier)
        check_length(given.is_labelled, n_rows, "y")
        check_not_swapped(given, new.questions and new.questions.stems, n_rows, earlier.classes)
        labels = earlier.declaring(_declared(classes), fix=True).extended(given)
        settings = self._settings(labels)
        bank = add_rows(fitted.bank, new, ids, settings)
        if bank.is_outgrown:
            bank = refresh(bank, settings, labels.all_cells())
            self._fitted = self._relearn(fitted, bank, labels)
        else:
            self._fitted = learn_new_rows(fitted, bank, labels, readout)
        return self

    def relabel(self, ids: Any, y: Any) -> Self:
        """Give some rows their first labels, or other ones. The graph stays as it is.

        Parameters
        ----------
        ids : array-like
            The rows' ids.
        y : array-like
            One label, or list of tags, per id, as in :meth:`fit`. A blank takes a row's label
            away. New labels are allowed unless ``classes`` was given.

        Returns
        -------
        self : object
            The classifier, with its read-out fitted again.
        """
        fitted = self._fitted
        check_pairing(ids=ids, y=y)
        rows = fitted.bank.rows.locate(ids, distinct=True)
        check_order(ids, y)
        given = read_labels(y, self.unlabeled, fitted.row_labels)
        check_length(given.is_labelled, len(rows), "y")
        if len(rows):
            labels = fitted.row_labels.changed(rows, given)
            self._fitted = self._relearn(fitted, fitted.bank, labels)
        return self

    def predict(self, X: Any, level: int | None = None) -> Any:
        """Predict each row's label, or its tags.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        level : int, default=None
            With ``path_separator``, cuts the paths to this depth, where 1 is the top.
            Every level of a row comes from one path, so they never contradict each other.

        Returns
        -------
        labels : ndarray of shape (n_samples,), or tags in the form that ``y`` had
            One of ``classes_`` per row. Tags are those that are likelier than not, and at least
            one unless some labelled row has none.
        """
        fitted = self._fitted
        cut = pick_level(fitted.labelled()[0].levels, level)
        predicted = fitted.reader.map(partial(predict_labels, fitted, cut), X, self)
        return in_given_form(predicted, fitted.row_labels, cut, X)

    def predict_proba(self, X: Any, level: int | None = None) -> np.ndarray:
        """Predict each label's probability, calibrated on rows that were left out in turn.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        level : int, default=None
            With ``path_separator``, cuts the paths to this depth, where 1 is the top.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes), dtype=float32
            In the order of ``classes_``, or of ``classes_at(level)``. With several tags per row
            each has a probability of its own, and an upper level has that of its likeliest tag.
        """
        fitted = self._fitted
        cut = pick_level(fitted.labelled()[0].levels, level)
        return fitted.reader.map(partial(predict_probabilities, fitted, cut), X, self)

    def classes_at(self, level: int) -> np.ndarray:
        """List the paths as they are when cut to a depth.

        Parameters
        ----------
        level : int
            The depth, where 1 is the top.

        Returns
        -------
        classes : ndarray of str
            The columns of ``predict_proba(X, level)``, sorted.
        """
        labels = self._fitted.row_labels
        cut = pick_level(labels.levels, level)
        return labels.classes if cut is None else cut.names

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the labelled rows that are predicted right, in every tag.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        y : array-like
            Their labels, as in :meth:`fit`. Unlabelled rows are left out.
        sample_weight : array-like of shape (n_samples,), default=None
            The rows' weights.

        Returns
        -------
        accuracy : float
            From 0 to 1.
        """
        fitted = self._fitted
        check_pairing(X=X, y=y, sample_weight=sample_weight)
        truth = read_labels(y, self.unlabeled, fitted.row_labels)
        return accuracy(fitted, fitted.reader.read(X, self).vectors, truth, sample_weight)

    @available_if(builds_own_graph)
    def next_to_label(self, n: int = 50) -> pd.DataFrame:
        """Choose the unlabelled rows whose labels would teach most.

        Each row stands for many that are uncertain and far from any label, and for other rows
        than those before it. Give their labels to :meth:`relabel`, and ask again: several rounds
        teach more than one large one.

        Parameters
        ----------
        n : int, default=50
            How many rows to choose. Near-copies of a labelled or a chosen row are passed over,
            so there are fewer once only those are left.

        Returns
        -------
        rows : DataFrame
            The most useful first: ``id``, ``text``, the ``suggested`` label and its
            ``confidence``. The last two are missing while the bank has no labels.
        """
        check_count("n", n, minimum=0)
        return rows_to_label(self._fitted, n, self.in_order)

    def suggest_labels(self, X: Any = None, n: int = 3) -> pd.DataFrame:
        """List each row's most probable labels.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features), default=None
            The rows. By default, all the bank's own.
        n : int, default=3
            The number of labels per row, or all of them if there are fewer.

        Returns
        -------
        suggestions : DataFrame
            ``query`` (a position in ``X``, or without ``X`` the row's id), ``rank`` (from 1),
            ``label`` and ``probability``.
        """
        check_count("n", n)
        fitted = self._fitted
        table = rank_labels(fitted, believe_each(fitted, self.in_order, self._read(fitted, X)), n)
        return table.assign(query=fitted.bank.rows.ids[table["query"]]) if X is None else table

    def label_reach(self, X: Any = None) -> np.ndarray:
        """Estimate the probability that some labelled row has each row's topic.

        It is 1 unless the labels were given in only a part of the bank, or ``in_order`` shows
        sections without any. It is a factor in every ``confidence`` and suggested ``probability``.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features), default=None
            The rows. By default, all the bank's own.

        Returns
        -------
        reach : ndarray of shape (n_samples,)
            From 0 to 1.
        """
        fitted = self._fitted
        return reach_each(fitted, self.in_order, self._read(fitted, X))

    @available_if(builds_own_graph)
    def review(
        self, X: Any = None, *, max_error: float = 0.05, false_alarm_rate: float = 0.05
    ) -> pd.DataFrame:
        """Label every row, and flag those that a person should check.

        A row is ``"novel"`` if its :meth:`novelty_score` says that it is far from everything, or
        its :meth:`label_reach` is below a half. It is ``"ambiguous"`` if a second label is more
        than half as probable as the first, and closer than is usual. Of the others, the least
        confident are ``"uncertain"``.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features), default=None
            The rows. By default, all the bank's own.
        max_error : float, default=0.05
            The share of the rows without a flag that may be wrong. With 1, none is uncertain.
        false_alarm_rate : float, default=0.05
            The share of the bank's own rows that would be flagged as novel if each were new.
            At most as many again would be flagged as ambiguous.

        Returns
        -------
        review : DataFrame
            ``label``, its probability as ``confidence``, ``novelty``, ``needs_review`` and
            ``reason`` (empty if not flagged). It has the index of a pandas ``X``, and without ``X``
            the ids.
        """
        check_number("max_error", max_error, 0, 1, closed=True)
        check_number("false_alarm_rate", false_alarm_rate, 0, 1)
        fitted = self._fitted
        beliefs = believe_each(fitted, self.in_order, self._read(fitted, X))
        table = review_rows(fitted, beliefs, false_alarm_rate, max_error)
        if X is None:
            return table.set_axis(pd.Index(fitted.bank.rows.ids, name="id"))
        return table.set_axis(X.index) if isinstance(X, pd.Series | pd.DataFrame) else table

    @available_if(builds_own_graph)
    def suspect_labels(self) -> pd.DataFrame:
        """List the bank's rows whose label the rest of the bank contradicts.

        Each row is predicted as if it and its near-copies had no label. It is listed if its own
        label is then very unlikely, or another is very likely, so a bank with few labels has
        few suspects.

        Returns
        -------
        suspects : DataFrame
            The worst first: ``id``, ``label``, the ``suggested`` label, ``suspicion`` (from 0 to
            1, by that prediction and the neighbours' labels), ``community`` and ``text``.
        """
        fitted = self._fitted
        if not fitted.is_fresh:
            fitted = self._relearn(fitted, fitted.bank, fitted.row_labels)
        return find_suspects(fitted)

    def _read(self, fitted: FittedBank, X: Any) -> Vectors | None:
        return None if X is None else fitted.reader.read(X, self).vectors

    def _fit_bank(self, X: Any, y: Any, ids: Any, classes: Any, is_whole: bool) -> FittedBank:
        readout = ReadoutSettings.of(self)
        check_separator(self.path_separator)
        check_option("in_order", self.in_order, [True, False])
        check_pairing(X=X, y=y, ids=ids)
        names, texts = read_label_texts(self.label_texts, self.path_separator)
        labels = RowLabels.blank(0, self.path_separator).declaring(_declared(classes), fix=True)
        labels = labels.declaring(names)
        if y is not None:
            given = read_labels(y, self.unlabeled, labels)
            check_described(names, given.classes)
            labels = labels.extended(given)
        if is_whole:  # in a stream, class_weight may name labels that are yet to come
            weights = match_class_weight(self.class_weight, y, labels.classes)
            readout = replace(readout, class_weight=weights)
        settings = self._settings(labels)
        bank = build_bank(X, y, ids, self._make("embedder"), settings, self.random_state)
        if y is None:
            labels = labels.extended(given := RowLabels.blank(bank.index.n_rows))
        check_length(labels.is_labelled, bank.index.n_rows, "y")
        check_not_swapped(given, None, bank.index.n_nodes)
        return learn_labels(bank, labels, self._embed_labels(names, texts, bank), readout)

    def _relearn(self, before: FittedBank, bank: Bank, labels: RowLabels) -> FittedBank:
        described = before.label_texts
        if described is not None and bank.reader is not before.reader:
            described = self._embed_labels(described.labels, described.texts, bank)
        return learn_labels(bank, labels, described, ReadoutSettings.of(self))

    def _keeping(self, fitted: FittedBank, kept: np.ndarray) -> FittedBank:
        labels = fitted.row_labels.only(kept)
        bank = keep_rows(fitted.bank, kept, self._settings(labels), labels.all_cells())
        return self._relearn(fitted, bank, labels)

    def _embed_labels(self, names: Any, texts: list[str], bank: Bank) -> LabelTexts | None:
        if names is None:
            return None
        if bank.reader.embedder is None and self.embedder is None:
            raise ValueError(
                "label_texts must be embedded as X was. Give X as texts, or set embedder= to the "
                "model that made its vectors."
            )
        return LabelTexts(names, texts, bank.reader.read(texts, self).vectors)

    def _settings(self, labels: RowLabels) -> BankSettings:
        wants_few = self.readout == "majority" and labels.is_labelled.any()
        return replace(BankSettings.of(self), n_labels=len(labels.classes) if wants_few else None)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _declared(classes: Any) -> np.ndarray | None:
    return None if classes is None else check_labels(classes, "classes")
