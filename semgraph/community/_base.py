"""The methods that the estimators on communities share."""

from collections.abc import Set
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from semgraph._core.estimator import Estimator, Value, fitted_attribute
from semgraph._core.parameters import check_count, check_number
from semgraph.community._fitted_bank import FittedBank
from semgraph.community.audit._description import describe_communities
from semgraph.community.audit._discovery import find_topics
from semgraph.community.audit._novelty import measure_novelty
from semgraph.community.bank._bank import BankSettings, keep_rows
from semgraph.graph._duplicates import find_duplicates
from semgraph.graph._index import MIN_WIDTH, NeighborIndex
from semgraph.text._reader import DEFAULT_EMBEDDER


class CommunityEstimator(TransformerMixin, Estimator[Value]):
    """Base class for estimators whose fitted value has a ``reader`` and ``communities``."""

    _defaults: ClassVar = {"embedder": DEFAULT_EMBEDDER}

    communities_ = fitted_attribute("community_of_row")
    community_ids_ = fitted_attribute("communities.ids")
    n_communities_ = fitted_attribute("communities.ids.size")
    centroids_ = fitted_attribute("communities.centroids")
    embedder_ = fitted_attribute("reader.embedder")
    n_features_in_ = fitted_attribute("reader.n_features", optional=True)
    feature_names_in_ = fitted_attribute("reader.feature_names", optional=True)

    def transform(self, X: Any) -> np.ndarray:
        """Measure how similar rows are to each community.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        similarities : ndarray of shape (n_samples, n_communities)
            Cosines to the centroids, in the order of ``community_ids_``.
        """
        fitted: Any = self._fitted
        return fitted.reader.map(fitted.communities.similarities, X, self)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of :meth:`transform` ``community0`` and so on, by community id.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str
            One name per community.
        """
        return np.array([f"community{i}" for i in self.community_ids_], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def builds_own_graph(estimator: Any) -> bool:
    """For `available_if`: a precomputed graph can be neither searched nor extended."""
    if estimator.affinity == "precomputed":
        raise AttributeError("This needs texts or vectors, not affinity='precomputed'.")
    return True


class BankEstimator(CommunityEstimator[FittedBank]):
    """Base class for the estimators that keep their rows. These methods read a bank."""

    _fitted_type = FittedBank
    affinity: str
    search: str

    graph_ = fitted_attribute("bank.index.graph")
    neighbors_ = fitted_attribute("bank.index.neighborhoods")
    resolution_ = fitted_attribute("bank.resolution")

    @property
    def ids_(self) -> np.ndarray:
        return self._fitted.bank.rows.ids.copy()

    def to_frame(self) -> pd.DataFrame:
        """List the bank's rows.

        Returns
        -------
        rows : DataFrame
            Each row's ``id``, ``label`` (classifiers only), ``community`` and ``text``, in the
            order in which they were added. If any row has ``options``, each has a tuple of them.
        """
        fitted = self._fitted
        rows = fitted.bank.rows
        table = fitted.table(np.arange(len(rows.ids)))
        if any(rows.options):
            table["options"] = [tuple(cell or ()) for cell in rows.options]
        return table

    @available_if(builds_own_graph)
    def explain(self, X: Any, n_neighbors: int = 5) -> pd.DataFrame:
        """List the bank's rows that are most similar to each query.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_queries, n_features)
            The queries.
        n_neighbors : int, default=5
            The number of neighbours per query.

        Returns
        -------
        neighbours : DataFrame
            ``query`` (a position in ``X``), ``rank`` (from 1), and the neighbour's ``id``,
            ``similarity``, ``label`` (classifiers only), ``community`` and ``text`` (missing
            if it was given as a vector).
        """
        check_count("n_neighbors", n_neighbors)
        fitted = self._fitted
        found = fitted.bank.index.nearest_rows(fitted.reader.read(X, self).vectors, n_neighbors)
        query, rank = np.indices(found.indices.shape).reshape(2, -1)
        table = fitted.table(found.indices.ravel())
        table.insert(0, "query", query)
        table.insert(1, "rank", rank + 1)
        table.insert(3, "similarity", found.similarities.ravel())
        return table

    @available_if(builds_own_graph)
    def novelty_score(self, X: Any) -> np.ndarray:
        """Score how unlike the bank each row is.

        The score is one minus the mean similarity to the three nearest distinct rows. A
        classifier with the kernel read-out adds up to 0.25 where no label's score responds.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        novelty : ndarray of shape (n_samples,)
            Higher for rows less like anything seen.
        """
        fitted = self._fitted
        queries = fitted.reader.read(X, self).vectors
        nearest = fitted.bank.index.nearest_nodes(queries, MIN_WIDTH)
        return measure_novelty(nearest.similarities, fitted.model, fitted.top_scores(queries))

    @available_if(builds_own_graph)
    def discover(
        self, X: Any, *, min_size: int = 5, resolution: float = 1.0, false_alarm_rate: float = 0.05
    ) -> np.ndarray:
        """Find groups of rows that form a topic which the bank lacks.

        The bank and its communities stay as they are. Name the topics you want to keep, and
        add their rows with :meth:`partial_fit`.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            New rows, on known topics or not.
        min_size : int, default=5
            The fewest distinct rows that make a topic.
        resolution : float, default=1.0
            Higher values give more and smaller topics.
        false_alarm_rate : float, default=0.05
            The share of rows on known topics that count as novel by chance. A topic needs
            clearly more novel rows than that.

        Returns
        -------
        topics : ndarray of shape (n_samples,)
            Topics numbered from the largest down, and -1 for rows in none.
        """
        check_count("min_size", min_size)
        check_number("resolution", resolution)
        check_number("false_alarm_rate", false_alarm_rate, 0, 1)
        fitted = self._fitted
        queries = fitted.reader.read(X, self).vectors
        new = NeighborIndex.build(queries, fitted.bank.index.n_neighbors, self.search)
        return find_topics(fitted, new, false_alarm_rate, min_size, resolution)[new.node_of_row]

    def describe(self, n_words: int = 5, n_examples: int = 3) -> pd.DataFrame:
        """Summarise each community.

        Parameters
        ----------
        n_words : int, default=5
            The number of distinctive words per community. Stop words are left out.
        n_examples : int, default=3
            The number of central rows per community.

        Returns
        -------
        communities : DataFrame
            One row per community, largest first: ``community``, ``size``, for classifiers the
            commonest ``label`` and the ``label_mix`` (a dict of shares), then lists of
            ``words``, ``central_ids`` and ``central_texts``. Words and texts need a bank that
            was given texts.
        """
        check_count("n_words", n_words)
        check_count("n_examples", n_examples)
        fitted = self._fitted
        return describe_communities(fitted.bank, fitted.labels, n_words, n_examples)

    @available_if(builds_own_graph)
    def near_duplicates(self, min_similarity: float | str = "auto") -> pd.DataFrame:
        """Group the bank's rows that say nearly the same.

        Questions that share a stem, but not their pictures or most of their options, are never
        grouped.

        Parameters
        ----------
        min_similarity : float or "auto", default="auto"
            Rows this similar share a group, and so do chains of such rows. ``"auto"`` is 0.95,
            and also finds texts that differ by a typing error, and rewordings.

        Returns
        -------
        duplicates : DataFrame
            The rows that have a near-duplicate, largest ``group`` first, with their ``id``,
            ``label`` (classifiers only), ``community`` and ``text``. ``similarity`` is to the
            nearest other row of the group. ``kind`` is ``"same text"`` if another has that stem
            and those options apart from markup, spacing and the options' order. Otherwise it is
            ``"same but for a letter"``, ``"same but for numbers"`` or ``"similar"``, and a row
            that was given as a vector may be the ``"same vector"``. ``original`` is the id of
            the first row that has this text, give or take a letter.
        """
        if min_similarity != "auto":
            check_number("min_similarity", min_similarity, 0, 1, closed=True)
        fitted = self._fitted
        bank = fitted.bank
        found = find_duplicates(
            bank.index,
            bank.rows.questions,
            min_similarity,
            embed=lambda stems: bank.reader.read(stems, self).vectors,
        )
        table = fitted.table(found.rows).assign(
            similarity=found.similarities, kind=found.kinds, original=bank.rows.ids[found.originals]
        )
        table.insert(0, "group", found.groups)
        return table

    @available_if(builds_own_graph)
    def remove(self, ids: Any) -> Self:
        """Remove rows, and every trace of them.

        The model is rebuilt from the remaining vectors, so this costs as much as ``fit``
        without the embedding. Remove many rows in one call.

        Parameters
        ----------
        ids : array-like
            The rows' ids.

        Returns
        -------
        self : object
            The model without those rows.
        """
        fitted = self._fitted
        kept = np.ones(fitted.bank.index.n_rows, bool)
        kept[fitted.bank.rows.locate(list(ids) if isinstance(ids, Set) else ids)] = False
        if not kept.any():
            raise ValueError("Removing these ids would empty the bank. Fit a new model instead.")
        if not kept.all():
            self._fitted = self._keeping(fitted, kept)
        return self

    def _keeping(self, fitted: FittedBank, kept: np.ndarray) -> FittedBank:
        """The fitted value with only the ``kept`` rows."""
        return FittedBank(keep_rows(fitted.bank, kept, BankSettings.of(self)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.affinity == "precomputed"
        return tags
